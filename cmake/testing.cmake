# Ways to register a test, for tests/ and examples/.

# weft_skip_test(NAME REASON) stands in for a test that cannot run here.
function(weft_skip_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: ")
endfunction()

# weft_add_mpi_test(NAME RANKS TARGET [ARGUMENT...]) runs a program on one machine under mpirun. A
# hang is a failure.
function(weft_add_mpi_test name ranks target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
    ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${target}> ${MPIEXEC_POSTFLAGS} ${ARGN})
  # For Open MPI: use shared memory and loopback only, allow more ranks than cores, and allow root,
  # as in a container.
  set(environment
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
    OMPI_MCA_oob_tcp_if_include=127.0.0.0/8
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 WEFT_NUM_THREADS=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" PROCESSORS ${ranks} TIMEOUT 300)
endfunction()

# weft_add_syntax_test(NAME COMPILER ARGUMENT...) compiles a source and writes nothing. It can include
# the components that were found, and has the macro USES_NAME for each. The compiler takes GCC's flags.
function(weft_add_syntax_test name compiler)
  set(folders $<TARGET_PROPERTY:weft::weft,INTERFACE_INCLUDE_DIRECTORIES>)
  set(macros "")
  foreach(component IN LISTS weft_components)
    if(TARGET weft::${component})
      list(APPEND folders $<TARGET_PROPERTY:weft::${component},INTERFACE_INCLUDE_DIRECTORIES>)
      string(TOUPPER -DUSES_${component} macro)
      list(APPEND macros ${macro})
    endif()
  endforeach()
  # Dependencies are system headers. -isystem would break #include_next in the compiler's own.
  set(folders "$<FILTER:${folders},EXCLUDE,^(/usr/include/?|${PROJECT_SOURCE_DIR}/include)?$>")
  add_test(NAME ${name} COMMAND_EXPAND_LISTS COMMAND ${compiler} -std=c++20 -fsyntax-only
    -I${PROJECT_SOURCE_DIR}/include "$<$<BOOL:${folders}>:-isystem$<JOIN:${folders},$<SEMICOLON>-isystem>>"
    ${macros} ${ARGN})
endfunction()
