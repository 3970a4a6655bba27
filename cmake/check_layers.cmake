# Checks that each folder under ROOT (include/weft) includes only itself and those before it here,
# and that only simd/ names xsimd or an intrinsic.

set(layers base simd runtime tensor ops expr plan bind cpu eval eager arrays nn grad io linalg fft gpu interop compiled)

file(GLOB_RECURSE headers RELATIVE ${ROOT} ${ROOT}/*.hpp)
list(FILTER headers INCLUDE REGEX "/")
if(NOT headers)
  message(FATAL_ERROR "There are no headers under ${ROOT}")
endif()

foreach(header IN LISTS headers)
  string(REGEX MATCH "^[^/]+" folder ${header})
  list(FIND layers ${folder} level)
  if(level EQUAL -1)
    message(SEND_ERROR "${folder}/ is not among the layers in ${CMAKE_CURRENT_LIST_FILE}")
  endif()

  file(READ ${ROOT}/${header} text)
  string(REGEX MATCHALL "#include (<weft/[^>]+>|\"[^\"]+\")" includes "${text}")
  foreach(include IN LISTS includes)
    set(used -1)
    if(include MATCHES "<weft/([^/]+)/")
      list(FIND layers ${CMAKE_MATCH_1} used)
    elseif(include MATCHES "<weft/core.hpp>")
      list(FIND layers eval used)
    endif()
    if(used EQUAL -1 OR used GREATER level)
      message(SEND_ERROR "${header} may not ${include}")
    endif()
  endforeach()

  if(NOT folder STREQUAL "simd" AND text MATCHES "xsimd::|<xsimd/|intrin\\.h|arm_neon|[^a-z]_mm[0-9]*_")
    message(SEND_ERROR "${header} names ${CMAKE_MATCH_0}, which belongs in simd/")
  endif()
endforeach()
