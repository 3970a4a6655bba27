# Lists, in the file `missing`, the dependencies that CMake cannot find, so that `run` can install them.
cmake_minimum_required(VERSION 3.21)
project(probe LANGUAGES CXX)

file(WRITE ${PROJECT_BINARY_DIR}/missing "")
foreach(name xsimd TBB Catch2 benchmark)
  find_package(${name} CONFIG QUIET)
  if(NOT ${name}_FOUND)
    file(APPEND ${PROJECT_BINARY_DIR}/missing "${name}\n")
  endif()
endforeach()
