# The headers as other platforms would see them, as far as this one can tell.
if(NOT WEFT_TEST_TOOLS OR MSVC)
  return()
endif()

weft_add_syntax_test(portability/macros ${CMAKE_CXX_COMPILER} ${CMAKE_CURRENT_SOURCE_DIR}/macros.cpp)
