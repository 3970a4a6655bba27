# Programs that mix instruction sets, run on emulated CPUs. They are unoptimised, because then
# nothing is inlined and the linker has the most to share.

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64" OR NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF"
    OR CMAKE_CXX_FLAGS MATCHES "-m(arch|avx)" OR NOT WEFT_TEST_BUILD_CHECKS)
  message(STATUS "weft: skipping the dispatch tests, which need a plain x86-64 Linux build")
  return()
endif()
find_program(WEFT_QEMU qemu-x86_64)
add_compile_options(-O0 ${weft_warnings})
link_libraries(weft::weft)

add_library(dispatch_main OBJECT main.cpp)
add_library(dispatch_late STATIC late.cpp)

add_executable(test_dispatch $<TARGET_OBJECTS:dispatch_main>)
weft_add_dispatch(test_dispatch kernels.cpp)
target_link_libraries(test_dispatch PRIVATE dispatch_late)

add_executable(test_two_flags $<TARGET_OBJECTS:dispatch_main> kernels.cpp)
target_compile_options(test_two_flags PRIVATE ${weft_flags_avx2})
target_link_libraries(test_two_flags PRIVATE dispatch_late)

function(add_emulated_test name program cpu cap expected)
  add_test(NAME dispatch/${name} COMMAND ${WEFT_QEMU} -cpu ${cpu} $<TARGET_FILE:${program}> ${expected})
  set_tests_properties(dispatch/${name} PROPERTIES
    ENVIRONMENT WEFT_MAX_ISA=${cap} DISABLED $<NOT:$<BOOL:${WEFT_QEMU}>>)
endfunction()

add_emulated_test(baseline test_dispatch qemu64 "" sse2)
add_emulated_test(avx_only test_dispatch SandyBridge "" sse2)
add_emulated_test(avx2 test_dispatch Haswell "" avx2)
add_emulated_test(capped test_dispatch Haswell sse2 sse2)
add_emulated_test(two_flags test_two_flags Haswell "" avx2)

# qemu has no AVX-512.
add_test(NAME dispatch/avx512 COMMAND if_cpu_has avx512 $<TARGET_FILE:test_dispatch> avx512)
set_tests_properties(dispatch/avx512 PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT WEFT_MAX_ISA=)
