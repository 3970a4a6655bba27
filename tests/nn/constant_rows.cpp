// Variances and norms of rows whose spread is tiny beside their mean.
#include <cmath>

#include "support/testing.hpp"

using namespace weft;

namespace {

template <class X>
auto plain_layer_norm(const X& x) {
  return layer_norm(x, fixed<float>(1), fixed<float>(0), 1e-5);
}

reference::array plain_layer_norm(const reference::array& x) {
  return (x - mean<-1>(x, reference::keepdims)) / sqrt(var<-1>(x, reference::keepdims) + 1e-5);
}

}  // namespace

TEMPLATE_TEST_CASE("constant rows: the variance and the layer norm are 0", "", float, double) {
  using T = TestType;
  for (const T value : {T(101325.3), T(-0.1), T(1e-30), std::numeric_limits<T>::max()}) {
    for (const index_t cols : {1, 3, 17, 768, 100003}) {
      CAPTURE(value, cols);
      const tensor<T, 2> x = full<T>(value, 3, cols);
      CHECK(same(plain_layer_norm(x), values_of(zeros_like(x))));
      CHECK(same(var<1>(x), {3}, {0, 0, 0}));
      CHECK(var(x).item() == 0);
    }
  }
}

TEST_CASE("constant rows: a spread of a few units in the last place is measured, in any layout") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const tensor_view<float, 2> x = sample(1, sizes, a);
    x += 101325.3F * 8;
    auto found = agrees_into(
        b, 1e-5, [](const auto& v) { return plain_layer_norm(v); }, x);
    if (found)
      found = agrees_into(
          b, 1e-5, [](const auto& v) { return var<0>(v); }, x);
    return found;
  });
}

TEST_CASE("constant rows: an outlier costs the other elements no accuracy, wherever it is") {
  for (const index_t at : {0, 1, 2}) {
    tensor<float, 2> x = sample(2, 1, 65536);
    x(0, at) = 1e5;
    CHECK(agrees(
        float_tolerance, [](const auto& v) { return plain_layer_norm(v); }, x));
  }
}

TEST_CASE("constant rows: NaN, infinity and no elements give NaN") {
  const tensor<float, 2> x{{not_a_number, 1, 2}, {inf, inf, inf}, {1, 2, -inf}};
  CHECK(same(var<1>(x), {3}, {not_a_number, not_a_number, not_a_number}));
  CHECK(same(var<1>(zeros<float>(1, 0)), {1}, {not_a_number}));
}

TEST_CASE("constant rows: costly maths in the operand is whole in every pass") {
  const tensor<float, 2> x = sample(3, 5, 100);
  CHECK(agrees(
      1e-5, [](const auto& v) { return plain_layer_norm(exp(v)); }, x));
}
