# A Python extension, as a project of its own. `pip install nanobind` supplies nanobind.
cmake_minimum_required(VERSION 3.21)
project(weft_fused LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT nanobind_ROOT)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)
add_subdirectory(../.. weft)

# Without NOMINSIZE, nanobind would compile the kernel for size.
nanobind_add_module(fused NOMINSIZE fused.cpp)
target_link_libraries(fused PRIVATE weft::native)
