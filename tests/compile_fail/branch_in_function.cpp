// expect: use where(c, a, b)
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

auto f(const matrix& x) {
  return eval(elementwise([](auto v) { return v > 0 ? v : -v; }, x));
}
