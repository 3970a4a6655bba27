// expect: the ranks differ
#include <weft/weft.hpp>

weft::tensor<float, 2> f(const weft::tensor<float, 2>& x) { return sum<0>(x); }
