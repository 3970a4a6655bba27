// The rules for folds, products, views and broadcasting, where random programs would not go.
#include "grad/support.hpp"

using namespace weft;
using testing::holds;

TEST_CASE("rules: the largest elements share the gradient") {
  const auto largest = [](auto x) { return max(x); };
  CHECK(holds(grad(largest, tensor<float, 1>{5, 2, 5, 5}), {1. / 3, 0, 1. / 3, 1. / 3}));
  CHECK(holds(grad(largest, tensor<float, 1>{5, not_a_number}), {0, 1}));
}

TEST_CASE("rules: a product's gradient is that of the other elements, even with zeros") {
  CHECK(holds(grad([](auto x) { return sum(prod<1>(x)); },
                   tensor<float, 2>{{5, 0, 7}, {0, 3, 0}, {2, 3, 4}}),
              {0, 35, 0, 0, 0, 0, 12, 8, 6}));
}

TEST_CASE("rules: logsumexp gives nothing to minus infinity") {
  CHECK(
      holds(grad([](auto x) { return logsumexp(x); }, tensor<float, 1>{-inf, 0, 0}), {0, .5, .5}));
}

TEST_CASE("rules: sizes of 1 that are broadcast at run time are summed back") {
  const auto product = [](auto a, auto b) { return sum(a * b); };
  const tensor<float, 2> row = {{3, 4, 5}};
  const auto [da, db] = grad(product, tensor<float, 2>{{1}, {2}}, row);
  CHECK(holds(da, {12, 12}));
  CHECK(holds(db, {3, 3, 3}));
  const auto [none_at_all, zero] = grad(product, zeros<float>(0, 3), row);
  CHECK(none_at_all.size() == 0);
  CHECK(holds(zero, {0, 0, 0}));
}

TEST_CASE("rules: a named value may be broadcast to several sizes") {
  const tensor<float, 1> three = {1, 2, 3};
  const auto [dx, dy] = grad(
      [&](auto x, auto y) {
        return let(2 * x, [&](auto t) { return sum(t * three) + sum(t * y) + sum(t); });
      },
      tensor<float, 1>{1}, tensor<float, 1>{10, 20});
  CHECK(holds(dx, {74}));
  CHECK(holds(dy, {2, 2}));
}

TEST_CASE("rules: what a slice leaves out gets 0, even where its slope is not finite") {
  const auto tail = [](auto x) { return sum(slice(sqrt(x), range(1, none))); };
  CHECK(holds(grad(tail, tensor<float, 1>{-1, 4}), {0, 0.25}));
}

TEST_CASE("rules: a plain operand of a product keeps its recorded values") {
  tensor<float, 2> a = {{1, 2}};
  const variable<float, 2> w = ones<float>(2, 1);
  const variable<float, 2> y = matmul(a, w);
  a += 10;
  backward(y);
  CHECK(holds(w.grad(), {1, 2}));
}

TEST_CASE("rules: the mean of an empty batch adds nothing") {
  const auto batch = zeros<float>(0, 2);
  CHECK(holds(grad([&](auto w) { return mean(square(batch - w)); }, ones<float>(2)), {0, 0}));
}

TEST_CASE("rules: a divisor's gradient is finite even if the dividend's overflows") {
  const auto scaled = [](auto a, auto b) { return sum(65536 * (a / b)); };
  CHECK(holds(std::get<1>(grad(scaled, tensor<float, 1>{0}, tensor<float, 1>{1e-35F})), {0}));
}
