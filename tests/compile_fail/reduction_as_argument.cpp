// expect: x.item() to be a number
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

void report(double);
void f(const matrix& x) { report(mean(x) / 2); }
