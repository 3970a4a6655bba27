// Adjoints with 16-bit floats, mixed types and empty operands. The same formula
// in double, which the other tests check, gives the expected values.
#include <weft/grad.hpp>

#include "support/testing.hpp"

using namespace weft;

namespace {

/// Compares the gradient of `f` at `x` with that at the same values in double.
template <class F, class T, std::size_t Rank>
testing::verdict agrees_with_double(F f, const tensor<T, Rank>& x, double tolerance) {
  const tensor<double, Rank> wide = cast<double>(x);
  const auto loss = [&](auto a) { return sum(f(a)); };
  return same(grad(loss, x), values_of(grad(loss, wide)), tolerance);
}

}  // namespace

TEST_CASE("network operators take 16-bit variables beside other types") {
  const tensor<f16, 4> x = cast<f16>(normal<float>(1, 1, 2, 4, 4));
  const tensor<float, 4> plain = normal<float>(2, 1, 2, 4, 4);
  const tensor<double, 4> filters = normal<double>(3, 3, 2, 2, 2);
  const tensor<std::uint8_t, 4> pixels = counting<std::uint8_t>(2, 2, 5, 5);
  CHECK(agrees_with_double([&](auto a) { return conv2d(a, filters); }, x, 1e-5));
  CHECK(agrees_with_double([&](auto w) { return conv2d(pixels, w); }, x, 1e-5));
  CHECK(agrees_with_double([](auto a) { return max_pool2d(a, {.kernel = 2}); }, x, 0));
  CHECK(
      agrees_with_double([&](auto k) { return attention(plain, k, plain, plain > -1); }, x, 1e-5));
  CHECK(
      agrees_with_double([&](auto mask) { return attention(plain, plain, plain, mask); }, x, 1e-5));
}

TEST_CASE("interp takes numbers and integer points beside a variable") {
  const tensor<float, 1> values{2, -1, 5};
  const tensor<int, 1> points{0, 1, 3};
  CHECK(same(grad([&](auto fp) { return interp(1.5, points, fp); }, values), {3}, {0, 0.75, 0.25}));
  // Each end belongs to its piece.
  CHECK(
      same(grad([&](auto x) { return sum(interp(x, points, values)); }, tensor<float, 1>{0, 1, 3}),
           {3}, {-3, 3, 3}));
}

TEST_CASE("operands that meet nothing get zeros") {
  const auto is_zero = [](auto f, const auto& x) {
    return same(grad([&](auto a) { return sum(f(a)); }, x), values_of(zeros_like(x)));
  };
  const tensor<double, 4> some = ones<double>(1, 2, 3, 3);
  const tensor<double, 4> no_keys = ones<double>(1, 2, 0, 3);
  const tensor<double, 4> no_images = ones<double>(0, 2, 3, 3);
  const tensor<double, 2> no_columns = ones<double>(3, 0);
  CHECK(is_zero([&](auto q) { return attention(q, no_keys, no_keys); }, some));
  CHECK(is_zero([&](auto k) { return attention(no_keys, k, k); }, some));
  CHECK(is_zero([](auto a) { return avg_pool2d(a, {.kernel = 2}); }, no_images));
  CHECK(is_zero([](auto a) { return cumsum<1>(cumprod<1>(sort(a))); }, no_columns));
  CHECK(is_zero([](auto a) { return median<1>(a); }, no_columns));
}
