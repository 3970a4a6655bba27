// expect: x - max<1>(x, keepdims)
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

auto f(const weft::shaped<float, 4, 8>& x) { return eval(x - weft::max<1>(x)); }
