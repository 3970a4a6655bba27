// expect: use elementwise_scalar
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

auto f(const matrix& x) {
  return eval(elementwise([](float v) { return v * 2; }, x));
}
