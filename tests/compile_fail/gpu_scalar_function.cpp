// expect: elementwise_scalar runs only on the CPU
#include <weft/gpu/tensor.hpp>

void f(weft::gpu::device_tensor<float, 1>& x) { x = weft::elementwise_scalar(sqrtf, x); }
