// expect: use cast<T>(x)
#include <weft/weft.hpp>

void f(weft::tensor<int, 1>& x) { x *= 0.5; }
