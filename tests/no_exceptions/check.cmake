# PROGRAM must succeed, and must print each error that it is told to make, and then abort.

execute_process(COMMAND ${PROGRAM} COMMAND_ERROR_IS_FATAL ANY)

function(expect_abort mistake pattern)
  execute_process(COMMAND ${PROGRAM} ${mistake} RESULT_VARIABLE result ERROR_VARIABLE printed)
  if(NOT result MATCHES "[Aa]bort" OR NOT printed MATCHES "${pattern}")
    message(SEND_ERROR "The ${mistake} error ended in '${result}', and printed: ${printed}")
  endif()
endfunction()

expect_abort(shape "^weft::.*\\[3, 4\\].*\\[5, 4\\]")
expect_abort(index "^weft::at: index \\[3, 0\\] is out of range for \\[3, 4\\]\n")
expect_abort(file "^weft::load_npy: .*absent\\.npy")
