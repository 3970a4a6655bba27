# Programs that were written against each release, in a folder of its name. See docs/contributing.md.
if(NOT WEFT_TEST_TOOLS OR CMAKE_CROSSCOMPILING OR MSVC)
  return()
endif()

set(found "")
set(absent "")
foreach(component IN LISTS weft_components)
  if(TARGET weft::${component})
    list(APPEND found ${component})
  else()
    list(APPEND absent ${component})
    weft_skip_test(released/${component} "the library of weft::${component} was not found")
  endif()
endforeach()

foreach(release 0.1)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${release})
  set(program released_${release})
  add_executable(${program} ${release}/results.cc)
  target_link_libraries(${program} PRIVATE weft::weft)
  target_compile_options(${program} PRIVATE -O0 ${weft_flags_${WEFT_TEST_ISA}})
  if(TARGET weft::npz AND TARGET weft::safetensors)
    target_link_libraries(${program} PRIVATE weft::npz weft::safetensors)
    target_compile_definitions(${program} PRIVATE USES_ARCHIVES)
  else()
    weft_skip_test(released/${release}/archives "they need both weft::npz and weft::safetensors")
  endif()
  add_test(NAME released/${release}/results COMMAND ${program} check ${folder}/recorded)

  weft_add_syntax_test(released/${release}/names ${CMAKE_CXX_COMPILER} ${folder}/names.cc)

  if(xsimd_DIR AND TBB_DIR)
    add_test(NAME released/${release}/cmake COMMAND ${CMAKE_COMMAND} -DWEFT=${PROJECT_SOURCE_DIR}
      -DPROJECT=${folder}/project -DWORK=${CMAKE_CURRENT_BINARY_DIR}/${release}
      -DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/settings.cmake -DGENERATOR=${CMAKE_GENERATOR}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/configure.cmake)
  else()
    weft_skip_test(released/${release}/cmake "xsimd and oneTBB are not installed")
  endif()
endforeach()

# Tells those projects which libraries this one found, and where.
set(COMPONENTS ${found})
set(ABSENT ${absent})
set(settings "")
foreach(name COMPONENTS ABSENT CMAKE_CXX_COMPILER CMAKE_CXX_STANDARD CMAKE_PREFIX_PATH xsimd_DIR TBB_DIR)
  if(${name})
    string(APPEND settings "set(${name} [[${${name}}]] CACHE STRING \"\")\n")
  endif()
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/settings.cmake "${settings}")
