# Tests of the whole library at once. They are slow to compile, so they are built with little optimisation and
# as one unit.
if(NOT WEFT_TEST_TOOLS OR NOT UNIX)
  return()
endif()

weft_add_test(trust ${WEFT_TEST_ISA} callers.cpp faults.cpp flags.cpp growth.cpp properties.cpp)
target_link_libraries(test_trust PRIVATE ${weft_under_test} reference)
target_compile_options(test_trust PRIVATE -Og)
