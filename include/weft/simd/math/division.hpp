// floor_divide and remainder, as in Python: the remainder has the sign of the divisor.
#pragma once

#include <weft/simd/lanes.hpp>
#include <weft/simd/math/inexact_division.hpp>
#include <weft/simd/types.hpp>

namespace weft::detail::math {
inline namespace WEFT_ISA {

/// The exact remainder of two sizes, by long division in digits of nearly a whole significand.
template <class V>
V exact_remainder(V rest, const V& divisor) {
  using F = format_of<V>;
  using T = typename V::value_type;
  // Without an FMA, a digit times half of the divisor's bits must be exact.
  constexpr int digit_bits = V::has_fma ? F::fraction_bits - 2 : F::fraction_bits / 2 - 1;
  constexpr int most_steps = (2 * F::bias + F::fraction_bits) / (digit_bits - 1) + 2;
  constexpr T digit_unit = 1 / static_cast<T>(typename F::bits{1} << digit_bits);
  constexpr T lift = F::either(0x1p64, 0x1p64);

  const V normal = select(divisor < F::smallest_normal, divisor * lift, divisor);
  const V significand = V::from_bits((to_bits(normal) & F::fraction_mask) | to_bits(V(1)));
  rest = select((divisor > 0) & (rest < F::infinity), rest, F::nan);
  for (int step = 0; step < most_steps && maybe_any(rest >= divisor); ++step) {
    const auto subnormal = rest < F::smallest_normal;
    const V leading =
        V::from_bits(to_bits(select(subnormal, rest * lift, rest)) & F::exponent_mask);
    const V place = leading * select(subnormal, V(digit_unit / lift), digit_unit);
    const V multiple = at_least(significand * place, divisor);
    const V digit = simd::trunc(rest / multiple);
    const V upper = V::has_fma ? multiple : upper_digits(multiple);
    V next = fnma(digit, upper, rest);
    if constexpr (!V::has_fma) next = fnma(digit, multiple - upper, next);
    rest = select(rest >= divisor, select(next < 0, next + multiple, next), rest);
  }
  return rest;
}

template <class V>
struct division {
  V quotient;
  V remainder;
};

template <class V>
WEFT_INLINE division<V> divide_reals(const V& a, const V& b) {
  V truncated;
  V towards_zero;
  V plain;  // Has the sign of `a / b`, and its value where `b` is 0.
  if constexpr (is_on_cpu<V>) {
    truncated = simd::flip_sign(exact_remainder(abs(a), abs(b)), a);
    towards_zero = (a - truncated) / b;
    plain = a / b;
  } else {
    truncated = simd::flip_sign(refined_remainder(abs(a), abs(b)), a);
    const V multiple = a - truncated;
    const V size = select(abs(multiple) > 0, refined_quotient(abs(multiple), abs(b)), multiple);
    towards_zero = simd::flip_sign(simd::flip_sign(size, a), b);
    plain = simd::flip_sign(select(b == 0, a * format_of<V>::infinity, a), b);
  }
  const auto adjust = (truncated != 0) & ((truncated < 0) ^ (b < 0));
  const V near_whole = towards_zero - select(adjust, V(1), 0);
  const V below = simd::floor(near_whole);
  const V whole = select(near_whole - below > format_of<V>::either(0.5, 0.5), below + 1, below);
  return {select(b == 0, plain, simd::copysign(whole, plain)),
          simd::copysign(select(adjust, truncated + b, truncated), b)};
}

/// For lanes of one size and any signedness. Both results are wrapped, and 0 where `b` is.
template <class A, class B>
WEFT_INLINE auto divide_integers(const A& a, const B& b) {
  using bits = std::make_unsigned_t<typename A::value_type>;
  using U = simd::rebind_t<A, bits>;
  const U divisor = U::from_bits(abs(b));
  if constexpr (is_on_cpu<A>) {
    // A quotient of small numbers is never so near a whole one that rounding would reach it.
    using Real = std::conditional_t<sizeof(bits) == 4, float, double>;
    using R = simd::rebind_t<A, Real>;
    using S = simd::rebind_t<A, std::make_signed_t<bits>>;
    using F = format_of<R>;
    if (!simd::any((U::from_bits(abs(a)) | (divisor - 1)) >= bits{1} << (F::fraction_bits - 2))) {
      const R exact =
          simd::floor(simd::convert<Real>(S::from_bits(a)) / simd::convert<Real>(S::from_bits(b)));
      const U whole = to_bits(exact + F::rounder) - F::rounder_bits;
      return division<U>{whole, U::from_bits(a) - whole * U::from_bits(b)};
    }
  }
  const U quotient = U::from_bits(abs(a)) / divisor;
  const U rest = select(divisor == 0, divisor, U::from_bits(abs(a)) - quotient * divisor);
  const auto opposite = simd::mask_cast<bits>(a < 0) ^ simd::mask_cast<bits>(b < 0);
  const auto adjust = opposite & (rest != 0);
  const U size = select(adjust, divisor - rest, rest);
  return division<U>{select(adjust, ~quotient, select(opposite, -quotient, quotient)),
                     select(b < 0, -size, size)};
}

template <class A, class B>
WEFT_INLINE division<A> divide_floor(const A& a, const B& b) {
  if constexpr (simd::reals<A>) {
    return divide_reals(a, b);
  } else {
    const auto result = divide_integers(a, b);
    return {A::from_bits(result.quotient), A::from_bits(result.remainder)};
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::math

namespace weft::simd {
inline namespace WEFT_ISA {

template <numbers V>
WEFT_INLINE V floor_divide(const V& a, like<V> b) {
  return math::divide_floor(a, b).quotient;
}

template <numbers V>
WEFT_INLINE V remainder(const V& a, like<V> b) {
  return math::divide_floor(a, b).remainder;
}

}  // namespace WEFT_ISA
}  // namespace weft::simd
