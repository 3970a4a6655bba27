// expect: x.item() to be a number
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

float f(const matrix& x) { return sum(x); }
