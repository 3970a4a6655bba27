// Gradients of elementwise operations and of users' functions, through the public interface.
// slopes.cpp has every operation, and long/slopes_of_functions.cpp all that a function may do.
#include <tuple>

#include <weft/grad.hpp>

#include "support/testing.hpp"

using namespace weft;

namespace {

/// Sends back the gradient of the sum of a vector, with no statement for that sum.
template <class E>
void backward_from_each(const E& formula) {
  const tensor<float, 1> seed = ones<float>(formula.extent(0));
  backward(formula, seed);
}

}  // namespace

TEST_CASE("a branch that is not taken adds nothing to a gradient") {
  const auto choice = [](auto v) { return where(v > 0, sqrt(v), 3 * v); };
  const variable<float, 1> x{-9, 0, 4};
  backward_from_each(choice(x));
  CHECK(same(x.grad(), {3}, {3, 3, 0.25}));
  x.zero_grad();
  backward_from_each(elementwise(choice, x));
  CHECK(same(x.grad(), {3}, {3, 3, 0.25}));
}

TEST_CASE("equal operands of maximum share the gradient") {
  const variable<float, 1> a{1, 2, 3};
  const variable<float, 1> b{3, 2, 1};
  backward_from_each(maximum(a, b));
  CHECK(same(a.grad(), {3}, {0, 0.5, 1}));
  CHECK(same(b.grad(), {3}, {1, 0.5, 0}));
}

TEST_CASE("the gradient of pow at zero, and of clip at its bounds") {
  const variable<float, 1> base{0, 0, 0, -3};
  backward_from_each(pow(base, tensor<float, 1>{0, 1, 2, 2}));
  CHECK(same(base.grad(), {4}, {0, 1, 0, -6}));
  const variable<float, 1> x{-2, -1, 0, 2, 3};
  backward_from_each(clip(x, -1, 2));
  CHECK(same(x.grad(), {5}, {0, 1, 1, 1, 0}));
}

TEST_CASE("the standard deviation of equal values has the gradient 0") {
  const variable<float, 2> x{{4, 4}, {1, 5}};
  backward_from_each(stddev<1>(x));
  CHECK(same(x.grad(), {2, 2}, {0, 0, -0.5, 0.5}));
}

TEST_CASE("a function with captures and a loop has a gradient for each argument") {
  int count = 3;
  float start = 2;
  const auto horner = [&count, start](auto v, auto c) {
    decltype(v) total = start;
    for (int k = 0; k < count; ++k) total = total * v + c;
    return total;
  };
  const variable<float, 1> x{1, -2};
  const variable<float, 1> y{5, 7};
  backward_from_each(elementwise(horner, x, y));
  // It is 2 x^3 + y (x^2 + x + 1).
  CHECK(same(x.grad(), {2}, {21, 3}));
  CHECK(same(y.grad(), {2}, {3, 3}));
}
