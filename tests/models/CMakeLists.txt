# The programs that this folder's scripts compare with other people's code. Each script takes its
# program's path.

option(WEFT_TEST_MODELS "Build the checks of the model examples, which need downloads" OFF)
if(NOT WEFT_TEST_MODELS)
  return()
endif()

if(NOT TARGET weft::safetensors)
  message(FATAL_ERROR "WEFT_TEST_MODELS needs nlohmann-json")
endif()
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
add_compile_options(${weft_warnings})

add_executable(tokenize tokenize.cpp)
target_include_directories(tokenize SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(tokenize PRIVATE weft::safetensors ${UTF8PROC_LIBRARY})

add_executable(read_image read_image.cpp)
target_link_libraries(read_image PRIVATE weft::weft JPEG::JPEG PNG::PNG)
