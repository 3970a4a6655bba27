# Each examples/NAME.cpp is the program example_NAME, and each tools/NAME.cpp is tool_NAME. They
# are compiled for this CPU.

foreach(kind example tool)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${kind}s/*.cpp)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    set(target ${kind}_${name})
    add_executable(${target} ${source})
    target_link_libraries(${target} PRIVATE weft::native)
    target_compile_options(${target} PRIVATE ${weft_warnings})
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    if(kind STREQUAL "example")
      target_compile_definitions(${target} PRIVATE WEFT_EXAMPLE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
    else()
      target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    endif()
  endforeach()
endforeach()
