// expect: cannot mix host and device tensors
#include <weft/gpu/tensor.hpp>

void f(weft::gpu::device_tensor<float, 1>& x, weft::tensor<float, 1>& y) { x = x + y; }
