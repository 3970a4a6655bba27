# The collective operations under mpirun. Every rank checks its own results.

option(WEFT_TEST_LARGE "Also send more than 2^31 elements, which needs 13 GiB of memory" OFF)

if(NOT WEFT_TEST_TOOLS)
  return()
elseif(NOT TARGET weft::mpi OR NOT MPIEXEC_EXECUTABLE)
  weft_skip_test(mpi "MPI was not found")
  return()
endif()
add_compile_options(${weft_warnings} ${weft_flags_${WEFT_TEST_ISA}})
link_libraries(${weft_under_test} weft::mpi)

add_executable(test_mpi collectives.cpp)
target_compile_options(test_mpi PRIVATE ${weft_unoptimised})
foreach(ranks 1 2 3)
  weft_add_mpi_test(mpi/${ranks} ${ranks} test_mpi)
endforeach()

if(WEFT_TEST_LARGE)
  add_executable(test_mpi_large large.cpp)
  target_compile_options(test_mpi_large PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O2>)
  weft_add_mpi_test(mpi/large 2 test_mpi_large)
  set_tests_properties(mpi/large PROPERTIES TIMEOUT 900)
endif()
