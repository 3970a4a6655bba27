# Compiles the ```cpp blocks of the Markdown file PAGE as one file, OUTPUT, with COMPILER.
#
# - A block is the body of a function of its own.
# - After a line `<!-- continued -->`, it is nested in the body before it, and sees its names.
# - After a line `<!-- file scope -->`, or if it defines `main`, it stands outside any function.
# - Its #include lines move to the top, after <iostream> and <weft/weft.hpp>.
# - If it includes one of the headers ABSENT, whose libraries are not installed, it is left out with
#   the blocks that continue it. The rest must still compile, and the test then counts as skipped.

file(READ ${PAGE} rest)
set(includes "#include <iostream>\n#include <weft/weft.hpp>\n")
set(code "")
set(closing "")
set(line 1)
set(missed "")

function(advance_line text)
  string(REGEX REPLACE "[^\n]" "" newlines "${text}")
  string(LENGTH "${newlines}" count)
  math(EXPR line "${line} + ${count}")
  set(line ${line} PARENT_SCOPE)
endfunction()

string(FIND "${rest}" "```cpp\n" start)
while(NOT start EQUAL -1)
  string(SUBSTRING "${rest}" 0 ${start} prose)
  math(EXPR start "${start} + 7")
  string(SUBSTRING "${rest}" ${start} -1 rest)
  string(FIND "${rest}" "```" end)
  if(end EQUAL -1)
    message(FATAL_ERROR "${PAGE} has a block that is never closed")
  endif()
  string(SUBSTRING "${rest}" 0 ${end} block)
  string(SUBSTRING "${rest}" ${end} -1 rest)

  if(NOT prose MATCHES "<!-- continued -->[ \n]*$")
    set(left_out FALSE)
  endif()
  foreach(header IN LISTS ABSENT)
    if(block MATCHES "#include <${header}>")
      set(left_out TRUE)
      list(APPEND missed ${header})
    endif()
  endforeach()
  if(left_out)
    string(REGEX REPLACE "[^\n]" "" block "${block}")
  endif()

  string(REGEX MATCHALL "#include *[<\"][^>\"]+[>\"]" found "${block}")
  foreach(include IN LISTS found)
    string(APPEND includes "${include}\n")
  endforeach()
  string(REGEX REPLACE "#include *[<\"][^>\"]+[>\"]" "" block "${block}")

  advance_line("${prose}\n")
  if(prose MATCHES "<!-- continued -->[ \n]*$")
    string(APPEND code "{\n")
    string(APPEND closing "}")
  elseif(prose MATCHES "<!-- file scope -->[ \n]*$" OR block MATCHES "int main\\(")
    string(REPLACE "int main(" "int main_at_line_${line}(" block "${block}")
    string(APPEND code "${closing}\n")
    set(closing "")
  else()
    string(APPEND code "${closing}\nvoid block_at_line_${line}() {\n")
    set(closing "}")
  endif()
  string(APPEND code "#line ${line} \"${PAGE}\"\n${block}")
  advance_line("${block}")
  string(FIND "${rest}" "```cpp\n" start)
endwhile()

file(WRITE ${OUTPUT} "${includes}${code}${closing}\n")
execute_process(COMMAND ${COMPILER} -w ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)
if(missed)
  message("SKIPPED: the blocks that include ${missed}; the others compile")
endif()
