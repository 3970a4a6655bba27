# Passes if SOURCE fails to compile with a short message that holds the TEXT of each of its
# `// expect: TEXT` lines. COMPILER is a command that checks a file's syntax.

set(most_lines 15)

file(READ ${SOURCE} text)
string(REPLACE ";" "<semicolon>" text "${text}")
string(REPLACE "[" "<open>" text "${text}")
string(REPLACE "]" "<close>" text "${text}")
string(REGEX MATCHALL "// expect: [^\n]+" expectations "${text}")
if(NOT expectations)
  message(FATAL_ERROR "${SOURCE} has no `// expect: TEXT` line")
endif()

set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILER} ${SOURCE}
  RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
message("${output}")
if(NOT failed)
  message(FATAL_ERROR "${SOURCE} compiled")
endif()

# The compiler may quote an expectation from the source, which proves nothing.
string(REGEX REPLACE "// expect: [^\n]*" "" output "${output}")
foreach(expected IN LISTS expectations)
  string(REPLACE "// expect: " "" expected "${expected}")
  string(REPLACE "<semicolon>" ";" expected "${expected}")
  string(REPLACE "<open>" "[" expected "${expected}")
  string(REPLACE "<close>" "]" expected "${expected}")
  string(FIND "${output}" "${expected}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "The compiler did not say: ${expected}")
  endif()
endforeach()

string(REGEX REPLACE "[^\n]" "" newlines "${output}")
string(LENGTH "${newlines}" lines)
if(lines GREATER most_lines)
  message(FATAL_ERROR "The compiler wrote ${lines} lines, and the limit is ${most_lines}")
endif()
