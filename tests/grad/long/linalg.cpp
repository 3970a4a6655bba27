// The gradients of linear algebra, against finite differences.
#include <weft/grad.hpp>
#include <weft/linalg.hpp>

#include "support/testing.hpp"

using namespace weft;

namespace {

/// Matrices that are far from singular.
template <class... Batch>
tensor<double, sizeof...(Batch) + 2> regular(index_t n, Batch... batch) {
  return 0.5 * normal<double>(1, batch..., n, n) + 3 * eye<double>(n);
}

template <class... Sizes>
tensor<double, sizeof...(Sizes)> sides(Sizes... sizes) {
  return normal<double>(2, sizes...);
}

}  // namespace

TEST_CASE("solve has gradients for vectors, matrices and batches that broadcast") {
  const auto f = [](auto a, auto b) { return linalg::solve(a, b); };
  CHECK_NOTHROW(check_gradient(f, regular(5), sides(5)));
  CHECK_NOTHROW(check_gradient(f, regular(3, 2), sides(3)));
  CHECK_NOTHROW(check_gradient(f, regular(5), sides(3, 5, 2)));
  CHECK_NOTHROW(check_gradient(f, regular(3, 2, 1), sides(4, 3, 2)));
  CHECK_NOTHROW(check_gradient(f, regular(3, 1, 1), sides(4, 3, 2)));
  CHECK_NOTHROW(check_gradient(f, regular(3, 2, 4), sides(1, 3, 2)));
  const tensor<int, 2> whole{{2, 1}, {0, 3}};
  CHECK_NOTHROW(check_gradient([&](auto b) { return linalg::solve(whole, 2 * b); }, sides(2)));
  CHECK_NOTHROW(check_gradient([&](auto a) { return linalg::solve(a, whole); }, regular(2)));
}

TEST_CASE("solve_triangular gives no gradient to what it does not read") {
  for (const bool lower : {false, true}) {
    for (const bool unit : {false, true}) {
      const auto f = [=](auto a, auto b) { return linalg::solve_triangular(a, b, {lower, unit}); };
      CHECK_NOTHROW(check_gradient(f, regular(4, 2), sides(4, 3)));
    }
  }
}

TEST_CASE("inverses and powers have gradients") {
  CHECK_NOTHROW(check_gradient([](auto a) { return linalg::inv(a); }, regular(5, 2)));
  for (const index_t n : {-2, 0, 1, 5})
    CHECK_NOTHROW(
        check_gradient([n](auto a) { return linalg::matrix_power(a, n); }, regular(3, 2)));
}

TEST_CASE("cholesky has the gradient for symmetric matrices") {
  for (const bool upper : {false, true}) {
    const auto f = [upper](auto a) { return linalg::cholesky(a + transpose<1, 2>(a), {upper}); };
    CHECK_NOTHROW(check_gradient(f, regular(3, 2)));
    CHECK_NOTHROW(check_gradient(f, regular(5, 1)));
  }
}

TEST_CASE("determinants have gradients, also where they are zero") {
  const auto determinant = [](auto a) { return linalg::det(a); };
  const auto logarithm = [](auto a) { return linalg::slogdet(-a).logabsdet; };
  CHECK_NOTHROW(check_gradient(determinant, regular(5)));
  CHECK_NOTHROW(check_gradient(logarithm, regular(5, 2)));
  const tensor<double, 3> mixed{{{1, 2, 3}, {2, 4, 6}, {1, 0, 5}},
                                {{1, 2, 3}, {0, 4, 6}, {1, 0, 5}},
                                {{0, 1, 0}, {1, 0, 0}, {0, 0, 0}},
                                {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}}};
  CHECK_NOTHROW(check_gradient(determinant, mixed));

  const variable<double, 3> a = mixed;
  const auto [sign, logabsdet] = linalg::slogdet(-a);
  CHECK(same(sign, {4}, {0, -1, 0, 0}));
  CHECK(same(linalg::matrix_rank(a), {4}, {2, 3, 2, 1}));
  CHECK_THROWS_WITH(backward(logabsdet, ones<double>(4)),
                    "weft::linalg::slogdet, backward: the matrix at batch index [0] is singular");
}

TEST_CASE("norms have gradients, which are zero for a zero vector") {
  const auto x = sides(2, 4, 3);
  CHECK_NOTHROW(check_gradient([](auto a) { return linalg::vector_norm<1>(a); }, x));
  CHECK_NOTHROW(check_gradient([](auto a) { return linalg::matrix_norm(a, keepdims); }, x));
  for (const double ord : {0.0, 0.5, 1.0, 2.0, 3.0, -1.0, double{inf}, double{-inf}})
    CHECK_NOTHROW(check_gradient([ord](auto a) { return linalg::vector_norm<1>(a, {ord}); }, x));
  for (const linalg::matrix_norm_options& form :
       {linalg::matrix_norm_options{}, {.nuclear = true}, {1}, {-1}, {2}, {-2}, {inf}, {-inf}})
    CHECK_NOTHROW(check_gradient([&](auto a) { return linalg::matrix_norm(a, form); }, x));

  const variable<float, 2> rows = tensor<float, 2>{{0, 0}, {3e30F, -4e30F}, {3e-30F, 4e-30F}};
  backward(linalg::vector_norm<1>(rows), ones<float>(3));
  CHECK(same(rows.grad(), {3, 2}, {0, 0, 0.6, -0.8, 0.6, 0.8}, float_tolerance));
}

TEST_CASE("16-bit variables get the gradients that double ones do") {
  const tensor<double, 2> wide{{4, 1}, {1, 3}};
  const tensor<bf16, 2> narrow = cast<bf16>(wide);
  const auto agree = [&](auto f) {
    const auto loss = [&](auto a) { return sum(f(a)); };
    return same(grad(loss, narrow), values_of(grad(loss, wide)), 1e-5);
  };
  CHECK(agree([](auto a) { return linalg::solve(a, sides(2)); }));
  CHECK(agree([](auto a) { return linalg::cholesky(a) + linalg::det(a); }));
  CHECK(agree([](auto a) { return linalg::matrix_power(a, 3); }));
  CHECK(agree([](auto a) { return linalg::vector_norm(a, {3}); }));
}

TEST_CASE("empty systems give zeros, or empty gradients") {
  const auto solved = [](auto a) { return sum(linalg::solve(a, sides(2, 0))); };
  const auto determinants = [](auto a) { return sum(linalg::det(a)); };
  CHECK(same(grad(solved, regular(2)), {2, 2}, {0, 0, 0, 0}));
  CHECK(same(grad(determinants, regular(3, 0)), {0, 3, 3}, {}));
  CHECK(same(grad(determinants, regular(0, 2)), {2, 0, 0}, {}));
}
