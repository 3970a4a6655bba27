// The derivatives that take more than a line or two. Each has the name of its function.
#pragma once

#include <weft/simd/math/activation.hpp>
#include <weft/simd/math/digamma.hpp>

namespace weft::detail::math {
inline namespace WEFT_ISA {

/// `Q(a) - a phi(a)`, which is the slope of `gelu` at `-a`, as a table for `piecewise<4>`. `phi` is
/// the density of the normal distribution, and `Q` its upper tail.
template <class T>
struct gelu_slope_fit {
  T pieces[6][32]{};

  constexpr gelu_slope_fit() {
    // The equations phi' = -a phi and Q' = -phi give Taylor series, and those the next centre.
    double density = 0.398942280401432678;
    double tail = 0.5;
    for (int i = 0; i < 31; ++i) {
      const double a = i / 4.0;
      double phi[17] = {density, -a * density};
      double slope[8] = {tail - a * density};
      double step = 1;
      for (int k = 1; k < 16; ++k) {
        phi[k + 1] = -(a * phi[k] + phi[k - 1]) / (k + 1);
        if (k < 8) slope[k] = (k + 1) * phi[k + 1] - phi[k - 1] / k;
        step /= 4;
        density += phi[k] * step;
        tail -= phi[k - 1] / k * step;
      }
      // Up to 1 / 8 from the centre, lower powers stand in well for the sixth.
      slope[4] += slope[6] * (3.0 / 2 / 64);
      slope[2] -= slope[6] * (9.0 / 16 / 64 / 64);
      for (int k = 0; k < 6; ++k) pieces[k][i] = static_cast<T>(slope[k]);
    }
  }
};

template <class T>
inline constexpr gelu_slope_fit<T> fitted_gelu_slope;

template <class V>
struct slopes_on {
  using F = format_of<V>;

  WEFT_INLINE static V silu(const V& x) {
    return gated(x, at_most(at_least(x, -vanishing), vanishing));
  }

  WEFT_INLINE static V gelu_tanh(const V& x) {
    constexpr double linear = 1.59576912160573071176;  // sqrt(8 / pi)
    constexpr double cubic = 0.044715 * linear;
    const V bounded = at_most(at_least(x, -30), 30);
    const V z = bounded * bounded;
    return gated(bounded * fma(z, F::either(cubic, cubic), F::either(linear, linear)),
                 bounded * fma(z, F::either(3 * cubic, 3 * cubic), F::either(linear, linear)));
  }

  /// The slopes at `x` and `-x` add up to 1.
  WEFT_INLINE static V gelu(const V& x) {
    V left;
    if constexpr (V::has_lookup) {
      left = piecewise<4>(at_most(abs(x), 7.75F), fitted_gelu_slope<typename V::value_type>.pieces);
    } else {
      constexpr auto peak = F::either(0.398942280401432678, 0.398942280401432678);
      const V a = at_most(abs(x), 40);
      const V bell = decay(a * a * half);
      left = fnma(a * peak, bell, normal_tail(a, bell));
    }
    return select(x < 0, left, 1 - left);
  }

  WEFT_INLINE static V erf(const V& x) {
    constexpr auto peak = F::either(1.12837916709551257, 1.12837916709551257);  // 2 / sqrt(pi)
    const V a = at_most(abs(x), 30);
    // The exponential would magnify the rounding of the square, so that is made up for.
    return simd::exp(-(a * a)) * fnma(exact_product(a, a).low, peak, peak);
  }

  WEFT_INLINE static V lgamma(const V& x) { return digamma(x); }

  /// For `a`. Equal infinities share the gradient, as other equal numbers do.
  WEFT_INLINE static V logaddexp(const V& a, const V& b) {
    return simd::sigmoid(select(a == b, V(0), a - b));
  }

  /// For `y`: `x / (x^2 + y^2)` with no overflow or underflow on the way, and 0 at the origin.
  WEFT_INLINE static V atan2(const V& y, const V& x) {
    const V larger = at_least(abs(x), abs(y));
    const V normal = at_most(at_least(larger, F::smallest_normal), 1 / F::smallest_normal);
    const V scale = reciprocal_of_power(V::from_bits(to_bits(normal) & F::exponent_mask));
    const V u = x * scale;
    const V v = y * scale;
    const V square = fma(u, u, v * v);
    return u / select(square == 0, V(1), square) * scale;
  }

  /// For the base. The powers 0, 1 / 2, 1, 3 / 2, 2 and 3 need no logarithm.
  WEFT_INLINE static V pow(const V& base, const V& power) {
    const auto is_root = power == half;
    const auto is_plain = (power == 2) | (power == 1) | (power == 0);
    V lowered = select(power == 2, base, 1);
    if (maybe_any(~is_plain)) {
      const V rest = select(is_plain, V(2), select(is_root, power, power - 1));
      lowered = select(is_plain, lowered, simd::pow(base, rest));
      if (maybe_any(is_root)) lowered = select(is_root, 1 / lowered, lowered);
    }
    return power * lowered;
  }

 private:
  static constexpr auto half = F::either(0.5, 0.5);
  /// From here on `decay` is 0.
  static constexpr auto vanishing = F::either(88, 709);

  /// `exp(-a)` for an `a` that is not negative.
  WEFT_INLINE static V decay(const V& a) { return exp_in_range(-at_most(a, vanishing)); }

  /// The upper tail of the normal distribution at `a`, given `bell = exp(-a^2 / 2)`.
  WEFT_INLINE static V normal_tail(const V& a, const V& bell) {
    const V r = a * F::either(0.707106781186547524, 0.707106781186547524);
    if constexpr (F::single && V::has_fma) {
      return fnma(simd::erf(r), half, half);
    } else {
      // These are the two halves of `erf`, which would compute `bell` again.
      const V near_zero = fma(r, polynomial(r * r, fitted_for<V>::erf), r);
      return select(r < 1, fnma(near_zero, half, half), scaled_normal_tail(a) * bell);
    }
  }

  /// `sigmoid(u) + factor * sigmoid'(u)`, for a finite `factor`. `1 - sigmoid(u)` would cancel.
  WEFT_INLINE static V gated(const V& u, const V& factor) {
    const V e = decay(abs(u));
    const V sum = 1 + e;
    return fma(factor, e, select(u < 0, e, 1) * sum) / fma(e, e + 2, 1);
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::math
