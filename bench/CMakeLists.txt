# weft_bench holds the harness and weft's side. Each peer is a module that it loads if it can: so
# peers never share symbols (MKL and OpenBLAS export the same ones), and none rebuilds with weft.

set(WEFT_BENCH_ISA native CACHE STRING "What weft and the peers target: native or avx2")
set(WEFT_BENCH_PEERS "" CACHE PATH "A prefix that holds the peers, searched before the system's")

if(WEFT_BENCH_ISA STREQUAL "native")
  set(isa_flags ${native_flags})
elseif(WEFT_BENCH_ISA STREQUAL "avx2")
  set(isa_flags ${weft_flags_avx2})
else()
  message(FATAL_ERROR "WEFT_BENCH_ISA must be native or avx2, not ${WEFT_BENCH_ISA}")
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/modules)

function(add_module name source)
  add_library(bench_${name} MODULE ${source})
  set_target_properties(bench_${name} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" SUFFIX .so CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_features(bench_${name} PRIVATE cxx_std_20)
endfunction()

add_module(portable weft/portable.cpp)
target_link_libraries(bench_portable PRIVATE weft::weft)
include(peers/peers.cmake)

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(JOIN " " flags ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${isa_flags})
set(weft_includes "$<FILTER:$<TARGET_PROPERTY:weft,INTERFACE_INCLUDE_DIRECTORIES>,EXCLUDE,^(/usr/include)?$>")
if(NOT eigen_headers)
  set(eigen_includes "")
else()
  set(eigen_includes -I${eigen_headers})
endif()

# Rebuilding examples/chat.cpp is compared with that of release 0.1, which was header-only.
set(release_dir ${CMAKE_CURRENT_BINARY_DIR}/release)
find_package(CLI11 CONFIG QUIET)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
execute_process(COMMAND git -C ${PROJECT_SOURCE_DIR} archive -o ${release_dir}.tar b603634 include examples
  RESULT_VARIABLE lacks_release ERROR_QUIET)
if(lacks_release OR NOT CLI11_FOUND OR NOT UTF8PROC_INCLUDE_DIR OR NOT TARGET weft::safetensors)
  message(WARNING "weft: the row \"rebuild\" needs the Git history, CLI11, utf8proc and nlohmann-json")
  set(release_dir "")
else()
  file(ARCHIVE_EXTRACT INPUT ${release_dir}.tar DESTINATION ${release_dir})
endif()

file(GENERATE OUTPUT build.cpp CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/harness/build.hpp\"
const bench::build_facts bench::build{
    \"${PROJECT_SOURCE_DIR}\", \"${CMAKE_LIBRARY_OUTPUT_DIRECTORY}\", \"${WEFT_BENCH_ISA}\",
    \"${CMAKE_CXX_COMPILER}\", \"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\", \"${flags}\",
    \"-I$<JOIN:${weft_includes}, -I>\", \"${eigen_includes}\", \"${release_dir}\"};
")

file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp weft/*.cpp)
list(FILTER sources EXCLUDE REGEX "/portable.cpp$")
add_executable(weft_bench ${sources} ${CMAKE_CURRENT_BINARY_DIR}/build.cpp)
target_link_libraries(weft_bench PRIVATE weft::weft benchmark::benchmark ${CMAKE_DL_LIBS})
target_compile_options(weft_bench PRIVATE ${weft_warnings} ${isa_flags})
set_source_files_properties(harness/limits.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
if(WEFT_BENCH_PEERS)
  # conda-forge's libraries need its own, newer libstdc++, and a process loads only one.
  set_target_properties(weft_bench PROPERTIES BUILD_RPATH ${WEFT_BENCH_PEERS}/lib)
endif()

foreach(level -O0 -O2)
  add_executable(digits${level} ${PROJECT_SOURCE_DIR}/examples/digits.cpp)
  target_link_libraries(digits${level} PRIVATE weft::compiled)
  target_compile_options(digits${level} PRIVATE ${isa_flags} ${level})
  target_compile_definitions(digits${level} PRIVATE WEFT_EXAMPLE_DATA="${PROJECT_SOURCE_DIR}/examples/data")
  set_target_properties(digits${level} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
endforeach()

add_subdirectory(gpu EXCLUDE_FROM_ALL)
