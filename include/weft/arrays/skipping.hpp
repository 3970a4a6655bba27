// Reductions that leave some elements out: zeros, or NaN.
#pragma once

#include <limits>
#include <string_view>
#include <utility>

#include <weft/expr/reductions.hpp>

namespace weft {
namespace detail {
namespace folds {

/// `Extreme` of the numbers among the elements, and NaN if there are none.
template <class Extreme>
struct without_nan : value_fold {
  static constexpr bool is_max = std::is_same_v<Extreme, max>;
  static constexpr std::string_view name = is_max ? "nanmax" : "nanmin";
  static constexpr derivative slope = derivative::shared_by_ties;
  static constexpr int cost = 3;
  static constexpr bool has_identity = false;
  template <class T>
  static constexpr T start = std::numeric_limits<T>::quiet_NaN();
  template <class V>
  WEFT_INLINE static V apply(const V& a, const V& b) {
    // NOLINTNEXTLINE(misc-redundant-expression): NaN
    return simd::select((is_max ? a < b : b < a) | (a != a), b, a);
  }
};

}  // namespace folds

template <class Extreme, axis_set Axes, class Keep, class X>
auto extreme_number(X&& x) {
  if constexpr (floating_element<element_t<X>>) {
    return reduce<folds::without_nan<Extreme>, Axes, Keep>(std::forward<X>(x));
  } else {
    return reduce<Extreme, Axes, Keep>(std::forward<X>(x));
  }
}

template <class X>
inline constexpr bool may_hold_nan = !std::is_integral_v<element_t<X>>;

}  // namespace detail

/// How many elements are not zero. NaN counts.
template <int... Axes, expression X, detail::keep_option Keep = detail::dropdims_t>
auto count_nonzero(X&& x, Keep keep = {}) {
  return weft::sum<Axes...>(detail::as_type<bool>(std::forward<X>(x)), keep);
}

/// The sum, with 0 for each NaN.
template <int... Axes, expression X, detail::keep_option Keep = detail::dropdims_t>
auto nansum(X&& values, Keep keep = {}) {
  if constexpr (detail::may_hold_nan<X>) {
    return weft::sum<Axes...>(
        detail::share(std::forward<X>(values),
                      [](const auto& x) { return weft::where(weft::isnan(x), 0, x); }),
        keep);
  } else {
    return weft::sum<Axes...>(std::forward<X>(values), keep);
  }
}

/// The mean of what is not NaN, and NaN if that is nothing.
template <int... Axes, expression X, detail::keep_option Keep = detail::dropdims_t>
auto nanmean(X&& values, Keep keep = {}) {
  if constexpr (detail::may_hold_nan<X>) {
    return detail::share(std::forward<X>(values), [keep](const auto& x) {
      // Counting in the type of the sum lets the two share a sweep.
      const auto counted = detail::as_type<detail::element_t<X>>(!weft::isnan(x));
      return weft::nansum<Axes...>(x, keep) / weft::sum<Axes...>(counted, keep);
    });
  } else {
    return weft::mean<Axes...>(std::forward<X>(values), keep);
  }
}

/// The largest of what is not NaN, and NaN if all is.
template <int... Axes, expression X, detail::keep_option Keep = detail::dropdims_t>
auto nanmax(X&& x, Keep /*keep*/ = {}) {
  return detail::extreme_number<detail::folds::max, detail::reduced_axes<X, Axes...>(), Keep>(
      std::forward<X>(x));
}

template <int... Axes, expression X, detail::keep_option Keep = detail::dropdims_t>
auto nanmin(X&& x, Keep /*keep*/ = {}) {
  return detail::extreme_number<detail::folds::min, detail::reduced_axes<X, Axes...>(), Keep>(
      std::forward<X>(x));
}

WEFT_OTHERWISE(count_nonzero, "give the axis as in count_nonzero<1>(x)");
WEFT_OTHERWISE(nansum, "give the axis as in nansum<1>(x) or nansum<1>(x, keepdims)");
WEFT_OTHERWISE(nanmean, "give the axis as in nanmean<1>(x) or nanmean<1>(x, keepdims)");
WEFT_OTHERWISE(nanmax, "give the axis as in nanmax<1>(x) or nanmax<1>(x, keepdims)");
WEFT_OTHERWISE(nanmin, "give the axis as in nanmin<1>(x) or nanmin<1>(x, keepdims)");

}  // namespace weft
