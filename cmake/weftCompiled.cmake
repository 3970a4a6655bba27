# weft::compiled: weft with its engine built once, as static libraries in the project that uses it.
#
# Nothing is built until a target links it. When the whole project has been read, the kernels are
# added for each instruction set that such a target is compiled for. See docs/building.md.

include(${CMAKE_CURRENT_LIST_DIR}/weftDispatch.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/weftUsers.cmake)

# Defines weft::compiled beside weft::weft, whose headers are in the folder HEADERS.
function(weft_define_compiled headers)
  if(NOT TARGET weft_engine)
    # Unlike imported targets, these can be seen from every directory.
    add_library(weft_engine INTERFACE)
    add_library(weft_engine_headers INTERFACE)
    add_library(weft_engine_json INTERFACE)
    target_link_libraries(weft_engine_headers INTERFACE weft::weft)
    target_compile_definitions(weft_engine_headers INTERFACE WEFT_COMPILED)
    target_link_libraries(weft_engine INTERFACE weft_engine_headers)
    get_target_property(native weft::native INTERFACE_COMPILE_OPTIONS)
    set_target_properties(weft_engine PROPERTIES weft_headers ${headers} weft_native_options "${native}")
    cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL weft_add_engine)
  endif()

  get_target_property(installed weft::weft IMPORTED)
  if(installed)
    add_library(weft::compiled INTERFACE IMPORTED)
    target_link_libraries(weft::compiled INTERFACE weft_engine)
    # Other imported targets may lead to it, and can be seen only from here.
    cmake_language(DEFER CALL weft_note_users)
  else()
    add_library(weft::compiled ALIAS weft_engine)
  endif()
endfunction()

function(weft_add_engine)
  weft_note_users()
  get_property(isas TARGET weft_engine PROPERTY weft_isas)
  list(APPEND isas ${WEFT_COMPILED_ISAS})
  if(NOT isas)
    return()
  endif()
  list(REMOVE_DUPLICATES isas)
  get_target_property(headers weft_engine weft_headers)
  set(folder ${headers}/weft/compiled)

  file(GLOB sources ${folder}/common/*.cpp)
  weft_add_engine_library(common ${sources})
  target_link_libraries(weft_engine_common PRIVATE weft_engine_json)

  # Only unoptimised files interpret their formulas.
  file(GLOB sources ${folder}/kernels/*.cpp)
  get_target_property(is_stepwise weft_engine weft_has_unoptimised_user)
  if(DEFINED WEFT_COMPILED_STEPWISE)
    set(is_stepwise ${WEFT_COMPILED_STEPWISE})
  endif()
  if(NOT is_stepwise)
    list(REMOVE_ITEM sources ${folder}/kernels/stepwise.cpp)
    target_compile_definitions(weft_engine_headers INTERFACE WEFT_NO_STEPWISE=1)
  endif()

  # The narrowest comes first, so that the linker takes its copy of whatever is still shared.
  foreach(isa sse2 avx2 avx512 neon)
    if(isa IN_LIST isas)
      list(REMOVE_ITEM isas ${isa})
      weft_add_engine_library(${isa} ${sources})
      target_link_libraries(weft_engine_${isa} PUBLIC weft_engine_common)
      target_link_libraries(weft_engine INTERFACE weft_engine_${isa})
    endif()
  endforeach()
  if(isas)
    message(FATAL_ERROR "WEFT_COMPILED_ISAS holds ${isas}; the choices are sse2, avx2, avx512 and neon")
  endif()
endfunction()

# Builds the library weft_engine_PART from the sources that follow. It takes the project's flags, such
# as those of a sanitizer, but assumes no more of the CPU than its instruction set does.
function(weft_add_engine_library part)
  set(name weft_engine_${part})
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PUBLIC weft_engine_headers)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF
    UNITY_BUILD OFF CXX_SCAN_FOR_MODULES OFF CXX_CLANG_TIDY "" AUTOMOC OFF AUTOUIC OFF)
  weft_isa_flags(${part} flags)
  if(MSVC)
    # MSVC refuses to optimise beside the run-time checks of a debug build.
    target_compile_options(${name} PRIVATE /w /bigobj $<$<NOT:$<CONFIG:Debug>>:/O2> ${flags})
    return()
  endif()
  weft_is_x86(is_x86)
  if(is_x86)
    set(cap_common -mno-sse3)
    set(cap_sse2 -mno-sse3)
    set(cap_avx2 -mno-avx512f)
    list(PREPEND flags -march=x86-64 -mtune=generic ${cap_${part}})
  endif()
  target_compile_options(${name} PRIVATE -w -O2 -fno-lto ${flags} ${WEFT_COMPILED_OPTIONS})

  if(part MATCHES "^avx" AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    weft_isolation(engine_${part} isolate script)
    add_custom_command(TARGET ${name} POST_BUILD VERBATIM COMMAND ${isolate} -DIS_ENGINE=ON
      -DINPUT=$<TARGET_FILE:${name}> -DOUTPUT=$<TARGET_FILE:${name}> -P ${script})
  endif()
endfunction()
