// expect: use upload or to_host
#include <weft/gpu/tensor.hpp>

void f(weft::gpu::device_tensor<float, 1>& x, weft::tensor<float, 1>& y) { eval_into(y, x); }
