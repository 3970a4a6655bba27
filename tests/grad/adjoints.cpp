// The gradients of the operations that have loops of their own. long/ has many more cases.
#include <weft/grad.hpp>

#include "support/testing.hpp"

using namespace weft;

TEST_CASE("an index that repeats gets the sum of its gradients") {
  const variable<float, 1> x = zeros<float>(3);
  const tensor<int, 1> indices{2, 0, 2, -1};
  backward(take<0>(x, indices), tensor<float, 1>{1, 2, 3, 4});
  CHECK(same(x.grad(), {3}, {2, 0, 8}));
}

TEST_CASE("a strided convolution has gradients for its image and its weights") {
  const variable<float, 4> x = counting(1, 1, 1, 6) + 1;
  const variable<float, 4> w = reshape(tensor<float, 1>{1, 10, 100}, 1, 1, 1, 3);
  backward(conv2d(x, w, {.stride = 2}), ones<float>(1, 1, 1, 2));
  CHECK(same(x.grad(), {1, 1, 1, 6}, {1, 10, 101, 10, 100, 0}));
  CHECK(same(w.grad(), {1, 1, 1, 3}, {4, 6, 8}));
}

TEST_CASE("the first largest element of a window gets its gradient") {
  const variable<float, 4> x = reshape(tensor<float, 1>{2, 5, 5, 5}, 1, 1, 2, 2);
  backward(max_pool2d(x, {.kernel = 2}), ones<float>(1, 1, 1, 1));
  CHECK(same(x.grad(), {1, 1, 2, 2}, {0, 1, 0, 0}));
}

TEST_CASE("a query that sees no key, and a key that no query sees, get zeros") {
  const auto column = [](const tensor<float, 1>& x) { return eval(reshape(x, 1, 1, -1, 1)); };
  const variable<float, 4> q = column({1, 2});
  const variable<float, 4> k = column({0, 1, not_a_number});
  const variable<float, 4> v = column({3, 5, inf});
  const tensor<bool, 2> mask{{false, false, false}, {true, true, false}};
  backward(attention(q, k, v, mask), ones<float>(1, 1, 2, 1));
  // The second query gives 3 + 2 p, where p = sigmoid(q (k1 - k0)).
  const double p = 1 / (1 + std::exp(-2.0));
  const double slope = 2 * p * (1 - p);
  CHECK(same(q.grad(), {1, 1, 2, 1}, {0, slope}, float_tolerance));
  CHECK(same(k.grad(), {1, 1, 3, 1}, {-2 * slope, 2 * slope, 0}, float_tolerance));
  CHECK(same(v.grad(), {1, 1, 3, 1}, {1 - p, p, 0}, float_tolerance));
}

TEST_CASE("running products have gradients at and after zeros") {
  const variable<float, 2> x = tensor<float, 2>{{2, 0, 3, 4}, {2, 0, 3, 0}};
  backward(cumprod<1>(x), ones<float>(2, 4));
  CHECK(same(x.grad(), {2, 4}, {1, 32, 0, 0, 1, 8, 0, 0}));
}
