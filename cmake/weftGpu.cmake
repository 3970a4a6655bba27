# weft_embed_kernels(TARGET NAME name SOURCE file FOR vulkan|cuda [ARCH sm_80])
#
# SOURCE defines `void weft_kernels(const weft::gpu::device&)`, which evaluates the expressions that
# are wanted. It runs during the build, on no device. TARGET gains an object file with the kernels,
# and the header NAME.hpp, which declares `weft::gpu::embedded_kernels NAME()`. With ARCH, ptxas
# assembles the CUDA kernels, so that the driver need not.
function(weft_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;SOURCE;FOR;ARCH" "")
  if(NOT arg_NAME OR NOT arg_SOURCE OR NOT arg_FOR MATCHES "^(vulkan|cuda)$" OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "weft_embed_kernels needs NAME, SOURCE, and FOR vulkan or FOR cuda")
  endif()
  set(assembler "")
  if(arg_ARCH)
    find_program(WEFT_PTXAS ptxas PATHS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
    if(NOT WEFT_PTXAS OR NOT arg_FOR STREQUAL "cuda")
      message(FATAL_ERROR "weft_embed_kernels: ARCH needs FOR cuda, and ptxas")
    endif()
    set(assembler "\"${WEFT_PTXAS}\" -arch=${arg_ARCH}")
  endif()

  # One generator serves every call with the same source.
  get_filename_component(source ${arg_SOURCE} ABSOLUTE)
  string(MD5 hash ${source})
  string(SUBSTRING ${hash} 0 8 hash)
  set(generator weft_generator_${hash})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/weft_kernels/${target})
  if(NOT TARGET ${generator})
    file(CONFIGURE OUTPUT ${folder}/${generator}.cpp @ONLY CONTENT [[
#include <weft/gpu/embed.hpp>
#include "@source@"
int main(int count, char** given) {
  weft::gpu::embed_kernels(weft_kernels, {given[1], given[2], given[3] == std::string("cuda"),
                                          count > 4 ? given[4] : ""});
}
]])
    add_executable(${generator} EXCLUDE_FROM_ALL ${folder}/${generator}.cpp)
    target_link_libraries(${generator} PRIVATE weft::weft)
    target_include_directories(${generator} PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
    target_compile_options(${generator} PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
  endif()

  file(CONFIGURE OUTPUT ${folder}/${arg_NAME}.hpp @ONLY CONTENT [[
#pragma once
#include <weft/gpu/runtime/embedded.hpp>
weft::gpu::embedded_kernels @arg_NAME@();
]])
  add_custom_command(OUTPUT ${folder}/${arg_NAME}.cpp DEPENDS ${generator} VERBATIM
    COMMAND ${generator} ${arg_NAME} ${folder}/${arg_NAME}.cpp ${arg_FOR} ${assembler})
  target_sources(${target} PRIVATE ${folder}/${arg_NAME}.cpp)
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
