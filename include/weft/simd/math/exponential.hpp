// exp, exp2, expm1 and tanh. Each writes its argument as n ln 2 + r, with a small r.
#pragma once

#include <weft/simd/math/common.hpp>

namespace weft::detail::math {
inline namespace WEFT_ISA {

/// `x - n ln 2`.
template <class V>
WEFT_INLINE V without_ln2(const V& x, const V& n) {
  return fnma(n, fitted_for<V>::ln2[1], fnma(n, fitted_for<V>::ln2[0], x));
}

/// The argument of an exponential, whose result is normal while `|x| < normal`, and zero or
/// infinite beyond `limit`. At `vanishing`, its power of two is zero. With an instruction that
/// scales, clamping is cheaper than looking for rare lanes.
template <class V>
struct bounded_argument {
  V x;
  bool is_clamped;
  typename V::value_type least;

  template <class T>
  WEFT_INLINE bounded_argument(const V& given, T normal, T vanishing, T limit)
      : x(given), is_clamped(V::has_scale || maybe_any(abs(given) > normal)), least(-limit) {
    if (is_clamped) [[unlikely]] {
      // The masked scores of a softmax are far below the limit, and not rare.
      if constexpr (!V::has_scale && is_on_cpu<V>)
        is_clamped = maybe_any((abs(given) > normal) & (given > least));
      x = is_clamped ? at_most(at_least(x, least), limit) : at_least(x, vanishing);
    }
  }

  /// `fraction * 2^n`.
  WEFT_INLINE V scale(const V& fraction, const exponent<V>& e) const {
    // A product that underflows is slow.
    if (is_clamped) [[unlikely]]
      return e.scale(V::has_scale || !is_on_cpu<V> ? fraction : select(x == least, V(0), fraction));
    return fraction * e.power();
  }
};

/// `exp(x)`, if that is a normal number or NaN.
template <class V>
WEFT_INLINE V exp_in_range(const V& x) {
  const auto e = exponent<V>::nearest(x, format_of<V>::log2e);
  return polynomial(without_ln2(x, e.n), fitted_for<V>::exp) * e.power();
}

/// `exp(x.high + x.low)`, to well under an ULP before its one rounding.
template <class V>
WEFT_INLINE V exp_twofold(const twofold<V>& x) {
  using F = format_of<V>;
  constexpr auto limit = F::either(105, 746);
  const V high = at_most(at_least(x.high, -limit), limit);
  const V low = select(abs(x.high) < limit, x.low, 0);
  const auto e = exponent<V>::nearest(high, F::log2e);
  const V r_high = fnma(e.n, fitted_for<V>::ln2[0], high);
  const V r_low = fnma(e.n, fitted_for<V>::ln2[1], low);
  const V r = r_high + r_low;
  const twofold<V> linear = ordered_sum(V(1), r_high);
  return e.scale(linear.high + fma(r * r, polynomial(r, fitted_for<V>::expm1), linear.low + r_low));
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::math

namespace weft::simd {
inline namespace WEFT_ISA {

template <reals V>
WEFT_INLINE V exp(const V& x) {
  using F = math::format_of<V>;
  const math::bounded_argument<V> bounded(x, F::either(87, 708), F::either(-88, -709),
                                          F::either(105, 746));
  const auto e = math::exponent<V>::nearest(bounded.x, F::log2e);
  return bounded.scale(
      math::polynomial(math::without_ln2(bounded.x, e.n), math::fitted_for<V>::exp), e);
}

template <reals V>
WEFT_INLINE V exp2(const V& x) {
  using F = math::format_of<V>;
  const math::bounded_argument<V> bounded(x, F::either(125, 1021), F::either(-127, -1023),
                                          F::either(152, 1077));
  const auto e = math::exponent<V>::nearest(bounded.x);
  return bounded.scale(math::polynomial(bounded.x - e.n, math::fitted_for<V>::exp2), e);
}

template <reals V>
WEFT_INLINE V expm1(const V& x) {
  using F = math::format_of<V>;
  const V bounded = at_most(at_least(x, -40), F::either(89, 710));
  const auto e = math::exponent<V>::nearest(bounded, F::log2e);
  const V r = math::without_ln2(bounded, e.n);
  const V near_zero = simd::fma(r * r, math::polynomial(r, math::fitted_for<V>::expm1), r);
  // Half the result, because 2^n itself may overflow.
  const V power = math::exponent<V>{e.shifted - 1, e.n}.power();
  const V half = simd::fma(power, near_zero, power - F::either(0.5, 0.5));
  return simd::select(simd::abs(x) < F::either(0x1p-30, 0x1p-60), x, half + half);
}

/// With 2x = n ln 2 + 2r, the addition formula gives tanh x from tanh r and 2^n in one division.
template <reals V>
WEFT_INLINE V tanh(const V& x) {
  using F = math::format_of<V>;
  const V bounded = at_most(at_least(x, -20), 20);
  const auto e = math::exponent<V>::nearest(bounded, 2 * F::log2e);
  const V r = fnma(e.n, F::ln2 / 2, bounded);
  const V t = r * math::polynomial(r * r, math::fitted_for<V>::tanh);
  const V above = e.power() + 1;
  const V below = 1 - e.power();
  // Adding the negation of `below` keeps the sign of a zero.
  return simd::fma(above, t, -below) / fnma(below, t, above);
}

}  // namespace WEFT_ISA
}  // namespace weft::simd
