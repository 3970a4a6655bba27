#include <weft/gpu/codegen.hpp>

void weft_kernels(const weft::gpu::device& dev) { eval(dev.empty<float>(64, 256) * 2); }
