// expect: call weft::exp, not std::exp
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

auto f(const matrix& x) {
  return eval(elementwise([](auto v) { return std::exp(v) * v; }, x));
}
