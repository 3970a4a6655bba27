// expect: declare it as a tensor
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

void f(const matrix& x) {
  auto y = x + 1;
  y = y * 2;
}
