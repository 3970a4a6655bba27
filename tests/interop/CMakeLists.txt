# The bridges whose libraries are here, as one translation unit. They compute little, so it is
# unoptimised.

if(NOT WEFT_TEST_BUILD_CHECKS)
  return()
endif()

set(sources ranges.cpp format.cpp)
set(components "")
foreach(bridge dlpack eigen mdspan)
  if(TARGET weft::${bridge})
    list(APPEND sources ${bridge}.cpp)
    list(APPEND components weft::${bridge})
  else()
    weft_skip_test(interop/${bridge} "the library was not found")
  endif()
endforeach()

include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_QUIET ON)
if(NOT CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 20)
endif()
check_cxx_source_compiles("#include <format>
  int main() { return std::formatted_size(\"\") != 0; }" WEFT_HAS_STD_FORMAT)
if(NOT WEFT_HAS_STD_FORMAT)
  list(REMOVE_ITEM sources format.cpp)
  weft_skip_test(interop/format "the standard library has no <format>")
endif()

# The bridges must survive macros named min and max, and leave them defined.
list(TRANSFORM sources REPLACE "(.*)\\.cpp" "#include <weft/interop/\\1.hpp>" OUTPUT_VARIABLE headers)
list(JOIN headers "\n" headers)
file(CONFIGURE OUTPUT under_macros.cpp @ONLY CONTENT "#include <version>
#define min(a, b) a
#define max(a, b) b
${headers}
static_assert(min(1, 2) + max(1, 2) == 3);
#undef min
#undef max
")

weft_add_test(interop ${WEFT_TEST_ISA} ${CMAKE_CURRENT_BINARY_DIR}/under_macros.cpp ${sources})
target_link_libraries(test_interop PRIVATE ${weft_under_test} reference ${components})
target_compile_options(test_interop PRIVATE ${weft_unoptimised})
