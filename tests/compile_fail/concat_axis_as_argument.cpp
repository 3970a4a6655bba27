// expect: as in concat<1>(x, y)
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

matrix f(const matrix& x) { return concat(x, x, 1); }
