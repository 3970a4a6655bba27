# weft_native_flags(OUT) finds the flags that compile for the CPU that runs the compiler. There are
# none when cross-compiling.

include(CheckCXXCompilerFlag)
include(CheckCXXSourceRuns)

function(weft_native_flags out)
  set(${out} "" PARENT_SCOPE)
  set(CMAKE_REQUIRED_QUIET ON)
  if(CMAKE_CROSSCOMPILING)
    return()
  elseif(MSVC)
    # PF_AVX2_INSTRUCTIONS_AVAILABLE is 40.
    check_cxx_source_runs("#include <windows.h>
      int main() { return !IsProcessorFeaturePresent(40); }" WEFT_HOST_HAS_AVX2)
    if(WEFT_HOST_HAS_AVX2)
      set(${out} /arch:AVX2 PARENT_SCOPE)
    endif()
    return()
  endif()
  check_cxx_compiler_flag(-march=native WEFT_HAS_MARCH_NATIVE)
  if(WEFT_HAS_MARCH_NATIVE)
    set(${out} -march=native PARENT_SCOPE)
    return()
  endif()
  check_cxx_compiler_flag(-mcpu=native WEFT_HAS_MCPU_NATIVE)
  if(WEFT_HAS_MCPU_NATIVE)
    set(${out} -mcpu=native PARENT_SCOPE)
  endif()
endfunction()
