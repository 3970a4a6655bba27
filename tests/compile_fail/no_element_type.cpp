// expect: as in zeros<float>(4, 8)
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

matrix f() { return weft::zeros(4, 8); }
