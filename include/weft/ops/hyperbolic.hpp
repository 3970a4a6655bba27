// The hyperbolic functions and their inverses. `tanh` is in transcendental.hpp.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>
#include <weft/simd/math/hyperbolic.hpp>

namespace weft {

namespace detail::ops {
struct sinh : rules::floating {
  static constexpr std::string_view name = "sinh";
  static constexpr int cost = 25;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::sinh(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return simd::cosh(x);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto sinh(X&& x) {
  return detail::call<detail::ops::sinh>(std::forward<X>(x));
}

namespace detail::ops {
struct cosh : rules::floating {
  static constexpr std::string_view name = "cosh";
  static constexpr int cost = 22;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::cosh(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return simd::sinh(x);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto cosh(X&& x) {
  return detail::call<detail::ops::cosh>(std::forward<X>(x));
}

namespace detail::ops {
struct asinh : rules::floating {
  static constexpr std::string_view name = "asinh";
  static constexpr int cost = 38;
  static constexpr int slope_cost = 13;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::asinh(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    const V a = simd::abs(x);
    return 1 / simd::select(a > math::far_on_hyperbola, a, simd::sqrt(simd::fma(a, a, 1)));
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto asinh(X&& x) {
  return detail::call<detail::ops::asinh>(std::forward<X>(x));
}

namespace detail::ops {
struct acosh : rules::floating {
  static constexpr std::string_view name = "acosh";
  static constexpr int cost = 33;
  static constexpr int slope_cost = 13;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::acosh(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return 1 / simd::select(x > math::far_on_hyperbola, x, simd::sqrt((x - 1) * (x + 1)));
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto acosh(X&& x) {
  return detail::call<detail::ops::acosh>(std::forward<X>(x));
}

namespace detail::ops {
struct atanh : rules::floating {
  static constexpr std::string_view name = "atanh";
  static constexpr int cost = 31;
  static constexpr int slope_cost = 7;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::atanh(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return 1 / ((1 - x) * (1 + x));
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto atanh(X&& x) {
  return detail::call<detail::ops::atanh>(std::forward<X>(x));
}

}  // namespace weft
