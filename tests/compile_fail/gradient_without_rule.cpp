// expect: this operation has no gradient rule
#include <weft/weft.hpp>

#include <weft/grad.hpp>

void f(const weft::variable<float, 1>& x) {
  backward(sum(elementwise_scalar([](float v) { return v; }, x)));
}
