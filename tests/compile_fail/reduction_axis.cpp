// expect: out of range
// expect: sum
#include <weft/weft.hpp>

auto f(const weft::tensor<float, 2>& x) { return eval(sum<2>(x)); }
