# Tests of the whole library at once. They are slow to compile, so they are built with little optimisation and
# as one unit.
if(NOT WEFT_TEST_TOOLS OR NOT UNIX)
  return()
endif()

weft_add_test(trust ${WEFT_TEST_ISA} callers.cpp faults.cpp flags.cpp growth.cpp properties.cpp)
target_link_libraries(test_trust PRIVATE reference)
target_compile_options(test_trust PRIVATE -Og)
set_target_properties(test_trust PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
