// The source from which kernels are generated ahead of time, and the functions that return them.
#pragma once

#include <weft/gpu/tensor.hpp>

inline auto embedded_layer(const weft::gpu::device_tensor<float, 2>& x) {
  return eval(relu(matmul(x, x)));
}

inline void weft_kernels(const weft::gpu::device& device) {
  embedded_layer(device.empty<float>(3, 3));
}

weft::gpu::embedded_kernels vulkan_kernels();
weft::gpu::embedded_kernels cuda_kernels();
weft::gpu::embedded_kernels assembled_kernels();
