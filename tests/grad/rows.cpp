// Folds that a kernel computes for its own rows, and also keeps, in each way of tiling them.
#include <cmath>

#include "grad/support.hpp"
#include "support/blocks.hpp"

using namespace weft;

namespace {

using cube = tensor_view<double, 3>;
constexpr double tolerance = 1e-12;

/// Calls `visit(i, j, k, row)` for each element, with the number of its line along `Axis`.
template <int Axis, class Visit>
void for_each_element(const shape<3>& n, Visit visit) {
  for (index_t i = 0; i < n[0]; ++i) {
    for (index_t j = 0; j < n[1]; ++j) {
      for (index_t k = 0; k < n[2]; ++k) visit(i, j, k, Axis == 2 ? i * n[1] + j : i * n[2] + k);
    }
  }
}

template <int Axis>
testing::verdict check_norm(const cube& x, const cube& scale, const cube& seed, int threads) {
  auto squares = ones<double>(x.size());
  auto along = zeros<double>(x.size());
  for_each_element<Axis>(x.shape(), [&](index_t i, index_t j, index_t k, index_t row) {
    squares(row) += std::pow(x(i, j, k) * scale(i, j, k), 2);
    along(row) += x(i, j, k) * seed(i, j, k);
  });
  auto values = empty<double>(x.shape());
  auto slopes = empty<double>(x.shape());
  for_each_element<Axis>(x.shape(), [&](index_t i, index_t j, index_t k, index_t row) {
    const double pull = x(i, j, k) * std::pow(scale(i, j, k), 2) * along(row) / squares(row);
    values(i, j, k) = x(i, j, k) / std::sqrt(squares(row));
    slopes(i, j, k) = (seed(i, j, k) - pull) / std::sqrt(squares(row));
  });

  const variable<double, 3> v = x;
  const auto y = eval(v * rsqrt(1 + sum<Axis>(square(v * scale), keepdims)),
                      {.threads = &testing::pool_of(threads)});
  backward(y, seed);
  const testing::verdict found = same(y.value(), values_of(values), tolerance);
  return found ? same(v.grad(), values_of(slopes), tolerance) : found;
}

}  // namespace

TEST_CASE("rows: a norm gives its values, and saves its sums") {
  for_each_block([](const shape<3>& n, layout a, layout b) {
    const cube x = sample<double>(1, n);
    const cube scale = sample<double>(2, n, a);
    const cube seed = sample<double>(3, n, b);
    const testing::verdict found = check_norm<2>(x, scale, seed, n[0] % 2 == 0 ? 1 : 3);
    return found ? check_norm<1>(x, scale, seed, n[1] % 2 == 0 ? 1 : 3) : found;
  });
}

TEST_CASE("rows: a loss is finished from the sums that its gradients need") {
  for_each_block([](const shape<3>& n, layout a, layout /*b*/) {
    const cube x = sample<double>(1, n);
    const cube y = sample<double>(2, n);
    const cube scale = sample<double>(3, n, a);
    auto products = zeros<double>(n[0] * n[1]);
    for_each_element<2>(n, [&](index_t i, index_t j, index_t k, index_t row) {
      products(row) += x(i, j, k) * y(i, j, k) * scale(i, j, k);
    });
    auto of_x = empty<double>(n);
    auto of_y = empty<double>(n);
    for_each_element<2>(n, [&](index_t i, index_t j, index_t k, index_t row) {
      of_x(i, j, k) = 2 * products(row) * y(i, j, k) * scale(i, j, k);
      of_y(i, j, k) = 2 * products(row) * x(i, j, k) * scale(i, j, k);
    });
    double total = 0;
    for (const double product : products) total += product * product;

    const auto [loss, dx, dy] =
        value_and_grad([&](auto u, auto v) { return sum(square(sum<2>(u * v * scale))); }, x, y);
    CHECK(std::fabs(loss - total) <= tolerance * total);
    const testing::verdict found = same(dx, values_of(of_x), tolerance);
    return found ? same(dy, values_of(of_y), tolerance) : found;
  });
}

TEST_CASE("rows: the sums of empty rows are kept, though nothing is computed from them") {
  const variable<double, 2> x = ones<double>(200, 0);
  const auto [total, product] = eval(let(sum<1>(x, keepdims) + 3, [&](auto t) {
    return std::tuple{t, matmul(x / t, ones<double>(0, 4))};
  }));
  CHECK(same(total.value(), reference::broadcast(3, {200, 1})));
  CHECK(same(product.value(), reference::broadcast(0, {200, 4})));
}
