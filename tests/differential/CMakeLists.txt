# Random expressions, against the reference evaluator and against NumPy. Another seed gives other
# expressions. A third as many again have weak floats or data far from zero, and another third
# have names and several outputs.
set(WEFT_DIFFERENTIAL_SEED 1 CACHE STRING "Chooses the expressions of the differential test")
set(WEFT_DIFFERENTIAL_COUNT 16 CACHE STRING "How many exact expressions the differential test has")
if(NOT python)
  weft_skip_test(differential "Python was not found")
  return()
endif()

set(support ${PROJECT_SOURCE_DIR}/tests/support)
set(generator ${python} -B ${support}/differential.py
  --seed ${WEFT_DIFFERENTIAL_SEED} --count ${WEFT_DIFFERENTIAL_COUNT})
set(source ${CMAKE_CURRENT_BINARY_DIR}/seed_${WEFT_DIFFERENTIAL_SEED}_${WEFT_DIFFERENTIAL_COUNT}.cpp)
add_custom_command(OUTPUT ${source} COMMAND ${generator} write ${source}
  DEPENDS ${support}/differential.py ${support}/random_expressions.py ${support}/static_sizes.py
    ${support}/inexact_expressions.py ${support}/shared_expressions.py)

add_executable(test_differential ${source})
target_link_libraries(test_differential PRIVATE test_settings ${weft_under_test} reference)
target_compile_options(test_differential PRIVATE ${weft_flags_${WEFT_TEST_ISA}})
add_test(NAME differential COMMAND test_differential)
add_test(NAME differential/numpy COMMAND ${generator} numpy $<TARGET_FILE:test_differential>)
set_tests_properties(differential/numpy PROPERTIES SKIP_RETURN_CODE 77)
