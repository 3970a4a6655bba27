# The pretty-printers, in GDB itself.

if(NOT WEFT_TEST_BUILD_CHECKS)
  return()
endif()
find_program(WEFT_GDB gdb)
if(NOT WEFT_GDB OR NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR CMAKE_CROSSCOMPILING)
  weft_skip_test(debugger "there is no GDB for these programs")
  return()
endif()

add_executable(test_debugger stopped.cpp)
target_link_libraries(test_debugger PRIVATE weft::weft)
target_compile_options(test_debugger PRIVATE ${weft_warnings} -O0 -g)
add_test(NAME debugger COMMAND ${CMAKE_COMMAND} -DGDB=${WEFT_GDB}
  -DPROGRAM=$<TARGET_FILE:test_debugger> -DPRINTERS=${PROJECT_SOURCE_DIR}/tools/gdb/weft_printers.py
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
