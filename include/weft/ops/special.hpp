// The complementary error function, and the logarithm of the gamma function.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>
#include <weft/simd/math/special.hpp>

namespace weft {

namespace detail::ops {
struct erfc : rules::floating {
  static constexpr std::string_view name = "erfc";
  static constexpr int cost = 45;
  static constexpr int slope_cost = 18;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::erfc(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return -math::slopes_on<V>::erf(x);
  }
};
}  // namespace detail::ops

/// `1 - erf(x)`, with all its digits where that is tiny.
template <operand X>
WEFT_INLINE auto erfc(X&& x) {
  return detail::call<detail::ops::erfc>(std::forward<X>(x));
}

namespace detail::ops {
struct lgamma : rules::floating {
  static constexpr std::string_view name = "lgamma";
  static constexpr int cost = 55;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::lgamma(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return math::slopes_on<V>::lgamma(x);
  }
};
}  // namespace detail::ops

/// The logarithm of the size of the gamma function. It is infinite at 0, -1, -2 and so on.
template <operand X>
WEFT_INLINE auto lgamma(X&& x) {
  return detail::call<detail::ops::lgamma>(std::forward<X>(x));
}

}  // namespace weft
