// expect: needs eval(x) to be a tensor
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

void show(const weft::tensor_view<const float, 2>& x);
void f(const matrix& x) { show(x + x); }
