// Lengths and cube roots.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>
#include <weft/simd/math/roots.hpp>

namespace weft {

namespace detail::ops {
struct hypot : rules::floating {
  static constexpr std::string_view name = "hypot";
  static constexpr int cost = 22;
  static constexpr int slope_cost = 4;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b) {
    return simd::hypot(a, b);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, const V& y, const V& a, unread /*b*/) {
    return a / y;
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<1>, const V& y, unread /*a*/, const V& b) {
    return b / y;
  }
};
}  // namespace detail::ops

/// `sqrt(a * a + b * b)`, with no overflow or underflow on the way.
template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto hypot(A&& a, B&& b) {
  return detail::call<detail::ops::hypot>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(hypot)

namespace detail::ops {
struct cbrt : rules::floating {
  static constexpr std::string_view name = "cbrt";
  static constexpr int cost = 23;
  static constexpr int slope_cost = 6;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::cbrt(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, const V& y, unread /*x*/) {
    return 1 / (3 * y * y);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto cbrt(X&& x) {
  return detail::call<detail::ops::cbrt>(std::forward<X>(x));
}

}  // namespace weft
