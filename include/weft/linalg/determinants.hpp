// Determinants and their logarithms.
#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include <weft/linalg/inverses.hpp>
#include <weft/linalg/singular.hpp>

namespace weft {
namespace linalg {

/// The logarithm is a `variable` if the operand has a gradient.
template <class T, std::size_t Rank, class Logarithm = tensor<detail::real_t<T>, Rank>>
struct slogdet_result {
  tensor<T, Rank> sign;
  Logarithm logabsdet;
};

}  // namespace linalg

namespace detail {
inline namespace WEFT_ISA {

/// A product that cannot overflow: `fraction` times 2 to the `exponent`.
template <class T>
struct long_product {
  using wide = std::conditional_t<complex_element<T>, std::complex<double>, double>;
  wide fraction = 1;
  double exponent = 0;

  void multiply(wide factor) {
    fraction *= without_exponent(factor);
    fraction = without_exponent(fraction);
  }

  T value() const {
    if (exponent == 0) return static_cast<T>(fraction);
    return static_cast<T>(
        scaled(fraction, static_cast<int>(std::fmax(std::fmin(exponent, 1e4), -1e4))));
  }
  T sign() const {
    return static_cast<T>(fraction == 0.0 ? wide{} : fraction / std::abs(fraction));
  }
  real_t<T> logarithm() const {
    return static_cast<real_t<T>>(std::log(std::abs(fraction)) +
                                  exponent * math::format<double>::ln2);
  }

 private:
  static double scaled(double x, int by) { return std::ldexp(x, by); }
  static std::complex<double> scaled(std::complex<double> z, int by) {
    return {std::ldexp(z.real(), by), std::ldexp(z.imag(), by)};
  }

  wide without_exponent(wide x) {
    const double size = std::fabs(std::real(x)) + std::fabs(std::imag(x));
    if ((size > 0x1p-400 && size < 0x1p400) || size == 0 || !std::isfinite(size)) return x;
    const int power = std::ilogb(size);
    exponent += power;
    return scaled(x, -power);
  }
};

/// Calls `use(i, determinant)` for each matrix that has elements.
template <class T, class Use>
void for_each_determinant(const matrix_batch& batch, T* matrices, const Use& use) {
  const index_t n = batch.rows;
  for_each_matrix(batch, "", [&] {
    return [=, pivots = lapack::work<int>(n)](index_t i) mutable {
      T* const a = matrices + i * n * n;
      long_product<T> product;
      if (!try_closed_form(a, n,
                           [&](const auto& matrix) { product.fraction = matrix.determinant; })) {
        // A zero pivot is no failure here: it makes the product zero.
        lapack::call<T>(lapack::getrf, n, n, a, n, pivots.data());
        for (index_t k = 0; k < n; ++k)
          product.multiply(pivots.data()[k] == k + 1 ? a[k * (n + 1)] : -a[k * (n + 1)]);
      }
      use(i, product);
      return true;
    };
  });
}

/// The cofactors of a real matrix that may be singular: `u p vh` times the signs of `det(u)` and
/// `det(vh)`, where `p` has for each singular value the product of all the others.
template <class T>
tensor<T, 2> singular_cofactors(const tensor_view<const T, 2>& a) {
  const matrix_batch one("linalg::det", a.shape(), {});
  const auto [u, s, vh] = singular_vectors(one, a, false, {});
  T sign = 1;
  for (tensor<T, 2> turn : {u, vh})
    for_each_determinant(one, turn.data(), [&](index_t /*i*/, const auto& p) { sign *= p.sign(); });
  tensor<T, 1> others = weft::empty_like(s);
  for (index_t i = 0; i < s.size(); ++i) {
    long_product<T> product;
    for (index_t k = 0; k < s.size(); ++k) product.multiply(k == i ? sign : s(k));
    others(i) = product.value();
  }
  return weft::matmul(u * others, vh);
}

/// The gradients of the determinants: each times the transposed inverse, where there is one.
template <class T, class A, class Determinants>
tensor<T, A::rank> cofactors(const A& a, const Determinants& determinants) {
  const matrix_batch batch("linalg::det", a.shape(), {});
  const index_t n = batch.rows;
  const tensor<T, 1> scales = weft::flatten(determinants);
  const auto has_inverse = [&](index_t i) {
    return !(std::fabs(scales(i)) < std::numeric_limits<T>::min());
  };
  const tensor<T, 3> given = weft::reshape(a, batch.count(), n, n);
  tensor<T, 3> inverses = given;
  for (index_t i = 0; i < batch.count(); ++i) {
    if (!has_inverse(i)) weft::slice(inverses, i) = weft::eye<T>(n);
  }
  invert_each(batch, inverses.data());
  tensor<T, 3> result =
      weft::transpose<1, 2>(inverses) * weft::reshape(scales, scales.size(), 1, 1);
  for (index_t i = 0; i < batch.count(); ++i) {
    if (!has_inverse(i)) weft::slice(result, i) = singular_cofactors<T>(weft::slice(given, i));
  }
  return weft::reshape(result, a.shape());
}

/// A number for each matrix, as a matrix of 1 x 1.
template <class X>
auto per_matrix(const X& x) {
  return weft::unsqueeze<-1>(weft::unsqueeze<-1>(x));
}

}  // namespace WEFT_ISA
}  // namespace detail

namespace linalg {
inline namespace WEFT_ISA {

template <expression A>
auto det(const A& a, const eval_options& options = {}) {
  using T = detail::library_element_t<detail::element_t<A>>;
  if constexpr (detail::carries_gradient<A>) {
    return detail::recorder<A>::custom(
        [options](const auto& m) { return linalg::det(m, options); },
        [](const auto& seed, const auto& determinants, const auto& m) {
          return detail::per_matrix(seed) * detail::cofactors<T>(m, determinants);
        },
        a);
  } else {
    const detail::matrix_batch batch("linalg::det", a.shape(), options);
    auto result = weft::ones<T>(detail::batch_of<A::rank - 2>(a.shape()));
    detail::for_each_determinant(
        batch.square(), detail::copied_as<T>(a, options).data(),
        [values = result.data()](index_t i, const auto& product) { values[i] = product.value(); });
    return result;
  }
}

/// The determinant's sign and the logarithm of its size: 0 and minus infinity if it is 0. There
/// the backward pass throws a `linalg_error`.
template <expression A>
auto slogdet(const A& a, const eval_options& options = {}) {
  using T = detail::library_element_t<detail::element_t<A>>;
  if constexpr (detail::carries_gradient<A>) {
    tensor<T, A::rank - 2> sign;
    auto logarithm = detail::recorder<A>::custom(
        [&](const auto& m) {
          auto plain = linalg::slogdet(m, options);
          sign = std::move(plain.sign);
          return std::move(plain.logabsdet);
        },
        [](const auto& seed, const auto& /*result*/, const auto& m) {
          auto inverse = detail::copied_as<T>(m, {});
          detail::invert_each({"linalg::slogdet, backward", m.shape(), {}}, inverse.data());
          return detail::per_matrix(seed) * weft::transpose<-2, -1>(inverse);
        },
        a);
    return slogdet_result<T, A::rank - 2, decltype(logarithm)>{std::move(sign),
                                                               std::move(logarithm)};
  } else {
    const detail::matrix_batch batch("linalg::slogdet", a.shape(), options);
    const auto shape = detail::batch_of<A::rank - 2>(a.shape());
    slogdet_result<T, A::rank - 2> result{weft::ones<T>(shape),
                                          weft::zeros<detail::real_t<T>>(shape)};
    detail::for_each_determinant(batch.square(), detail::copied_as<T>(a, options).data(),
                                 [&result](index_t i, const auto& product) {
                                   result.sign.data()[i] = product.sign();
                                   result.logabsdet.data()[i] = product.logarithm();
                                 });
    return result;
  }
}

}  // namespace WEFT_ISA
}  // namespace linalg
}  // namespace weft
