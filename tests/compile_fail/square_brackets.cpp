// expect: index with x(i, j)
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

float f(const matrix& x) { return x[0][1]; }
