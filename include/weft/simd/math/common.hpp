// What the vector maths is built from: polynomials, powers of two, and sums of two floats.
#pragma once

#include <bit>
#include <cstddef>
#include <limits>

#include <weft/simd/math/coefficients.hpp>
#include <weft/simd/primitives.hpp>
#include <weft/simd/types.hpp>

namespace weft::detail::math {
inline namespace WEFT_ISA {

/// Otherwise it is a trace, for a GPU that may lack `double` and round quotients and roots loosely.
template <class V>
inline constexpr bool is_on_cpu = false;
template <class T, int N>
inline constexpr bool is_on_cpu<simd::vec<T, N>> = true;

// Not by a using-directive, so that these hide the C library's functions of the same names.
using simd::abs;
using simd::at_least;
using simd::at_most;
using simd::fma;
using simd::fnma;
using simd::maybe_any;
using simd::select;
using simd::to_bits;

/// The layout of a floating type.
template <class T>
struct format {
  static constexpr bool single = sizeof(T) == 4;
  using bits = std::conditional_t<single, std::uint32_t, std::uint64_t>;
  using integer = std::make_signed_t<bits>;

  static constexpr int fraction_bits = single ? 23 : 52;
  static constexpr int bias = single ? 127 : 1023;
  static constexpr bits fraction_mask = (bits{1} << fraction_bits) - 1;
  static constexpr bits exponent_mask = bits{2 * bias + 1} << fraction_bits;
  static constexpr T infinity = std::bit_cast<T>(exponent_mask);
  static constexpr T nan = std::bit_cast<T>(exponent_mask | (bits{1} << (fraction_bits - 1)));
  static constexpr T smallest_normal = std::bit_cast<T>(fraction_mask + 1);

  /// Added to a small number, this rounds it to an integer, which then sits in the low bits.
  static constexpr T rounder = static_cast<T>(bits{3} << (fraction_bits - 1));
  static constexpr bits rounder_bits = std::bit_cast<bits>(rounder);

  static constexpr T ln2 = static_cast<T>(0.693147180559945309417);
  static constexpr T log2e = static_cast<T>(1.44269504088896340736);

  /// Beside 1 this is lost, but its fourth power is normal. Arithmetic on subnormals is slow.
  static constexpr T negligible = static_cast<T>(single ? 0x1p-28 : 0x1p-60);

  /// A constant that differs between the two types.
  static constexpr T either(double for_float, double for_double) {
    return static_cast<T>(single ? for_float : for_double);
  }
};

template <class V>
using format_of = format<typename V::value_type>;
template <class V>
using fitted_for = fitted<typename V::value_type>;
template <class V>
using bits_of = simd::rebind_t<V, typename format_of<V>::bits>;

template <class V, class T, std::size_t Count>
WEFT_INLINE V polynomial(const V& x, const T (&coefficients)[Count]) {
  V sum = coefficients[Count - 1];
  WEFT_UNROLL
  for (std::size_t k = 2; k <= Count; ++k) sum = V::fma(sum, x, coefficients[Count - k]);
  return sum;
}

/// `polynomial` with a shorter chain of dependent instructions, for an even number of coefficients.
/// All but the lowest `Plain`, where rounding matters most, are taken in pairs.
template <std::size_t Plain, class V, class T, std::size_t Count>
WEFT_INLINE V paired_polynomial(const V& x, const T (&coefficients)[Count]) {
  const V square = x * x;
  V sum = V::fma(x, coefficients[Count - 1], coefficients[Count - 2]);
  WEFT_UNROLL
  for (std::size_t k = Count - 2; k > Plain; k -= 2)
    sum = V::fma(sum, square, V::fma(x, coefficients[k - 1], coefficients[k - 2]));
  WEFT_UNROLL
  for (std::size_t k = Plain; k > 0; --k) sum = V::fma(sum, x, coefficients[k - 1]);
  return sum;
}

/// Evaluates one of 32 polynomials, each centred on a multiple of `1 / PerUnit`, for `a` from 0 to
/// the last centre. Needs `V::has_lookup`.
template <int PerUnit, class V, std::size_t Count>
WEFT_INLINE V piecewise(const V& a, const float (&pieces)[Count][32]) {
  constexpr float rounder = format<float>::rounder / PerUnit;
  const V shifted = a + rounder;
  const V r = a - (shifted - rounder);
  const auto index = to_bits(shifted);
  V sum = V::lookup(pieces[Count - 1], index);
  WEFT_UNROLL
  for (std::size_t k = 2; k <= Count; ++k)
    sum = V::fma(sum, r, V::lookup(pieces[Count - k], index));
  return sum;
}

/// A whole number `n` that is to be the exponent of a power of two.
template <class V>
struct exponent {
  using F = format_of<V>;
  static constexpr auto offset = F::rounder + F::bias;

  V shifted;  ///< n + offset: its low bits are the exponent field of 2^n.
  V n;

  /// The whole number nearest to `x`.
  WEFT_INLINE static exponent nearest(const V& x) { return from_shifted(x + offset); }
  /// The whole number nearest to `x * factor`.
  WEFT_INLINE static exponent nearest(const V& x, const V& factor) {
    return from_shifted(fma(x, factor, offset));
  }
  WEFT_INLINE static exponent from_shifted(const V& value) { return {value, value - offset}; }

  /// 2^n where that is normal. One step further gives zero or infinity.
  WEFT_INLINE V power() const { return V::from_bits(to_bits(shifted) << F::fraction_bits); }

  /// `x * 2^n`, rounded once, for `x` near 1 and up to twice the normal range of `n`.
  WEFT_INLINE V scale(const V& x) const {
    if constexpr (V::has_scale) {
      return V::scale(x, n);
    } else {
      const exponent half = nearest(n, F::either(0.5, 0.5));
      return x * half.power() * exponent{shifted - half.n, n}.power();
    }
  }
};

/// `2^Exponent / power`, where both `power` and the result are normal powers of two.
template <int Exponent = 0, class V>
WEFT_INLINE V reciprocal_of_power(const V& power) {
  using F = format_of<V>;
  return V::from_bits((typename F::bits{2 * F::bias + Exponent} << F::fraction_bits) -
                      to_bits(power));
}

/// `x * power` for a subnormal `x` above zero, without the multiplication, which is slow on those.
template <class V>
WEFT_INLINE V lifted_subnormal(const V& x, typename V::value_type power) {
  using F = format_of<V>;
  const auto base = F::smallest_normal * power;
  return V::from_bits((to_bits(x) & F::fraction_mask) | std::bit_cast<typename F::bits>(base)) -
         base;
}

/// A number held as an unevaluated sum, with about twice the precision of either part.
template <class V>
struct twofold {
  V high;
  V low;
};

/// `a + b` exactly, given that `a` is zero or has the larger exponent.
template <class V>
WEFT_INLINE twofold<V> ordered_sum(const V& a, const V& b) {
  const V sum = a + b;
  return {sum, b - (sum - a)};
}

/// The upper half of the digits, so that the product of two such halves is exact.
template <class V>
WEFT_INLINE V upper_digits(const V& a) {
  using F = format_of<V>;
  return V::from_bits(to_bits(a) & ~(F::fraction_mask >> (F::single ? 11 : 25)));
}

template <class V>
WEFT_INLINE twofold<V> exact_product(const V& a, const V& b) {
  const V product = a * b;
  if constexpr (V::has_fma) {
    return {product, fma(a, b, -product)};
  } else {
    const V a_high = upper_digits(a);
    const V b_high = upper_digits(b);
    const V a_low = a - a_high;
    const V b_low = b - b_high;
    return {product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low};
  }
}

template <class V>
WEFT_INLINE twofold<V> product(const twofold<V>& a, const twofold<V>& b) {
  const twofold<V> main = exact_product(a.high, b.high);
  return {main.high, fma(a.high, b.low, fma(a.low, b.high, main.low))};
}

/// The longer derivatives. They are in slopes.hpp, which only programs with gradients parse.
template <class V>
struct slopes_on;

}  // namespace WEFT_ISA
}  // namespace weft::detail::math

namespace weft::simd {
namespace math = detail::math;
}
