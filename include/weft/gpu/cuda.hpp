// NVIDIA devices of compute capability 8.0 and later. The driver is loaded at run time.
#pragma once

#include <memory>

// clang-format off
#include <weft/gpu/codegen.hpp>
#include <weft/gpu/runtime/cuda_backend.hpp>
// clang-format on

namespace weft::gpu {

/// Each has a stream of its own, in the device's primary context.
class cuda_device : public device {
 public:
  cuda_device() : cuda_device(cuda_options{}) {}
  explicit cuda_device(const cuda_options& options)
      : device(std::make_shared<detail::accel::cuda_backend>(options)) {}

  /// The `CUstream` on which its work runs.
  void* stream() const {
    return static_cast<const detail::accel::cuda_backend&>(backend_of(*this)).stream();
  }
};

}  // namespace weft::gpu
