// expect: test x.item()
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

int f(const matrix& x) { return sum(x) > 0 ? 1 : 2; }
