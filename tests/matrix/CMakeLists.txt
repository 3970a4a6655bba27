# What .ci/matrix builds with each compiler: a project of its own, which needs no test framework.
cmake_minimum_required(VERSION 3.21)
project(weft_tour LANGUAGES CXX)

add_subdirectory(../.. weft)
set(WEFT_WERROR ON)
include(../../cmake/flags.cmake)

add_executable(tour tour.cpp)
target_link_libraries(tour PRIVATE weft::native)
target_compile_options(tour PRIVATE ${weft_warnings})
weft_find_component(mdspan)
if(TARGET weft::mdspan)
  target_link_libraries(tour PRIVATE weft::mdspan)
  target_compile_definitions(tour PRIVATE TOUR_HAS_MDSPAN)
endif()

enable_testing()
add_test(NAME tour COMMAND tour)
