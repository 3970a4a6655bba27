# A program built with neither exceptions nor RTTI.

if(NOT WEFT_TEST_TOOLS)
  return()
elseif(MSVC OR CMAKE_CROSSCOMPILING)
  weft_skip_test(no_exceptions "it needs GCC or Clang, building for this machine")
  return()
endif()

add_executable(test_no_exceptions main.cpp)
target_link_libraries(test_no_exceptions PRIVATE weft::weft)
target_compile_options(test_no_exceptions PRIVATE ${weft_warnings} -O0 -fno-exceptions -fno-rtti)
add_test(NAME no_exceptions COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:test_no_exceptions>
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
