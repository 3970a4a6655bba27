// The angle with a given sine, cosine or tangent.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>
#include <weft/simd/math/inverse_trigonometric.hpp>

namespace weft {

namespace detail::ops {
struct asin : rules::floating {
  static constexpr std::string_view name = "asin";
  static constexpr int cost = 20;
  static constexpr int slope_cost = 10;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::asin(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return 1 / simd::sqrt((1 - x) * (1 + x));
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto asin(X&& x) {
  return detail::call<detail::ops::asin>(std::forward<X>(x));
}

namespace detail::ops {
struct acos : rules::floating {
  static constexpr std::string_view name = "acos";
  static constexpr int cost = 21;
  static constexpr int slope_cost = 10;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::acos(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return -1 / simd::sqrt((1 - x) * (1 + x));
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto acos(X&& x) {
  return detail::call<detail::ops::acos>(std::forward<X>(x));
}

namespace detail::ops {
struct atan : rules::floating {
  static constexpr std::string_view name = "atan";
  static constexpr int cost = 22;
  static constexpr int slope_cost = 5;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::atan(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return 1 / simd::fma(x, x, 1);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto atan(X&& x) {
  return detail::call<detail::ops::atan>(std::forward<X>(x));
}

}  // namespace weft
