// expect: use cast<T>(x)
#include <weft/weft.hpp>

weft::tensor<int, 1> f(const weft::tensor<float, 1>& x) { return x * 2; }
