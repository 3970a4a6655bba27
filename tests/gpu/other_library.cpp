// A shared library with hidden symbols, as a plug-in or a Python extension is.
#include <weft/gpu/runtime/backend.hpp>

namespace weft::gpu_test {

[[gnu::visibility("default")]] void report_errors_in_other_library(detail::accel::backend& device) {
  device.report_errors();
}

}  // namespace weft::gpu_test
