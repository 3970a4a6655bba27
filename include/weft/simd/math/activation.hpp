// erf, and the activation functions that rest on it or on exp.
#pragma once

#include <weft/simd/math/common.hpp>
#include <weft/simd/math/exponential.hpp>
#include <weft/simd/math/logarithm.hpp>

namespace weft::detail::math {
inline namespace WEFT_ISA {

/// Where `exp` first rounds to a power of two that is infinite.
template <class V>
inline constexpr auto logistic_limit = format_of<V>::either(89, 710);

/// `1 + exp(-x)`, for `x` no lower than `-logistic_limit`. The added 1 makes underflow harmless.
template <class V>
WEFT_INLINE V logistic_divisor(const V& x) {
  using F = format_of<V>;
  using C = fitted_for<V>;
  const V bounded = at_most(x, 40);
  const auto e = exponent<V>::nearest(bounded, -F::log2e);
  // One piece of ln 2 costs accuracy only in results far below 1e-7.
  const V r = V::has_fma && F::single ? fma(e.n, F::ln2, bounded)
                                      : fma(e.n, C::ln2[1], fma(e.n, C::ln2[0], bounded));
  return fma(polynomial(r, C::exp_of_minus), e.power(), 1);
}

/// The upper tail of the normal distribution at `a`, divided by `exp(-a^2 / 2)`.
template <class V>
WEFT_INLINE V scaled_normal_tail(const V& a) {
  const V divisor = a + 4;
  return polynomial((a - 4) / divisor, fitted_for<V>::normal_tail) / divisor;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::math

namespace weft::simd {
inline namespace WEFT_ISA {

template <reals V>
WEFT_INLINE V erf(const V& x) {
  using F = math::format_of<V>;
  using C = math::fitted_for<V>;
  if constexpr (V::has_lookup) {
    return flip_sign(math::piecewise<8>(at_most(simd::abs(x), 3.875F), C::erf_pieces), x);
  } else if constexpr (F::single && V::has_fma) {
    // A plain rational function is 5 ULP off near 1, where this form damps its errors.
    const V a = at_most(at_least(x, -4), 4);
    const V z = a * a;
    const V n = simd::fma(a * z, math::polynomial(z, C::erf_numerator), a);
    const V d = math::polynomial(z, C::erf_denominator);
    return at_most(at_least(n * (d + d) / simd::fma(n, n, d * d), -1), 1);
  } else {
    const V a = at_most(simd::abs(x), F::either(4.2, 6));
    const V z = a * a;
    // An unfused product on its own could be subnormal, and a caller may flush those to zero.
    const V excess = math::polynomial(z, C::erf);
    const V near_zero = V::has_fma ? simd::fma(a, excess, a) : a * (excess + 1);
    const V tail = math::scaled_normal_tail(a * F::either(1.4142135623730950, 1.4142135623730950));
    const V large = fnma(simd::exp(-z), tail + tail, 1);
    return flip_sign(simd::select(a < 1, near_zero, large), x);
  }
}

template <reals V>
WEFT_INLINE V sigmoid(const V& x) {
  return 1 / math::logistic_divisor(at_least(x, -math::logistic_limit<V>));
}

template <reals V>
WEFT_INLINE V silu(const V& x) {
  const V bounded = at_least(x, -math::logistic_limit<V>);
  return bounded / math::logistic_divisor(bounded);
}

/// Computed as max(x, 0) - |x| Q(|x|), where Q is the upper tail of the normal distribution.
template <reals V>
WEFT_INLINE V gelu(const V& x) {
  using F = math::format_of<V>;
  using C = math::fitted_for<V>;
  const V positive = at_least(x, F::either(-0.0, -0.0));
  if constexpr (V::has_lookup) {
    const V a = at_most(simd::abs(x), 7.75F);
    return fnma(a, math::piecewise<4>(a, C::tail_pieces), positive);
  } else if constexpr (F::single) {
    // From 6 on, the second term is below 1e-8, and is dropped.
    const V a = zero_unless(simd::abs(x) < 6, simd::abs(x));
    const V log2_tail = math::paired_polynomial<2>(a, C::log2_tail);
    const V shifted = log2_tail + F::rounder;
    const V fraction = math::polynomial(log2_tail - (shifted - F::rounder), C::exp2);
    return fnma(a, V::from_bits(to_bits(fraction) + (to_bits(shifted) << F::fraction_bits)),
                positive);
  } else {
    const V a = at_most(simd::abs(x), 40);
    const V density = math::exp_twofold(math::exact_product(a, a * -0.5));
    return fnma(a * math::scaled_normal_tail(a), density, positive);
  }
}

/// x (1 + tanh u) / 2 is x times the sigmoid of 2u.
template <reals V>
WEFT_INLINE V gelu_tanh(const V& x) {
  using F = math::format_of<V>;
  constexpr double linear = 1.59576912160573071176;  // sqrt(8 / pi)
  constexpr double cubic = 0.044715 * linear;
  const V bounded = at_least(x, -30);
  const V argument =
      bounded * simd::fma(bounded * bounded, F::either(cubic, cubic), F::either(linear, linear));
  return bounded / math::logistic_divisor(at_least(argument, -math::logistic_limit<V>));
}

template <reals V>
WEFT_INLINE V softplus(const V& x) {
  return at_least(x, 0) + simd::log1p(simd::exp(-simd::abs(x)));
}

}  // namespace WEFT_ISA
}  // namespace weft::simd
