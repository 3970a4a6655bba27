# Each NAME.cpp here is the program example_mpi_NAME. It compares its result with that of one
# process, so CTest runs it on 1, 2 and 3 ranks.

foreach(name digits heat)
  if(NOT TARGET weft::mpi OR NOT MPIEXEC_EXECUTABLE)
    weft_skip_test(examples/mpi/${name} "MPI was not found")
    continue()
  endif()
  set(target example_mpi_${name})
  add_executable(${target} ${name}.cpp)
  target_link_libraries(${target} PRIVATE weft::compiled weft::native weft::mpi)
  target_include_directories(${target} PRIVATE ..)
  target_compile_options(${target} PRIVATE ${weft_warnings})
  target_compile_definitions(${target} PRIVATE WEFT_EXAMPLE_DATA="${PROJECT_SOURCE_DIR}/examples/data")
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  foreach(ranks 1 2 3)
    weft_add_mpi_test(examples/mpi/${name}/${ranks} ${ranks} ${target})
  endforeach()
endforeach()
