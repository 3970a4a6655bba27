// The gradients of linear algebra, worked by hand. long/ has many more cases.
#include <weft/grad.hpp>
#include <weft/linalg.hpp>

#include "support/testing.hpp"

using namespace weft;

TEST_CASE("a solution has gradients for both sides") {
  const variable<double, 2> a = tensor<double, 2>{{2, 1}, {0, 4}};
  const variable<double, 1> b = tensor<double, 1>{4, 8};
  // x0 = (b0 - a01 x1) / a00 is 1, and x1 = (b1 - a10 x0) / a11 is 2.
  backward(linalg::solve(a, b), tensor<double, 1>{1, 0});
  CHECK(same(b.grad(), {2}, {0.5, -0.125}, 1e-14));
  CHECK(same(a.grad(), {2, 2}, {-0.5, -1, 0.125, 0.25}, 1e-14));
}

TEST_CASE("the gradient of a Cholesky factor is symmetric") {
  const variable<double, 2> a = tensor<double, 2>{{4, 2}, {2, 10}};
  // l10 = a10 / sqrt(a00)
  backward(linalg::cholesky(a), tensor<double, 2>{{0, 0}, {1, 0}});
  CHECK(same(a.grad(), {2, 2}, {-0.125, 0.25, 0.25, 0}, 1e-14));
}
