// The Cholesky and QR factorisations.
#pragma once

#include <algorithm>
#include <cmath>

#include <weft/linalg/batch.hpp>
#include <weft/linalg/closed_forms.hpp>
#include <weft/linalg/systems.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// `l^-T s l^-1`, where `s` is symmetric, and its lower triangle is half that of `l^T seed`.
template <class T, std::size_t Rank>
tensor<T, Rank> cholesky_gradient(const tensor_view<const T, Rank>& l,
                                  const tensor_view<const T, Rank>& seed) {
  const auto upper = weft::transpose<-2, -1>(l);
  const tensor<T, Rank> product = weft::matmul(upper, weft::tril(seed));
  const tensor<T, Rank> halfway = linalg::solve_triangular(
      upper, (weft::tril(product) + weft::triu(weft::transpose<-2, -1>(product), 1)) * 0.5);
  return linalg::solve_triangular(upper, weft::transpose<-2, -1>(halfway));
}

}  // namespace WEFT_ISA
}  // namespace weft::detail

namespace weft::linalg {

struct cholesky_options {
  bool upper = false;  ///< Reads the upper triangle, and gives `u` with `a = conj(u^T) u`.
};

struct qr_options {
  bool complete = false;  ///< Makes `q` square.
};

template <class T, std::size_t Rank>
struct qr_result {
  tensor<T, Rank> q, r;
};

inline namespace WEFT_ISA {

/// The lower triangular `l` with `a = l conj(l^T)`. Only the lower triangle of `a` is read.
/// The gradient is that for a symmetric `a`, and is symmetric itself, as in PyTorch.
template <expression A>
auto cholesky(const A& a, cholesky_options form = {}, const eval_options& options = {}) {
  using T = detail::library_element_t<detail::element_t<A>>;
  if constexpr (detail::carries_gradient<A>) {
    return detail::recorder<A>::custom(
        [form, options](const auto& m) { return linalg::cholesky(m, form, options); },
        [form](const auto& seed, const auto& factor, const auto& /*m*/) {
          if (!form.upper) return detail::cholesky_gradient<T, A::rank>(factor, seed);
          return detail::cholesky_gradient<T, A::rank>(weft::transpose<-2, -1>(factor),
                                                       weft::transpose<-2, -1>(seed));
        },
        a);
  } else {
    const detail::matrix_batch batch("linalg::cholesky", a.shape(), options);
    const index_t n = batch.square().rows;
    // To LAPACK these rows are the transpose, so it is told of the other triangle.
    auto result = detail::copied_as<T>(a, options);
    detail::for_each_matrix(batch, "is not positive definite", [&] {
      return [&](index_t i) {
        T* const matrix = result.data() + i * n * n;
        if constexpr (!detail::complex_element<T>) {
          const index_t down = form.upper ? 1 : n;
          const index_t across = form.upper ? n : 1;
          if (n == 2) return detail::small_cholesky<2>(matrix, down, across);
          if (n == 3) return detail::small_cholesky<3>(matrix, down, across);
          if (n == 4) return detail::small_cholesky<4>(matrix, down, across);
        }
        bool is_positive = detail::lapack::call<T>(detail::lapack::potrf, form.upper ? 'L' : 'U', n,
                                                   matrix, n) == 0;
        for (index_t k = 0; k < n; ++k) {
          T* const row = matrix + k * n;
          // OpenBLAS lets NaN pass.
          is_positive &= std::real(row[k]) > 0;
          std::fill(form.upper ? row : row + k + 1, form.upper ? row + k : row + n, T{});
        }
        return is_positive;
      };
    });
    return result;
  }
}

/// Orthonormal columns `q` and an upper triangular `r`, whose product is `a`.
template <expression A>
auto qr(const A& a, qr_options form = {}, const eval_options& options = {}) {
  namespace lapack = detail::lapack;
  using T = detail::library_element_t<detail::element_t<A>>;
  constexpr std::size_t outer = A::rank - 2;
  const detail::matrix_batch batch("linalg::qr", a.shape(), options);
  const index_t m = batch.rows;
  const index_t n = batch.cols;
  const index_t reflectors = batch.least_side();
  const index_t k = form.complete ? m : reflectors;
  batch.check_fits(m, k);
  auto factors = detail::by_columns<T>(a, options);
  // Where `q` has the shape of `a`, it takes its place.
  auto other =
      detail::unset<T>(batch.operation, detail::batch_of<outer>(a.shape(), k == n ? 0 : k, m));
  auto& q = k == n ? factors : other;
  if (n == 0) q = weft::broadcast_to(weft::eye<T>(k, m), q.shape());
  auto r = weft::zeros<T>(detail::batch_of<outer>(a.shape(), n, k));
  detail::for_each_matrix(batch, "was refused by LAPACK", [&] {
    return [&, scales = lapack::work<T>(reflectors), first = lapack::work<T>(),
            second = lapack::work<T>()](index_t i) mutable {
      T* const matrix = factors.data() + i * m * n;
      T* const basis = q.data() + i * m * k;
      const auto reflect = [&] {
        return lapack::call<T>(lapack::geqrf, m, n, matrix, m, scales.data(), first.data(),
                               first.size());
      };
      const auto expand = [&] {
        return lapack::call<T>(lapack::orgqr, m, k, reflectors, basis, m, scales.data(),
                               second.data(), second.size());
      };
      if (lapack::with_work(reflect, first) != 0) return false;
      for (index_t col = 0; col < n; ++col)
        std::copy_n(matrix + col * m, detail::lesser(col + 1, k), r.data() + (i * n + col) * k);
      if (basis != matrix) std::copy_n(matrix, m * reflectors, basis);
      return lapack::with_work(expand, second) == 0;
    };
  });
  return qr_result<T, A::rank>{detail::by_rows(q, options), detail::by_rows(r, options)};
}

}  // namespace WEFT_ISA
}  // namespace weft::linalg
