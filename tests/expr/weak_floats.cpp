// Values made only of scalars, integers and `bool` are `float`, until they meet a `double`. The
// differential test tries them under every kind of node.
#include <cmath>
#include <numbers>

#include "support/testing.hpp"

using namespace weft;

TEST_CASE("weak floats: beside a double operand or destination, all of one is double") {
  const tensor<double, 1> x{3, -3};
  const tensor<int, 1> whole{1, 7};
  CHECK(same(x * where(x > 0, 0.1, 0.2), {2}, {3 * 0.1, -3 * 0.2}));
  CHECK(same(cast<double>(whole / 3), {2}, {1.0 / 3, 7.0 / 3}));
  CHECK(same(concat<0>(x, whole * 0.1), {4}, {3, -3, 0.1, 7 * 0.1}));
  CHECK(same(matmul(x, whole * 0.1), {}, {-1.8}, 1e-15));

  tensor<double, 1> y = where(x > 0, 1e300, 0.0);
  CHECK(same(y, {2}, {1e300, 0}));
  y = softmax(whole);
  CHECK(same(y, {2}, {1 / (1 + std::exp(6.0)), 1 / (1 + std::exp(-6.0))}, 1e-15));
  y = 0;
  y += mean(whole > 1) / 5;
  CHECK(same(y, {2}, {0.1, 0.1}));

  y = sin(2 * std::numbers::pi * arange<index_t>(1000) / 1000);
  CHECK(same(y,
             map(values_of(arange<double>(1000)),
                 [](double i) { return std::sin(std::numbers::pi * i / 500); }),
             1e-15));
}

TEST_CASE("weak floats: a mask or an integer that depends on one widens with it") {
  const tensor<int, 1> whole{16777217};
  const tensor<double, 1> y = where(whole * 1.0 > 16777216.5, 0.1, 0.2);
  CHECK(y(0) == 0.1);
  CHECK((whole == whole * 1.0).item());
}

TEST_CASE("weak floats: alone, beside a float or after a cast they are float") {
  const tensor<int, 1> whole{1};
  const tensor<float, 1> one{1};
  STATIC_REQUIRE(has_type<decltype(whole * 0.1), float> && has_type<decltype(mean(whole)), float>);
  CHECK((whole * 0.1).item() == 0.1F);
  CHECK(tensor<double, 1>(one * (whole * 0.1))(0) == 0.1F);
  CHECK(tensor<double, 1>(cast<float>(whole) * 0.1)(0) == 0.1F);
  CHECK(allclose(one * 0.1, whole * 0.1, 0, 0));
  CHECK(allclose(cast<double>(one) * 0.1, whole * 0.1, 0, 0));
}

TEST_CASE("weak floats: inside and around the user's functions") {
  const tensor<double, 1> x{3};
  const tensor<int, 1> whole{7};
  const auto times = [](auto a, auto b) { return a * b; };
  const auto rate = [](auto v) { return where(v > 0, 0.1, 0.2); };
  CHECK(elementwise(times, x, whole * 0.1).item() == 3 * (7 * 0.1));
  CHECK(tensor<double, 1>(elementwise(times, whole, 0.1))(0) == 7 * 0.1);
  STATIC_REQUIRE(has_type<decltype(elementwise(rate, x)), float>);
  CHECK((x * elementwise(rate, x)).item() == 3 * 0.1);
  const auto narrowing = [](auto v) { return cast<float>(v * 0.1); };
  CHECK(tensor<double, 1>(elementwise(narrowing, whole))(0) == static_cast<float>(7 * 0.1));
  CHECK(elementwise_scalar([](double v) { return v; }, whole * 0.1).item() == 7 * 0.1);
}

TEST_CASE("weak floats: explain gives the type of each step that is not its result's") {
  const tensor<double, 1> x{3, -3};
  const tensor<float, 1> f{1, 2};
  CHECK_THAT(explain(x * where(x > 0, 0.1, 0.2)),
             ContainsSubstring("double[2] = x0 * where((x0 > 0):bool, 0.1, 0.2)\n"));
  CHECK_THAT(explain(x * (f + 0.1)), ContainsSubstring("= x0 * (x1 + 0.1):float\n"));
  CHECK_THAT(explain(x, where(x > 0, 0.1, 0.2)), ContainsSubstring("result: double[2]"));
}
