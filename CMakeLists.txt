cmake_minimum_required(VERSION 3.21)
project(weft VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Header-only tensors whose expressions compile to fused kernels")

option(WEFT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_EXAMPLES "Build the examples and tools" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(WEFT_INSTALL "Add rules that install weft" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_FETCH "Download the dependencies that are not installed" ON)
option(WEFT_WERROR "Make warnings in weft's own programs errors" OFF)
option(WEFT_VECTOR_TESTS_ONLY "Build only the tests that need no oneTBB, to cross-compile" OFF)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/flags.cmake)

weft_require(xsimd)
if(NOT WEFT_VECTOR_TESTS_ONLY)
  weft_require(TBB)
  find_package(Threads REQUIRED)
endif()

add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
target_compile_features(weft INTERFACE cxx_std_20)
target_include_directories(weft INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# An installed weft finds these again in weftConfig.cmake, whether they were found or fetched here.
# Only xsimd's headers are taken: Debian's target also links xtl, which its package does not define.
get_target_property(xsimd_headers xsimd INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(weft SYSTEM INTERFACE "$<BUILD_INTERFACE:${xsimd_headers}>")
if(NOT WEFT_VECTOR_TESTS_ONLY)
  target_link_libraries(weft INTERFACE $<BUILD_INTERFACE:TBB::tbb> Threads::Threads)
endif()

# weft, compiled for the CPU that builds it.
add_library(weft_native INTERFACE)
add_library(weft::native ALIAS weft_native)
set_target_properties(weft_native PROPERTIES EXPORT_NAME native)
target_link_libraries(weft_native INTERFACE weft)
include(cmake/weftDispatch.cmake)
include(cmake/weftNative.cmake)
weft_native_flags(native_flags)
target_compile_options(weft_native INTERFACE "$<BUILD_INTERFACE:${native_flags}>")

if(WEFT_INSTALL)
  include(cmake/install.cmake)
endif()
if(WEFT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(WEFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WEFT_BUILD_BENCHMARKS)
  weft_require(benchmark)
  add_subdirectory(bench)
endif()
