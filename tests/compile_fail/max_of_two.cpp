// expect: use maximum(a, b)
#include <weft/weft.hpp>

auto f(const weft::tensor<float, 1>& x) { return eval(max(x, 0)); }
