// Slopes as steps of a planned backward pass: with scalars, broadcasts, several types and results.
#include <tuple>

#include <weft/grad.hpp>

#include "support/testing.hpp"

using namespace weft;

TEST_CASE("each form of slope agrees with finite differences in a formula") {
  const tensor<double, 2> x{{0.3, -1.2, 2.6}, {-0.4, 1.7, 0.9}};
  const tensor<double, 1> y{0.8, 1.9, 0.55};
  const auto check = [&](auto f) { CHECK_NOTHROW(check_gradient(f, x, y)); };
  check([](auto a, auto b) { return gelu(a * b) + silu(a) * tanh(b) + relu(a); });
  check([](auto a, auto b) { return pow(b, a) + pow(a, 2) + pow(2, b) + lgamma(a); });
  check([](auto a, auto b) { return remainder(a, b) + remainder(a, 0.7) + remainder(5, b); });
  check([](auto a, auto b) { return clip(a, -b, b) + leaky_relu(a, b) + copysign(b, a); });
  check([](auto a, auto b) { return atan2(a, b) * hypot(a, b) - logaddexp(a, 1); });
  check([](auto a, auto b) { return stddev<0>(a) * b; });
  check([](auto a, auto b) {
    return elementwise([](auto u, auto v, auto s) { return sin(u) / v + (u > 0) * 0.1 * u * s; }, a,
                       b, 3);
  });
  check([](auto a, auto b) {
    const auto [size, angle] = eval(
        elementwise([](auto u, auto v) { return std::tuple(hypot(u, v), atan2(u, v)); }, a, b));
    return size * angle;
  });
}

TEST_CASE("activations have no NaN in their gradients far out") {
  const tensor<float, 1> x{-200, 0, 200};
  CHECK(same(grad([](auto v) { return sum(softplus(v)); }, x), {3}, {0, 0.5, 1}));
  CHECK(same(grad([](auto v) { return sum(sigmoid(v)); }, x), {3}, {0, 0.25, 0}));
  CHECK(same(grad([](auto v) { return sum(relu(v)); }, x), {3}, {0, 0, 1}));
}

TEST_CASE("what nan_to_num replaces has no gradient") {
  const tensor<float, 1> x{not_a_number, inf, 2};
  CHECK(same(grad([](auto v) { return sum(nan_to_num(v)); }, x), {3}, {0, 0, 1}));
}

TEST_CASE("the slopes of 16-bit floats are not rounded to them") {
  const tensor<bf16, 1> x = cast<bf16>(tensor<float, 1>{1, 2});
  const auto of_function = [](auto v) {
    return sum(elementwise([](auto u) { return sin(u); }, v));
  };
  CHECK(same(grad([](auto v) { return sum(sin(v)); }, x), {2}, {std::cos(1.0), std::cos(2.0)},
             float_tolerance));
  CHECK(same(grad(of_function, x), {2}, {std::cos(1.0), std::cos(2.0)}, float_tolerance));
}
