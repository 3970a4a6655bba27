// The digamma function, which is the slope of lgamma.
#pragma once

#include <weft/simd/math/logarithm.hpp>
#include <weft/simd/math/trigonometric.hpp>

namespace weft::detail::math {
inline namespace WEFT_ISA {

/// For a large `z`, digamma(z) = log(z) - 1 / (2 z) - P(1 / z^2) / z^2, and this is P.
inline constexpr double digamma_series[] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                                            1.0 / 132, -691.0 / 32760, 1.0 / 12,  -3617.0 / 8160};

/// `log(z) - digamma(z)` from `Terms` of the series. `V` holds lanes of `T`, or is one.
template <int Terms, class T, class V>
WEFT_INLINE constexpr V digamma_shortfall(const V& z) {
  const V u = T{1} / z;
  const V square = u * u;
  V sum = static_cast<T>(digamma_series[Terms - 1]);
  WEFT_UNROLL
  for (int k = Terms - 2; k >= 0; --k) sum = sum * square + static_cast<T>(digamma_series[k]);
  return (sum * u + T{0.5}) * u;
}

/// NaN at -1, -2 and so on. Below 0 its error is small beside `log(1 - x)`, not beside its zeros.
template <class V>
WEFT_INLINE V digamma(const V& x) {
  using F = format_of<V>;
  using T = typename V::value_type;
  constexpr int steps = F::single ? 4 : 9;
  constexpr int terms = F::single ? 4 : 8;
  constexpr double root = 1.4616321449683622;
  constexpr auto root_high = static_cast<T>(root);
  constexpr auto root_low = static_cast<T>(root - root_high + 9.549995429965697e-17);
  const V a = select(x < 0, 1 - x, x);
  const auto is_large = a > 10;

  // digamma(a) = digamma(a + 1) - 1 / a takes a small `a` up to where the series holds. Taking the
  // same steps from the root, and subtracting, leaves terms that all have the sign of `a - root`.
  const V small = at_most(a, 10);
  const V offset = (small - root_high) - root_low;
  V numerator = static_cast<T>(1 / (root + 1));
  V denominator = small + 1;
  WEFT_UNROLL
  for (int k = 2; k < steps; ++k) {
    const V next = small + static_cast<T>(k);
    numerator = fma(numerator, next, denominator * static_cast<T>(1 / (root + k)));
    denominator = denominator * next;
  }
  constexpr auto at_root = static_cast<T>(digamma_shortfall<terms, double>(root + steps));
  const V shortfall = digamma_shortfall<terms, T>(select(is_large, a, small + steps));
  const V logarithm =
      simd::log1p(select(is_large, a - 1, offset * static_cast<T>(1 / (root + steps))));
  const V rest = offset * numerator / denominator + (at_root - shortfall);
  // The first step is the largest, so it is added last.
  V result = select(is_large, logarithm - shortfall,
                    fma(offset / small, static_cast<T>(1 / root), logarithm + rest));

  if (maybe_any(x < 0)) {
    // The reflection formula: digamma(x) = digamma(1 - x) - pi / tan(pi x).
    constexpr auto pi = 2 * fitted_for<V>::half_pi[0];
    const V r = x - simd::round(x);
    result = select(x < 0, select(r == 0, V(F::nan), result - pi / simd::tan(r * pi)), result);
  }
  return result;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::math
