// Singular values, and what is built on them: ranks, pseudo-inverses and least squares.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include <weft/linalg/systems.hpp>
#include <weft/ops/complex/arithmetic.hpp>
#include <weft/ops/complex/parts.hpp>

namespace weft {
namespace linalg {

struct svd_options {
  bool full_matrices = false;  ///< Makes `u` and `vh` square.
};

/// Singular values up to `rtol` times the largest count as zero.
struct rank_options {
  std::optional<double> rtol{};  ///< By default, the type's epsilon times the longer side.
};

template <class T, std::size_t Rank>
struct svd_result {
  tensor<T, Rank> u;
  tensor<detail::real_t<T>, Rank - 1> s;
  tensor<T, Rank> vh;
};

/// `Rank` counts the batch's axes, and `Columns` is 0 for a vector and else 1.
template <class T, std::size_t Rank, std::size_t Columns>
struct lstsq_result {
  tensor<T, Rank + 1 + Columns> solution;
  /// The sum of squared errors of each column.
  tensor<detail::real_t<T>, Rank + Columns> residuals;
  tensor<index_t, Rank> rank;
  tensor<detail::real_t<T>, Rank + 1> singular_values;
};

}  // namespace linalg

namespace detail {
inline namespace WEFT_ISA {

template <class T>
double relative_tolerance(const matrix_batch& batch, linalg::rank_options given) {
  if (given.rtol && !(*given.rtol >= 0))
    fail<std::invalid_argument>(batch.operation, {"rtol is negative or NaN"});
  return given.rtol.value_or(static_cast<double>(greater(batch.rows, batch.cols)) *
                             std::numeric_limits<real_t<T>>::epsilon());
}

/// `job` is LAPACK's: 'N' for no vectors, 'S' for some and 'A' for all.
template <class T>
void decompose_each(const matrix_batch& batch, char job, T* matrices, real_t<T>* s, T* u, T* vh) {
  const index_t m = batch.rows;
  const index_t n = batch.cols;
  const index_t k = batch.least_side();
  const index_t u_cols = job == 'A' ? m : job == 'S' ? k : 0;
  const index_t vh_rows = job == 'A' ? n : job == 'S' ? k : 0;
  const index_t reals = job == 'N' ? 7 * k : k * greater(5 * k + 7, 2 * greater(m, n) + 2 * k + 1);
  check_finite(batch, matrices);
  for_each_matrix(batch, "has singular values that did not converge", [&] {
    return [=, work = lapack::work<T>(),
            real_work = lapack::work<real_t<T>>(complex_element<T> ? reals : 0),
            integers = lapack::work<int>(8 * k)](index_t i) mutable {
      const auto call = [&](auto... more) {
        return lapack::call<T>(lapack::gesdd, job, m, n, matrices + i * m * n, m, s + i * k,
                               u + i * m * u_cols, m, vh + i * vh_rows * n, greater(vh_rows, 1),
                               work.data(), work.size(), more..., integers.data());
      };
      return lapack::with_work([&] { return complex_element<T> ? call(real_work.data()) : call(); },
                               work) == 0;
    };
  });
}

template <class A>
auto singular_values(const matrix_batch& batch, const A& a, const eval_options& options) {
  using T = library_element_t<element_t<A>>;
  auto s = unset<real_t<T>>(batch.operation, batch_of<A::rank - 2>(a.shape(), batch.least_side()));
  T unused{};
  decompose_each(batch, 'N', by_columns<T>(a, options).data(), s.data(), &unused, &unused);
  return s;
}

template <class A>
auto singular_vectors(const matrix_batch& batch, const A& a, bool is_full,
                      const eval_options& options) {
  using T = library_element_t<element_t<A>>;
  const index_t k = batch.least_side();
  const auto vectors = [&](index_t rows, index_t cols) {
    batch.check_fits(rows, cols);
    auto x = unset<T>(batch.operation, batch_of<A::rank - 2>(a.shape(), cols, rows));
    if (k == 0) x = weft::broadcast_to(weft::eye<T>(cols, rows), x.shape());
    return x;
  };
  if (k > 0) batch.check_fits(4 * k + 7, k);  // The least workspace.
  auto u = vectors(batch.rows, is_full ? batch.rows : k);
  auto vh = vectors(is_full ? batch.cols : k, batch.cols);
  auto s = unset<real_t<T>>(batch.operation, batch_of<A::rank - 2>(a.shape(), k));
  decompose_each(batch, is_full ? 'A' : 'S', by_columns<T>(a, options).data(), s.data(), u.data(),
                 vh.data());
  return linalg::svd_result<T, A::rank>{by_rows(u, options), std::move(s), by_rows(vh, options)};
}

/// Which of the singular values `s` count.
template <class S>
auto is_significant(const S& s, double rtol) {
  return s > rtol * reduce<folds::supremum, axis_bit(S::rank - 1), keepdims_t>(s);
}

/// The columns of `right` have room for the longer side of a matrix, and become the solutions.
template <class T>
void fit_each(const matrix_batch& batch, T* left, T* right, index_t columns, real_t<T> rtol,
              index_t* ranks, real_t<T>* s) {
  const index_t m = batch.rows;
  const index_t n = batch.cols;
  const index_t room = greater(m, n);
  check_finite(batch, left);
  for_each_matrix(batch, "has singular values that did not converge", [&] {
    return [=, work = lapack::work<T>(), real_work = lapack::work<real_t<T>>(),
            integers = lapack::work<int>()](index_t i) mutable {
      int rank = 0;
      const auto call = [&](auto... more) {
        return lapack::call<T>(lapack::gelsd, m, n, columns, left + i * m * n, m,
                               right + i * room * columns, room, s + i * batch.least_side(), &rtol,
                               &rank, work.data(), work.size(), more..., integers.data());
      };
      const int info =
          lapack::with_work([&] { return complex_element<T> ? call(real_work.data()) : call(); },
                            work, real_work, integers);
      ranks[i] = rank;
      return info == 0;
    };
  });
}

}  // namespace WEFT_ISA
}  // namespace detail

namespace linalg {
inline namespace WEFT_ISA {

/// `a` is `u` times the diagonal matrix of `s` times `vh`. The values `s` descend.
template <expression A>
auto svd(const A& a, svd_options form = {}, const eval_options& options = {}) {
  return detail::singular_vectors({"linalg::svd", a.shape(), options}, a, form.full_matrices,
                                  options);
}

template <expression A>
auto svdvals(const A& a, const eval_options& options = {}) {
  if constexpr (detail::carries_gradient<A>) {
    return detail::recorder<A>::custom(
        [options](const auto& m) { return linalg::svdvals(m, options); },
        [](const auto& seed, const auto& /*s*/, const auto& m) {
          const auto parts = linalg::svd(m);
          return weft::matmul(parts.u * weft::unsqueeze<-2>(seed), parts.vh);
        },
        a);
  } else {
    return detail::singular_values({"linalg::svdvals", a.shape(), options}, a, options);
  }
}

template <expression A>
auto matrix_rank(const A& a, rank_options cut = {}, const eval_options& options = {}) {
  const detail::matrix_batch batch("linalg::matrix_rank", a.shape(), options);
  const double rtol =
      detail::relative_tolerance<detail::library_element_t<detail::element_t<A>>>(batch, cut);
  const auto values = detail::singular_values(batch, detail::without_gradient(a), options);
  return weft::eval(weft::sum<-1>(detail::is_significant(values, rtol)), options);
}

/// The Moore-Penrose pseudo-inverse.
template <expression A>
auto pinv(const A& a, rank_options cut = {}, const eval_options& options = {}) {
  const detail::matrix_batch batch("linalg::pinv", a.shape(), options);
  const double rtol =
      detail::relative_tolerance<detail::library_element_t<detail::element_t<A>>>(batch, cut);
  const auto [u, s, vh] = detail::singular_vectors(batch, a, false, options);
  const auto weights = weft::unsqueeze<-1>(weft::where(detail::is_significant(s, rtol), 1 / s, 0));
  return weft::eval(
      weft::conj(weft::matmul(weft::transpose<-2, -1>(vh * weights), weft::transpose<-2, -1>(u))),
      options);
}

/// The shortest `x` that brings `matmul(a, x)` nearest to `b`. The operands are as for `solve`.
template <expression A, expression B>
auto lstsq(const A& a, const B& b, rank_options cut = {}, const eval_options& options = {}) {
  detail::linear_system<A, B> system("linalg::lstsq", a, b, options, false);
  using T = typename decltype(system)::T;
  using R = detail::real_t<T>;
  constexpr std::size_t outer = decltype(system)::rank - 2;
  const detail::matrix_batch& batch = system.batch;
  const auto shape = system.left.shape();
  const auto rtol = static_cast<R>(detail::relative_tolerance<T>(batch, cut));
  // LAPACK refuses to solve for no columns, and also a `b` that is not finite.
  const index_t columns = detail::greater(system.columns, 1);
  auto x = weft::zeros<T>(
      detail::batch_of<outer>(shape, columns, detail::greater(batch.rows, batch.cols)));
  const auto corner = [&](index_t length) {
    return weft::strided_view(x.data(), detail::batch_of<outer>(shape, system.columns, length),
                              x.strides());
  };
  detail::matrix_batch sides = batch;
  sides.cols = system.columns;
  detail::check_finite(sides, system.right.data());
  weft::eval_into(corner(batch.rows), system.right, options);

  lstsq_result<T, outer, (B::rank > 1 ? 1 : 0)> result;
  result.rank = weft::zeros<index_t>(detail::batch_of<outer>(shape));
  result.singular_values = weft::zeros<R>(detail::batch_of<outer>(shape, batch.least_side()));
  detail::fit_each(batch, tensor<T, outer + 2>(system.left).data(), x.data(), columns, rtol,
                   result.rank.data(), result.singular_values.data());
  result.solution = system.result(corner(batch.cols), options);
  const auto errors = weft::eval(
      weft::sum<-1>(
          weft::square(weft::abs(weft::matmul(corner(batch.cols), system.left) - system.right))),
      options);
  if constexpr (B::rank == 1) {
    result.residuals = weft::squeeze<-1>(errors);
  } else {
    result.residuals = errors;
  }
  return result;
}

}  // namespace WEFT_ISA
}  // namespace linalg
}  // namespace weft
