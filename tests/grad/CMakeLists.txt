# These hold many statements that each run briefly, so they are not optimised. WEFT_GRADIENTS_LONG
# adds long/, more random programs, and PyTorch's gradients of those.
option(WEFT_GRADIENTS_LONG "Build the tests of gradients that are slow to compile" OFF)
set(WEFT_GRADIENTS_SEED 1 CACHE STRING "Chooses the random programs whose gradients are tested")
set(unoptimised $<IF:$<CXX_COMPILER_ID:MSVC>,/bigobj,-O0>)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(count 6)
if(WEFT_GRADIENTS_LONG)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  set(count 60)
endif()
if(NOT TARGET weft::linalg)
  list(FILTER sources EXCLUDE REGEX "/linalg[^/]*$")
  weft_skip_test(grad/linalg "LAPACK was not found")
endif()

weft_add_test(grad ${WEFT_TEST_ISA} ${sources})
target_link_libraries(test_grad PRIVATE ${weft_under_test} reference $<TARGET_NAME_IF_EXISTS:weft::linalg>)
target_compile_options(test_grad PRIVATE ${unoptimised})
if(WEFT_GRADIENTS_LONG)
  set_target_properties(test_grad PROPERTIES UNITY_BUILD OFF)
  # Only optimised code staggers the sweeps of a row chain.
  set_source_files_properties(rows.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()

if(NOT python)
  weft_skip_test(grad/random "Python was not found")
  return()
endif()
set(generator ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/random/check_programs.py
  --seed ${WEFT_GRADIENTS_SEED} --count ${count})
set(source ${CMAKE_CURRENT_BINARY_DIR}/seed_${WEFT_GRADIENTS_SEED}_${count}.cpp)
add_custom_command(OUTPUT ${source} COMMAND ${generator} write ${source}
  DEPENDS random/check_programs.py random/random_programs.py)
add_executable(test_grad_random ${source})
target_link_libraries(test_grad_random PRIVATE test_settings ${weft_under_test})
target_compile_options(test_grad_random PRIVATE ${weft_flags_${WEFT_TEST_ISA}} ${unoptimised})
add_test(NAME grad/random COMMAND ${generator} differences $<TARGET_FILE:test_grad_random>)
set_tests_properties(grad/random PROPERTIES SKIP_RETURN_CODE 77)
if(WEFT_GRADIENTS_LONG)
  add_test(NAME grad/random-torch COMMAND ${generator} torch $<TARGET_FILE:test_grad_random>)
  set_tests_properties(grad/random-torch PROPERTIES SKIP_RETURN_CODE 77)
endif()
