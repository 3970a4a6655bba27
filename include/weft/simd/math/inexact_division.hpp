// Quotients and remainders that do not trust `/`. Vulkan lets it be off by 2.5 ULP of a `float`,
// even for `double`, and promises nothing for a divisor whose reciprocal is not a normal number.
#pragma once

#include <weft/simd/math/common.hpp>

namespace weft::detail::math {
inline namespace WEFT_ISA {

/// A finite size above zero, as `significand * 2^exponent`.
template <class V>
struct factored {
  using F = format_of<V>;
  using whole = simd::rebind_t<V, typename F::integer>;

  V significand;  ///< From 1, below 2.
  whole exponent;

  static factored of(const V& size) {
    const auto is_subnormal = size < F::smallest_normal;
    const auto bits = to_bits(select(is_subnormal, size * F::either(0x1p64, 0x1p64), size));
    return {V::from_bits((bits & F::fraction_mask) | to_bits(V(1))),
            whole::from_bits(bits >> F::fraction_bits) -
                select(is_subnormal, whole(F::bias + 64), F::bias)};
  }

  /// 2^n, which must be a normal number.
  static V power(const whole& n) { return V::from_bits((n + F::bias) << F::fraction_bits); }

  /// For a significand of any size near 1, and any exponent.
  V value() const {
    const whole bounded = at_most(at_least(exponent, 2 - 2 * F::bias), 2 * F::bias);
    return significand * power(bounded >> 1) * power(bounded - (bounded >> 1));
  }

  /// Of the significand, to within 1 ULP, by Newton's method.
  V reciprocal() const {
    V inverse = 1 / significand;
    for (int step = 0; step < (F::single ? 1 : 2); ++step)
      inverse = fma(fnma(significand, inverse, 1), inverse, inverse);
    return inverse;
  }
};

/// The quotient of two finite sizes above zero, rounded as IEEE 754 rounds it if it is normal.
template <class V>
V refined_quotient(const V& dividend, const V& divisor) {
  const auto a = factored<V>::of(dividend);
  const auto b = factored<V>::of(divisor);
  const auto left_by = [&](const V& q) { return fnma(q, b.significand, a.significand); };
  const V inverse = b.reciprocal();
  const V rough = a.significand * inverse;
  const V close = fma(left_by(rough), inverse, rough);
  // The quotient lies between this and one of its neighbours, and never halfway.
  const V left = left_by(close);
  const V other = V::from_bits(select(left < 0, to_bits(close) - 1, to_bits(close) + 1));
  return factored<V>{select(abs(left_by(other)) < abs(left), other, close), a.exponent - b.exponent}
      .value();
}

/// The exact remainder of two sizes, by long division of their significands. Each digit is only
/// near the right one, which may leave a negative rest, but one that is smaller than the divisor.
template <class V>
V refined_remainder(const V& dividend, const V& divisor) {
  using F = format_of<V>;
  constexpr int digit_bits = F::fraction_bits - 3;
  const auto a = factored<V>::of(dividend);
  const auto b = factored<V>::of(divisor);
  const V inverse = b.reciprocal();
  V rest = a.significand;
  auto bits_left = at_least(a.exponent - b.exponent, 0);
  for (int done = 0; done < 2 * F::bias + F::fraction_bits; done += digit_bits) {
    const auto bits = at_most(bits_left, digit_bits);
    bits_left = bits_left - bits;
    rest = rest * factored<V>::power(bits);
    rest = fnma(simd::round(rest * inverse), b.significand, rest);
  }
  const V size = factored<V>{select(rest < 0, rest + b.significand, rest), b.exponent}.value();
  return select((divisor > 0) & (dividend < F::infinity),
                select(dividend < divisor, dividend, size), F::nan);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::math
