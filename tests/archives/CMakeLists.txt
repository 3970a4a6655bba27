# One program, compiled as one unit, for the archive formats whose libraries were found.

set(sources "")
set(libraries "")
foreach(format npz safetensors)
  if(TARGET weft::${format})
    list(APPEND sources ${format}.cpp)
    list(APPEND libraries weft::${format})
  else()
    weft_skip_test(archives/${format} "the library of weft::${format} was not found")
  endif()
endforeach()

if(TARGET weft::safetensors)
  list(APPEND sources model_config.cpp)
endif()

if(sources)
  weft_add_test(archives ${WEFT_TEST_ISA} ${sources})
  target_link_libraries(test_archives PRIVATE ${libraries})
  set_target_properties(test_archives PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
