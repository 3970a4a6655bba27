// expect: there are no second derivatives
#include <weft/weft.hpp>

#include <weft/grad.hpp>

auto f(const weft::variable<float, 1>& x) {
  return grad([](auto v) { return sum(v); }, x);
}
