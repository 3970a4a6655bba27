# The model examples beside PyTorch, and their tokeniser and image reader beside Hugging Face's and
# Pillow. Each script takes its program's path. `./run test models` sets all this up.

option(WEFT_TEST_MODELS "Build the checks of the model examples, which need downloads" OFF)
if(NOT WEFT_TEST_MODELS)
  return()
endif()
if(NOT TARGET model_support)
  message(FATAL_ERROR "WEFT_TEST_MODELS needs the model examples, and so their libraries")
endif()

add_custom_target(model_tests)
function(add_comparison program script)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE model_support)
  target_compile_options(${program} PRIVATE ${weft_warnings})
  add_dependencies(model_tests ${program})
  add_test(NAME models/${script}
    COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}.py $<TARGET_FILE:${program}>)
  set_tests_properties(models/${script} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_comparison(run_model models_agree)
add_comparison(tokenize tokenizers_agree)
add_comparison(read_image images_agree)
