# Header-only code, the engine of weft::compiled, and its interpreter must give the same bits.
if(NOT WEFT_TEST_BUILD_CHECKS OR WEFT_TEST_HEADER_ONLY OR CMAKE_CROSSCOMPILING OR MSVC)
  return()
endif()

set(programs "")
function(add_build name library level)
  add_executable(test_bits_${name} bits.cpp)
  target_link_libraries(test_bits_${name} PRIVATE ${library})
  target_compile_options(test_bits_${name} PRIVATE ${weft_warnings} ${weft_flags_${WEFT_TEST_ISA}} ${level})
  set(programs ${programs} $<TARGET_FILE:test_bits_${name}> PARENT_SCOPE)
endfunction()
add_build(header_only weft::weft -O0)
add_build(compiled weft::compiled -O2)
add_build(interpreted weft::compiled -O0)
add_test(NAME compiled/same_bits
  COMMAND ${CMAKE_COMMAND} "-DPROGRAMS=${programs}" -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
