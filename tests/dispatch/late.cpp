// Baseline code that the linker sees last.
#include "kernels.hpp"

float scale_in_late_library(float x) {
  const shared_inline object;
  const shared_inline& by_virtual_table = object;
  return by_virtual_table.scale(x);
}
