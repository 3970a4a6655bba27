# Tests are found by where they lie:
#
#   FOLDER/*.cpp         one Catch2 program per folder, unless the folder has a CMakeLists.txt
#   *.py, FOLDER/*.py    scripts; exit status 77 is a skip, such as for want of NumPy
#   compile_fail/*.cpp   must not compile: see cmake/check_compile_fail.cmake
#   README.md, docs/     their ```cpp blocks must compile: see cmake/check_docs.cmake
#
# WEFT_SOURCE_DIR is a macro in programs. In scripts it is an environment variable, as is
# WEFT_BINARY_DIR.

set(WEFT_TEST_ISA baseline CACHE STRING "What the tests target: baseline, native, avx2 or avx512")
set(WEFT_TEST_VARIANTS "" CACHE STRING "More builds of the vector tests, such as avx2-O2;sse2-O0")
set(WEFT_TEST_WITHOUT "" CACHE STRING "Folders of tests to leave out, such as expr;plan")
option(WEFT_TEST_BUILD_CHECKS "Test error messages, docs, layers, bridges and the debugger" ON)
option(WEFT_TEST_TOOLS "Test what one compiler suffices for: MPI, GPUs, ONNX, faults, no exceptions"
  ${WEFT_TEST_BUILD_CHECKS})
option(WEFT_TEST_HEADER_ONLY "Build the tests that would use weft::compiled without it" OFF)

if(WEFT_TEST_HEADER_ONLY)
  set(weft_under_test weft::weft)
else()
  set(weft_under_test weft::compiled)
endif()

weft_require(Catch2)
set(weft_flags_native ${native_flags})
set(scripts ${PROJECT_SOURCE_DIR}/cmake)

if(TARGET Catch2::Catch2WithMain AND NOT CMAKE_CROSSCOMPILING)
  set(catch_main Catch2::Catch2WithMain)
else()
  file(CONFIGURE OUTPUT catch_main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(catch_main OBJECT ${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
  target_compile_options(catch_main PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
  set(catch_main catch_main)
endif()
if(Catch2_VERSION MATCHES "^2")
  set(catch_version 2)
else()
  set(catch_version 3)
endif()

# GCC would spend a tenth of its time on these large units collecting garbage.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)

add_library(test_settings INTERFACE)
target_link_libraries(test_settings INTERFACE weft::weft Catch2::Catch2)
target_include_directories(test_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(test_settings INTERFACE ${weft_warnings})
target_compile_definitions(test_settings INTERFACE
  WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" WEFT_CATCH_VERSION=${catch_version} CATCH_CONFIG_FAST_COMPILE)

# weft_add_test(NAME ISA SOURCE...) builds the Catch2 program test_NAME and registers it as NAME.
# Its sources are compiled as one unit, so their names must differ.
function(weft_add_test name isa)
  add_executable(test_${name} ${ARGN})
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(test_${name} PRIVATE test_settings ${catch_main})
  target_compile_options(test_${name} PRIVATE ${weft_flags_${isa}})
  if(isa MATCHES "^avx" AND UNIX)
    add_test(NAME ${name} COMMAND if_cpu_has ${isa} $<TARGET_FILE:test_${name}>)
  else()
    add_test(NAME ${name} COMMAND test_${name})
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

weft_is_x86(is_x86)
if(is_x86)
  set(variant_isas "sse2|avx2|avx512")
  if(UNIX)
    add_executable(if_cpu_has support/if_cpu_has.cpp)
    target_link_libraries(if_cpu_has PRIVATE weft::weft)
  endif()
else()
  set(variant_isas neon)
  string(REGEX REPLACE "^avx.*" baseline WEFT_TEST_ISA ${WEFT_TEST_ISA})
endif()

# The vector tests need no threads, so they can be built for any instruction set.
file(GLOB vector_tests CONFIGURE_DEPENDS simd/*.cpp ops/*.cpp)
foreach(variant IN LISTS WEFT_TEST_VARIANTS)
  if(variant MATCHES "^(${variant_isas})(-O[0-3])$")
    set(optimisation ${CMAKE_MATCH_2})
    weft_add_test(vectors-${variant} ${CMAKE_MATCH_1} ${vector_tests} cpu/product_engine_kernels.cpp)
    target_compile_options(test_vectors-${variant} PRIVATE ${optimisation})
  elseif(NOT variant MATCHES "^(sse2|avx2|avx512|neon)-O[0-3]$")
    message(FATAL_ERROR "WEFT_TEST_VARIANTS holds ${variant}, which is not of the form avx2-O2")
  endif()
endforeach()
if(WEFT_VECTOR_TESTS_ONLY)
  return()
endif()

# Only other people's headers are precompiled, so that editing one of weft's rebuilds no more than
# it must. A file that must see them afresh sets SKIP_PRECOMPILE_HEADERS.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(precompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(precompiled PRIVATE test_settings)
target_compile_options(precompiled PRIVATE ${weft_flags_${WEFT_TEST_ISA}})
target_precompile_headers(precompiled PRIVATE support/catch.hpp <filesystem> <memory_resource> <mutex>
  <thread> <xsimd/xsimd.hpp>)

# The first Python on the path may not be the one that has NumPy.
find_program(WEFT_PYTHON NAMES python3 python)
set(python ${WEFT_PYTHON})
execute_process(COMMAND ${python} -c "import numpy" RESULT_VARIABLE lacks_numpy ERROR_QUIET)
if(lacks_numpy AND EXISTS /usr/bin/python3)
  set(python /usr/bin/python3)
endif()

# The evaluator that results are compared with is not under test, so it is always built for speed.
add_library(reference STATIC support/reference.cpp support/reference_nn.cpp)
target_include_directories(reference PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(reference PUBLIC cxx_std_20)
target_compile_options(reference PRIVATE ${weft_warnings}
  "$<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O1;-fno-sanitize=all>")

# weft_add_numpy_test(NAME [LIBRARY...]) builds this folder's sources into test_NAME, whose cases
# support/check_numpy.py compares with NumPy and SciPy. They hold many formulas that each run
# briefly, so they are not optimised.
function(weft_add_numpy_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(test_${name} PRIVATE test_settings ${catch_main} ${weft_under_test} reference ${ARGN})
  target_compile_options(test_${name} PRIVATE
    ${weft_flags_${WEFT_TEST_ISA}} $<IF:$<CXX_COMPILER_ID:MSVC>,/bigobj,-O0>)
  set(program $<TARGET_FILE:test_${name}>)
  if(WEFT_TEST_ISA MATCHES "^avx" AND UNIX)
    list(PREPEND program $<TARGET_FILE:if_cpu_has> ${WEFT_TEST_ISA})
  endif()
  add_test(NAME ${name} COMMAND ${python} ${PROJECT_SOURCE_DIR}/tests/support/check_numpy.py ${program})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 DISABLED $<NOT:$<BOOL:${python}>>)
endfunction()

# These test what lies beneath the engine, through its headers.
set(header_only_folders ops runtime simd)
file(GLOB compiled_alone CONFIGURE_DEPENDS cpu/product_engine*.cpp simd/pairs.cpp */*_alone.cpp)
set_source_files_properties(${compiled_alone} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM folders compile_fail matrix package support ${WEFT_TEST_WITHOUT})
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  elseif(sources)
    weft_add_test(${folder} ${WEFT_TEST_ISA} ${sources})
    target_precompile_headers(test_${folder} REUSE_FROM precompiled)
    if(NOT folder IN_LIST header_only_folders)
      target_link_libraries(test_${folder} PRIVATE ${weft_under_test} reference)
    endif()
  endif()
endforeach()

# These are the tests of compiled formulas, which an unoptimised build would otherwise interpret.
target_compile_definitions(test_cpu PRIVATE WEFT_NO_STEPWISE=1)

# These hold the most formulas, and the optimiser meets enough of them elsewhere.
if(TARGET test_expr AND NOT MSVC)
  target_compile_options(test_expr PRIVATE $<$<CONFIG:Release>:-O1>)
endif()

file(GLOB python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py */*.py)
string(JOIN | without_scripts support models ${WEFT_TEST_WITHOUT})
list(FILTER python_tests EXCLUDE REGEX "^(${without_scripts})/")
foreach(script IN LISTS python_tests)
  add_test(NAME ${script} COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${script} PROPERTIES SKIP_RETURN_CODE 77 DISABLED $<NOT:$<BOOL:${python}>>
    ENVIRONMENT "WEFT_SOURCE_DIR=${PROJECT_SOURCE_DIR};WEFT_BINARY_DIR=${PROJECT_BINARY_DIR}")
endforeach()

if(NOT WEFT_TEST_BUILD_CHECKS)
  return()
endif()

add_test(NAME layers COMMAND ${CMAKE_COMMAND}
  -DROOT=${PROJECT_SOURCE_DIR}/include/weft -P ${scripts}/check_layers.cmake)

if(NOT MSVC)
  # Dependencies are system headers. -isystem would break #include_next in the compiler's own.
  set(folders $<TARGET_PROPERTY:xsimd,INTERFACE_INCLUDE_DIRECTORIES>
              $<TARGET_PROPERTY:TBB::tbb,INTERFACE_INCLUDE_DIRECTORIES>)
  set(folders "$<FILTER:${folders},EXCLUDE,^/usr/include$>")
  set(compiler ${CMAKE_CXX_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include
    "$<$<BOOL:${folders}>:-isystem$<JOIN:${folders},$<SEMICOLON>-isystem>>")

  # These tests would spend most of their time reading <weft/weft.hpp>, so it is precompiled.
  set(saved ${CMAKE_CURRENT_BINARY_DIR}/syntax)
  file(CONFIGURE OUTPUT ${saved}/whole.hpp CONTENT "#include <weft/weft.hpp>\n")
  # GCC looks beside the precompiled copy when the header is included again.
  file(CONFIGURE OUTPUT ${saved}/weft/weft.hpp CONTENT "#include_next <weft/weft.hpp>\n")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
  add_custom_command(OUTPUT ${saved}/weft/weft.hpp.gch DEPENDS ${headers} COMMAND_EXPAND_LISTS VERBATIM
    COMMAND "${compiler}" -c -x c++-header ${saved}/whole.hpp -o ${saved}/weft/weft.hpp.gch)
  add_custom_target(precompiled_weft ALL DEPENDS ${saved}/weft/weft.hpp.gch)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(INSERT compiler 1 -fsyntax-only -I${saved})
  else()
    list(INSERT compiler 1 -fsyntax-only -include-pch ${saved}/weft/weft.hpp.gch)
  endif()

  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} compile_fail/*.cpp)
  foreach(source IN LISTS sources)
    add_test(NAME ${source} COMMAND ${CMAKE_COMMAND} "-DCOMPILER=${compiler}"
      -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${source} -P ${scripts}/check_compile_fail.cmake)
  endforeach()

  # The docs may also include the components that were found.
  set(absent_headers "")
  foreach(component IN LISTS weft_components)
    if(TARGET weft::${component})
      set(folders $<TARGET_PROPERTY:weft::${component},INTERFACE_INCLUDE_DIRECTORIES>)
      set(folders "$<FILTER:${folders},EXCLUDE,^(/usr/include/?|${PROJECT_SOURCE_DIR}/include)?$>")
      list(APPEND compiler "$<$<BOOL:${folders}>:-isystem$<JOIN:${folders},$<SEMICOLON>-isystem>>")
    else()
      list(APPEND absent_headers weft/${weft_${component}_header})
    endif()
  endforeach()

  file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
  foreach(page IN LISTS pages)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
    file(STRINGS ${PROJECT_SOURCE_DIR}/${page} blocks REGEX "```cpp$")
    if(blocks)
      add_test(NAME ${page} COMMAND ${CMAKE_COMMAND} "-DCOMPILER=${compiler}"
        -DPAGE=${PROJECT_SOURCE_DIR}/${page} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/${page}.cpp
        -DROOT=${PROJECT_SOURCE_DIR} "-DABSENT=${absent_headers}" -P ${scripts}/check_docs.cmake)
      set_tests_properties(${page} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: ")
    endif()
  endforeach()
endif()
