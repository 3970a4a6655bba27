// expect: as in softmax<-1>(x)
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

matrix f(const matrix& x) { return softmax(x, -1); }
