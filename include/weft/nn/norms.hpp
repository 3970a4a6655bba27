// The normalisations, as formulas.
#pragma once

#include <utility>

#include <weft/expr/hoist.hpp>
#include <weft/expr/names.hpp>
#include <weft/expr/statistics.hpp>
#include <weft/nn/checks.hpp>

namespace weft {
namespace detail {

template <class X>
auto over_root_mean_square(X&& values, double eps) {
  return share(std::forward<X>(values), [eps](const auto& x) {
    return x * rsqrt(mean_square<reduced_axes<X, -1>(), keepdims_t>(x) + eps);
  });
}

}  // namespace detail

/// `x / sqrt(mean(x^2) + eps) * weight`, over the last axis.
template <expression X, expression Weight>
auto rms_norm(X&& x, Weight&& weight, double eps) {
  constexpr bool fits = detail::rank_of<X> != 0 && detail::may_fit<Weight, X>;
  static_assert(fits, "weft::rms_norm: x needs an axis, and the weight must broadcast to x");
  if constexpr (fits) {
    detail::check_fits("rms_norm", weight, x);
    return detail::over_root_mean_square(detail::as_floating(std::forward<X>(x)), eps) *
           std::forward<Weight>(weight);
  } else {
    return detail::after_error();
  }
}

/// `(x - mean(x)) / sqrt(var(x) + eps) * weight + bias`, over the last axis.
template <expression X, expression Weight, expression Bias>
auto layer_norm(X&& x, Weight&& weight, Bias&& bias, double eps) {
  constexpr bool fits =
      detail::rank_of<X> != 0 && detail::may_fit<Weight, X> && detail::may_fit<Bias, X>;
  static_assert(fits, "weft::layer_norm: x needs an axis, and the parameters must broadcast to x");
  if constexpr (fits) {
    detail::check_fits("layer_norm", weight, x);
    detail::check_fits("layer_norm", bias, x);
    auto centred =
        detail::centred<detail::reduced_axes<X, -1>()>(detail::as_floating(std::forward<X>(x)));
    return weft::fma(detail::over_root_mean_square(std::move(centred), eps),
                     std::forward<Weight>(weight), std::forward<Bias>(bias));
  } else {
    return detail::after_error();
  }
}

/// `(x - mean) / sqrt(var + eps) * weight + bias`, with one of each for every index of axis 1.
template <expression X, expression Mean, expression Var, expression Weight, expression Bias>
auto batch_norm(X&& x, Mean&& mean, Var&& var, Weight&& weight, Bias&& bias, double eps) {
  constexpr int rank = detail::rank_of<X>;
  constexpr auto is_per_channel = [](const detail::static_shape& shape) {
    return shape.rank == 1 && detail::may_equal(shape[0], detail::shape_of<X>[1]);
  };
  constexpr bool fits = rank >= 2 && is_per_channel(detail::shape_of<Mean>) &&
                        is_per_channel(detail::shape_of<Var>) &&
                        is_per_channel(detail::shape_of<Weight>) &&
                        is_per_channel(detail::shape_of<Bias>);
  static_assert(fits, "weft::batch_norm: x is [batch, channels, ...], and the others [channels]");
  if constexpr (fits) {
    detail::check_per_channel("batch_norm", "mean", mean, x);
    detail::check_per_channel("batch_norm", "variance", var, x);
    detail::check_per_channel("batch_norm", "weight", weight, x);
    detail::check_per_channel("batch_norm", "bias", bias, x);
    auto scale =
        detail::hoisted(std::forward<Weight>(weight) * rsqrt(std::forward<Var>(var) + eps));
    return weft::fma(std::forward<X>(x) - detail::along_channels<rank>(std::forward<Mean>(mean)),
                     detail::along_channels<rank>(std::move(scale)),
                     detail::along_channels<rank>(std::forward<Bias>(bias)));
  } else {
    return detail::after_error();
  }
}

}  // namespace weft
