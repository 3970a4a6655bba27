// Formulas near the limits of what a compiler will plan.
#include "grad/support.hpp"

using namespace weft;

namespace {

template <int Depth, class X>
auto nested(const X& x) {
  if constexpr (Depth == 0) {
    return x;
  } else {
    return sin(nested<Depth - 1>(x)) + 0.5;
  }
}

template <int Terms, class X, class Y>
auto series(const X& x, const Y& y) {
  if constexpr (Terms == 0) {
    return x * y;
  } else {
    return series<Terms - 1>(x, y) + tanh(Terms * x) * y;
  }
}

template <int Levels, class X>
auto squared_over(const X& x) {
  if constexpr (Levels == 0) {
    return x;
  } else {
    return let(squared_over<Levels - 1>(x), [](auto t) { return t * cos(t); });
  }
}

}  // namespace

TEST_CASE("large: deep, wide and much shared formulas have gradients") {
  const tensor<double, 1> x = {0.3, -0.7, 1.1};
  CHECK(check_gradient([](auto v) { return nested<100>(v); }, x));
  CHECK(check_gradient([](auto u, auto v) { return series<50>(u, v); }, x, x));
  CHECK(check_gradient([](auto v) { return squared_over<30>(v); }, x));
}
