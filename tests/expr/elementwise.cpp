// Operators and functions on tensors. Their accuracy is the subject of tests/ops and tests/simd.
#include <cmath>

#include "support/testing.hpp"

using namespace weft;

TEST_CASE("elementwise: operands broadcast, with scalars on either side") {
  const auto x = counting(2, 1);
  const auto y = counting(3);
  CHECK(same(10 * x + y, {2, 3}, {0, 1, 2, 10, 11, 12}));
  CHECK(same(10 * x + counting(1), {2, 1}, {0, 10}));
  CHECK(same(10 * x + counting(0), {2, 0}, {}));
  CHECK((10 * counting(1, 1) + ones<float>(1)).item() == 1);
  CHECK(same(clip(1 - y, -0.5, x), {2, 3}, {0, 0, -0.5, 1, 0, -0.5}));
}

TEST_CASE("elementwise: comparisons and logic") {
  const tensor<int, 1> x{-2, 0, 1, 3, 4};
  CHECK(same(((x >= 0) & (x != 3)) ^ !(x < 4), {5}, {0, 1, 1, 0, 0}));
  CHECK(same(where((x <= -2) | (x == 3), ~x, x & 1), {5}, {1, 0, 1, -4, 0}));
}

TEST_CASE("elementwise: each function is reached by its name") {
  const auto x = sample(1, 19);
  const auto all_functions = sign(x) + reciprocal(x + 3) + expm1(x) + log1p(x + 2) + cos(x) +
                             tan(x / 2) + erf(x) + floor(x) + ceil(x) + trunc(x) + softplus(x) +
                             leaky_relu(x, 0.25) + atan2(x, 2);
  const reference::array expected = map(values_of(x), [](double v) {
    return std::copysign(1, v) + 1 / (v + 3) + std::expm1(v) + std::log1p(v + 2) + std::cos(v) +
           std::tan(v / 2) + std::erf(v) + std::floor(v) + std::ceil(v) + std::trunc(v) +
           std::log1p(std::exp(v)) + (v < 0 ? v / 4 : v) + std::atan2(v, 2);
  });
  CHECK(same(all_functions, expected, float_tolerance));
}

TEST_CASE("elementwise: special values") {
  CHECK(same(1 / -zeros<float>(1), {1}, {-inf}));
  for (index_t n = 1; n <= 70; ++n) {
    CHECK(same(relu(full<float>(not_a_number, n)), reference::broadcast(not_a_number, {n})));
  }
  const tensor<float, 1> bases{0, 0, 7, 1, -2};
  CHECK(same(pow(bases, tensor<float, 1>{-1, 0, 2, not_a_number, 3}), {5}, {inf, 1, 49, 1, -8}));
  CHECK(same(exp(tensor<float, 1>{88.5F}), {1}, {std::exp(88.5)}, 5e-7));
  const tensor<float, 1> activated = gelu(tensor<float, 1>{-13.24F, 40, inf});
  CHECK(same(activated, {3}, {0, 40, inf}, 1e-30));
  CHECK(std::signbit(activated(0)));
}

TEST_CASE("elementwise: the user's own functions") {
  const auto x = counting(2, 3);
  const auto blend = [](auto a, auto b, auto t) { return where(a > 2, a + t * (b - a), 0); };
  CHECK(same(elementwise(blend, x, counting<int>(3), 0.5), {2, 3}, {0, 0, 0, 1.5, 2.5, 3.5}));
  const auto digits = [](float v, int base) { return static_cast<int>(v) % base; };
  const auto last = elementwise_scalar(digits, x, tensor<int, 1>{2, 3, 4});
  STATIC_REQUIRE(has_type<decltype(last), int>);
  CHECK(same(last, {2, 3}, {0, 1, 2, 1, 1, 1}));
}

TEST_CASE("allclose and array_equal") {
  using vector = tensor<float, 1>;
  const vector x{1, 1000, inf};
  CHECK(allclose(x, vector{1, 1000.005F, inf}));
  CHECK(!allclose(x, vector{1.005F, 1000, inf}));
  CHECK(allclose(x, vector{1.005F, 1000, inf}, 0, 0.01));
  CHECK(!allclose(x, vector{1, 1000, -inf}));
  CHECK(!allclose(vector{not_a_number}, vector{not_a_number}));
  CHECK(allclose(vector{2, 2}, vector{2}));
  CHECK_THAT(SHAPE_ERROR(allclose(x, vector{1, 2})), StartsWith("weft::allclose"));
  CHECK(array_equal(x, x));
  CHECK(array_equal(vector(), vector()));
  CHECK(!array_equal(x, vector{1, 1001, inf}));
  CHECK(!array_equal(vector{2, 2}, vector{2}));
  CHECK(!array_equal(vector{2}, tensor<float, 2>{{2}}));
}
