# find_package(weft) defines weft::weft; weft::native, which also compiles for this CPU; and the
# function weft_add_dispatch.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
if(NOT TARGET xsimd)
  find_dependency(xsimd CONFIG)
endif()
if(NOT TARGET TBB::tbb)
  find_dependency(TBB CONFIG)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/weftDispatch.cmake)
if(NOT TARGET weft::weft)
  include(${CMAKE_CURRENT_LIST_DIR}/weftTargets.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/weftNative.cmake)
  weft_native_flags(weft_native_options)
  # Only xsimd's headers: Debian's target also links xtl, which its package does not define.
  get_target_property(weft_xsimd_headers xsimd INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(weft::weft INTERFACE "${weft_xsimd_headers}")
  target_link_libraries(weft::weft INTERFACE TBB::tbb)
  target_compile_options(weft::native INTERFACE ${weft_native_options})
endif()

foreach(component IN LISTS weft_FIND_COMPONENTS)
  if(weft_FIND_REQUIRED_${component} AND NOT TARGET weft::${component})
    set(weft_FOUND FALSE)
    set(weft_NOT_FOUND_MESSAGE "weft has no component named ${component}")
  endif()
endforeach()
