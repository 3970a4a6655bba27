# Lists, in the file `missing`, the dependencies that CMake cannot find, so that `run` can install them.
cmake_minimum_required(VERSION 3.21)
project(probe LANGUAGES CXX)

foreach(name xsimd TBB Catch2 benchmark nlohmann_json CLI11)
  find_package(${name} CONFIG QUIET)
endforeach()
find_package(JPEG QUIET)
find_package(PNG QUIET)
find_path(utf8proc_FOUND utf8proc.h)
find_path(zip_FOUND zip.h)

file(WRITE ${PROJECT_BINARY_DIR}/missing "")
foreach(name xsimd TBB Catch2 benchmark nlohmann_json CLI11 JPEG PNG utf8proc zip)
  if(NOT ${name}_FOUND)
    file(APPEND ${PROJECT_BINARY_DIR}/missing "${name}\n")
  endif()
endforeach()
