// expect: a number takes x.item()
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

void f(double& total, const matrix& x) { total += sum(x); }
