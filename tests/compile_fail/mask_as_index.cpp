// expect: see slice, take and where
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

auto f(const matrix& x) { return x(x > 0); }
