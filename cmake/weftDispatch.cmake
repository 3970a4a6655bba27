# weft_add_dispatch(TARGET SOURCE...) adds each SOURCE to TARGET three times: with the target's own
# flags, for AVX2 and for AVX-512. Its WEFT_DISPATCHED functions choose among them at run time.
# On other CPUs than x86-64, each is added once. See docs/dispatch.md.

function(weft_is_x86 out)
  set(${out} FALSE PARENT_SCOPE)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm")
    set(${out} TRUE PARENT_SCOPE)
  endif()
endfunction()

# The flags for avx2 or avx512, and none for any other ISA. They name exactly the features that weft
# checks for, which are fewer than -march=haswell would assume.
function(weft_isa_flags isa out)
  if(MSVC)
    set(for_avx2 /arch:AVX2)
    set(for_avx512 /arch:AVX512)
  else()
    set(for_avx2 -mavx2 -mfma -mf16c -mtune=haswell)
    set(for_avx512 -mavx2 -mfma -mf16c -mavx512f -mavx512cd -mavx512bw -mavx512dq -mavx512vl
      -mtune=skylake-avx512)
  endif()
  set(${out} ${for_${isa}} PARENT_SCOPE)
endfunction()

# Sets SCRIPT to the path of weftIsolate.cmake, and COMMAND to the start of the command that runs it.
function(weft_isolation isa command script)
  if(NOT CMAKE_NM OR NOT CMAKE_OBJCOPY)
    message(FATAL_ERROR "weft needs nm and objcopy to keep code for ${isa} apart")
  endif()
  set(${command} ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DISA=${isa} PARENT_SCOPE)
  set(${script} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/weftIsolate.cmake PARENT_SCOPE)
endfunction()

function(weft_add_dispatch target)
  if(NOT TARGET ${target} OR NOT ARGN)
    message(FATAL_ERROR "usage: weft_add_dispatch(TARGET SOURCE...)")
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(folder ${target} SOURCE_DIR)
  if(type MATCHES "OBJECT|INTERFACE|UTILITY" OR NOT folder STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "weft_add_dispatch: ${target} must be a program, or a static, shared or "
      "module library, that this directory defines")
  endif()
  weft_is_x86(is_x86)
  if(NOT is_x86)
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()
  set_property(TARGET ${target} PROPERTY weft_is_dispatched ON)

  foreach(source IN LISTS ARGN)
    get_filename_component(source ${source} ABSOLUTE)
    get_filename_component(stem ${source} NAME_WE)
    string(MD5 hash ${source})
    string(SUBSTRING ${hash} 0 6 hash)
    string(MAKE_C_IDENTIFIER ${target}_${stem}_${hash} name)

    # The baseline comes first, so that the linker takes its copy of whatever is still shared.
    foreach(copy baseline avx2 avx512)
      set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/weft_dispatch/${name}_${copy}.cpp)
      set(text "#define WEFT_DISPATCH_COPY weft_${copy}\n#include \"${source}\"\n")
      if(copy STREQUAL "baseline")
        file(CONFIGURE OUTPUT ${wrapper} CONTENT "#define WEFT_DISPATCH_BASELINE\n${text}" @ONLY)
        target_sources(${target} PRIVATE ${wrapper})
        set_source_files_properties(${wrapper} PROPERTIES
          SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
      else()
        file(CONFIGURE OUTPUT ${wrapper} CONTENT "${text}" @ONLY)
        weft_isa_flags(${copy} flags)
        weft_add_wide_copy(${target} ${name}_${copy} ${copy} ${wrapper} ${flags})
      endif()
    endforeach()
  endforeach()
endfunction()

# Compiles SOURCE as TARGET would, but with the flags that follow, and links it into TARGET.
function(weft_add_wide_copy target name isa source)
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE weft::weft)
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
  target_compile_features(${name} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_FEATURES>)
  target_compile_options(${name} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_OPTIONS> ${ARGN}
    $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fno-lto>)
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
  foreach(property CXX_STANDARD CXX_EXTENSIONS CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN
      MSVC_RUNTIME_LIBRARY)
    get_target_property(value ${target} ${property})
    if(NOT value MATCHES "-NOTFOUND$")
      set_target_properties(${name} PROPERTIES ${property} "${value}")
    endif()
  endforeach()

  if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${name}>)
    return()
  endif()
  # gold runs initialisers at start-up whatever their section is called.
  get_target_property(link_options ${target} LINK_OPTIONS)
  set(flags ${CMAKE_CXX_FLAGS} ${CMAKE_EXE_LINKER_FLAGS} ${CMAKE_SHARED_LINKER_FLAGS} ${link_options})
  if(flags MATCHES "-fuse-ld=gold" OR CMAKE_LINKER_TYPE STREQUAL "GOLD")
    message(FATAL_ERROR "weft_add_dispatch does not work with the gold linker: use GNU ld or lld")
  endif()
  weft_isolation(${isa} isolate script)
  set(isolated ${CMAKE_CURRENT_BINARY_DIR}/weft_dispatch/${name}$<CONFIG>.o)
  add_custom_command(OUTPUT ${isolated}
    COMMAND ${isolate} -DINPUT=$<TARGET_OBJECTS:${name}> -DOUTPUT=${isolated} -P ${script}
    DEPENDS ${name} $<TARGET_OBJECTS:${name}> ${script}
    COMMENT "Isolating the ${isa} copy in ${target}" VERBATIM)
  target_sources(${target} PRIVATE ${isolated})
endfunction()
