// expect: as in sum<1>(x) or sum<1>(x, keepdims)
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

matrix f(const matrix& x) { return sum(x, 1); }
