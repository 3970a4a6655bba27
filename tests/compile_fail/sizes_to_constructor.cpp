// expect: give sizes to zeros<T>
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

void f() { const matrix x(4, 8); }
