# Runs commands.gdb on PROGRAM in GDB with PRINTERS loaded, and compares the values that it prints
# with expected.txt.

execute_process(COMMAND ${GDB} -batch -nx -iex "set debuginfod enabled off" -x ${PRINTERS}
  -x ${CMAKE_CURRENT_LIST_DIR}/commands.gdb ${PROGRAM} OUTPUT_VARIABLE output ERROR_VARIABLE output)
file(READ ${CMAKE_CURRENT_LIST_DIR}/expected.txt expected)
string(FIND "${output}" "${expected}" position)
if(position EQUAL -1)
  message("GDB printed:\n${output}")
  message(FATAL_ERROR "That is not what expected.txt holds")
endif()
