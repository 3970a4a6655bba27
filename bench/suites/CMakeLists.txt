# Builds the sources that building.py has written into WEFT_CASES, as one module.
cmake_minimum_required(VERSION 3.21)
project(weft_suites LANGUAGES CXX)

set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_subdirectory(../.. weft EXCLUDE_FROM_ALL)

file(GLOB formulas CONFIGURE_DEPENDS ${WEFT_CASES}/weft_*.cpp)
file(GLOB loops CONFIGURE_DEPENDS ${WEFT_CASES}/loops_*.cpp)
add_library(cases MODULE ${formulas} ${loops})
set_target_properties(cases PROPERTIES PREFIX "" SUFFIX .so CXX_VISIBILITY_PRESET hidden)
target_include_directories(cases PRIVATE .)
target_link_libraries(cases PRIVATE weft::compiled)
target_compile_options(cases PRIVATE -march=${WEFT_CASES_ARCH})
set_source_files_properties(${loops} PROPERTIES COMPILE_OPTIONS -O3)
