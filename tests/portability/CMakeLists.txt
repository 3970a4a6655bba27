# The headers as other platforms would see them, as far as this one can tell.
# The sources are named .hpp, since the linter joins .cpp files and their macros would reach the rest.
if(NOT WEFT_TEST_TOOLS OR MSVC)
  return()
endif()

weft_add_syntax_test(portability/macros ${CMAKE_CXX_COMPILER} -x c++
  ${CMAKE_CURRENT_SOURCE_DIR}/macros.hpp)
