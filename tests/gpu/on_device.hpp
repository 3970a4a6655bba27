// A device as the place where the suite runs.
#pragma once

#include <weft/gpu/codegen.hpp>

#include "conformance.hpp"
#include "precision.hpp"

namespace weft::gpu_test {

namespace accel = weft::detail::accel;

struct on_device {
  weft::gpu::device device;
  bool computes;
  bool has_double = device.target().has_double;
  bool has_subnormals = device.target().keeps_subnormals;

  template <class T, std::size_t Rank>
  weft::gpu::device_tensor<T, Rank> put(const tensor<T, Rank>& x) const {
    return device.upload(x);
  }
  template <class E>
  reference::array get(const E& formula) const {
    return as_array(to_host(formula));
  }
};

/// Unless it `computes`, the device only collects the kernels.
inline blocks conform_on(const weft::gpu::device& device, bool computes) {
  conformance<on_device>({device, computes}).operations();
  precision<on_device>({device, computes}).run();
  return conformance<on_device>({device, computes}).network_blocks();
}

/// Takes away every feature that a device may lack, except 64-bit integers.
inline void least(gpu::target& on) {
  on.has_narrow_storage = on.has_vector_access = on.has_double = false;
  on.subgroup_size = 1;
}

}  // namespace weft::gpu_test
