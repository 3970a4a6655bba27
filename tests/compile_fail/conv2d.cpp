// expect: weft::conv2d: x and the weights have rank 4
#include <weft/weft.hpp>

auto y(weft::tensor<float, 3> x, weft::tensor<float, 4> w) { return conv2d(x, w); }
