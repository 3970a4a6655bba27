// expect: use a variable, or detach(x)
#include <weft/weft.hpp>

#include <weft/grad.hpp>

void f(weft::tensor<float, 1>& y, const weft::variable<float, 1>& x) { y = 2 * x; }
