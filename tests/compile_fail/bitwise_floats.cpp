// expect: need integers or bool
#include <weft/weft.hpp>

auto f(const weft::tensor<float, 1>& x) { return x & x; }
