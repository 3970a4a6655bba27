# Flags for weft's own tests, examples and benchmarks. None of them reaches a user's target.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

if(MSVC)
  set(weft_warnings /W4 /permissive- /bigobj $<$<BOOL:${WEFT_WERROR}>:/WX>)
  set(weft_flags_avx2 /arch:AVX2)
  set(weft_flags_avx512 /arch:AVX512)
else()
  set(weft_warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion $<$<BOOL:${WEFT_WERROR}>:-Werror>)
  set(weft_unoptimised -O0)
  set(weft_flags_avx2 -march=haswell)
  set(weft_flags_avx512 -march=skylake-avx512)
endif()
