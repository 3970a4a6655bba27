// Logarithms to base ten, and sums of numbers that are held as logarithms.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>
#include <weft/simd/math/log10_logaddexp.hpp>

namespace weft {

namespace detail::ops {
struct log10 : rules::floating {
  static constexpr std::string_view name = "log10";
  static constexpr int cost = 21;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::log10(x);
  }
  static constexpr plain_slope slopes[] = {
      {.times = 0.434294481903251828, .divisor = slope_input::first}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto log10(X&& x) {
  return detail::call<detail::ops::log10>(std::forward<X>(x));
}

namespace detail::ops {
struct logaddexp : rules::floating {
  static constexpr std::string_view name = "logaddexp";
  static constexpr int cost = 55;
  static constexpr int slope_cost = 19;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b) {
    return simd::logaddexp(a, b);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& a, const V& b) {
    return math::slopes_on<V>::logaddexp(a, b);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<1>, unread /*y*/, const V& a, const V& b) {
    return math::slopes_on<V>::logaddexp(b, a);
  }
};
}  // namespace detail::ops

/// `log(exp(a) + exp(b))`, with no overflow on the way.
template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto logaddexp(A&& a, B&& b) {
  return detail::call<detail::ops::logaddexp>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(logaddexp)

}  // namespace weft
