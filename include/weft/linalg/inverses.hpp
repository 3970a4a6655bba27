// Inverses and powers of square matrices.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/linalg/batch.hpp>
#include <weft/linalg/closed_forms.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

template <class T>
void invert_each(const matrix_batch& batch, T* matrices) {
  const index_t n = batch.rows;
  for_each_matrix(batch, "is singular", [&] {
    return [=, pivots = lapack::work<int>(n), work = lapack::work<T>()](index_t i) mutable {
      T* const a = matrices + i * n * n;
      const auto store = [&]<class U, int N>(const small_matrix<U, N>& matrix) {
        const auto inverse = matrix.inverse();
        for (int k = 0; k < N * N; ++k) a[k] = static_cast<U>(inverse[k]);
      };
      const auto from_factors = [&] {
        return lapack::call<T>(lapack::getri, n, a, n, pivots.data(), work.data(), work.size());
      };
      return try_closed_form(a, n, store) ||
             (lapack::call<T>(lapack::getrf, n, n, a, n, pivots.data()) == 0 &&
              lapack::with_work(from_factors, work) == 0);
    };
  });
}

/// `count` factors `base`, which is a tensor or a variable. There is at least one.
template <class Matrices>
Matrices power_by_squaring(const Matrices& base, std::uint64_t count, const eval_options& options) {
  Matrices result = base;
  for (auto bit = std::bit_floor(count) / 2; bit != 0; bit /= 2) {
    result = weft::eval(weft::matmul(result, result), options);
    if ((count & bit) != 0) result = weft::eval(weft::matmul(result, base), options);
  }
  return result;
}

}  // namespace WEFT_ISA
}  // namespace detail

namespace linalg {
inline namespace WEFT_ISA {

template <expression A>
auto inv(const A& a, const eval_options& options = {}) {
  if constexpr (detail::carries_gradient<A>) {
    return detail::recorder<A>::custom(
        [options](const auto& m) { return linalg::inv(m, options); },
        [](const auto& seed, const auto& inverse, const auto& /*m*/) {
          const auto turned = weft::transpose<-2, -1>(inverse);
          return -weft::matmul(weft::matmul(turned, seed), turned);
        },
        a);
  } else {
    const detail::matrix_batch batch("linalg::inv", a.shape(), options);
    // To LAPACK these rows are the transpose, whose inverse is the transpose of the one wanted.
    auto result = detail::copied_as<detail::library_element_t<detail::element_t<A>>>(a, options);
    detail::invert_each(batch.square(), result.data());
    return result;
  }
}

/// `n` factors `a`, by squaring. A negative `n` takes the inverse. Integers are computed in
/// `double`.
template <expression A>
auto matrix_power(const A& a, index_t n, const eval_options& options = {}) {
  using T = detail::library_element_t<detail::element_t<A>>;
  const detail::matrix_batch batch("linalg::matrix_power", a.shape(), options);
  [[maybe_unused]] const index_t side = batch.square().rows;
  const auto count = n < 0 ? 0 - static_cast<std::uint64_t>(n) : static_cast<std::uint64_t>(n);
  if constexpr (detail::carries_gradient<A>) {
    const auto identity = [options](const auto& m) { return linalg::matrix_power(m, 0, options); };
    const auto zero = [](const auto& seed, const auto&... /*values*/) { return zeros_like(seed); };
    if (n == 0) return detail::recorder<A>::custom(identity, zero, a);
    const auto base = n < 0 ? linalg::inv(a, options) : weft::eval(detail::as_type<T>(a), options);
    return detail::power_by_squaring(base, count, options);
  } else {
    if (n == 0)
      return detail::copied_as<T>(weft::broadcast_to(weft::eye<T>(side), a.shape()), options);
    tensor<T, A::rank> base = detail::copied_as<T>(a, options);
    if (n < 0) detail::invert_each(batch, base.data());
    return detail::power_by_squaring(base, count, options);
  }
}

}  // namespace WEFT_ISA
}  // namespace linalg
}  // namespace weft
