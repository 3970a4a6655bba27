// Signs, and rounding to whole numbers.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>

namespace weft {

namespace detail::ops {
struct abs : rules::common {
  static constexpr std::string_view name = "abs";
  static constexpr int cost = 1;
  static constexpr int slope_cost = 4;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::abs(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return simd::select(x < 0, V(-1), simd::zero_unless(x > 0, V(1)));
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto abs(X&& x) {
  return detail::call<detail::ops::abs>(std::forward<X>(x));
}

namespace detail::ops {
struct sign : rules::common {
  static constexpr std::string_view name = "sign";
  static constexpr int cost = 4;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::select(x > 0, V(1), simd::select(x < 0, -V(1), simd::abs(x)));
  }
  static constexpr plain_slope slopes[] = {{0}};
};
}  // namespace detail::ops

/// -1, 0 or 1; NaN for NaN.
template <operand X>
WEFT_INLINE auto sign(X&& x) {
  return detail::call<detail::ops::sign>(std::forward<X>(x));
}

namespace detail::ops {
struct copysign : rules::floating {
  static constexpr std::string_view name = "copysign";
  static constexpr int cost = 2;
  static constexpr int slope_cost = 6;
  template <class V>
  WEFT_INLINE static auto apply(const V& size, const V& direction) {
    return simd::copysign(size, direction);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& size, const V& direction) {
    return simd::flip_sign(abs::slope(wrt<0>{}, {}, size), direction);
  }
  static no_slope slope(wrt<1>, unread /*y*/, unread /*size*/, unread /*direction*/) { return {}; }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto copysign(A&& size, B&& direction) {
  return detail::call<detail::ops::copysign>(std::forward<A>(size), std::forward<B>(direction));
}
WEFT_COPY_NAMED_SCALARS_2(copysign)

namespace detail::ops {
struct floor : rules::common {
  static constexpr std::string_view name = "floor";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    if constexpr (simd::reals<V>) {
      return simd::floor(x);
    } else {
      return x;
    }
  }
  static constexpr plain_slope slopes[] = {{0}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto floor(X&& x) {
  return detail::call<detail::ops::floor>(std::forward<X>(x));
}

namespace detail::ops {
struct ceil : rules::common {
  static constexpr std::string_view name = "ceil";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    if constexpr (simd::reals<V>) {
      return simd::ceil(x);
    } else {
      return x;
    }
  }
  static constexpr plain_slope slopes[] = {{0}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto ceil(X&& x) {
  return detail::call<detail::ops::ceil>(std::forward<X>(x));
}

namespace detail::ops {
struct round : rules::common {
  static constexpr std::string_view name = "round";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    if constexpr (simd::reals<V>) {
      return simd::round(x);
    } else {
      return x;
    }
  }
  static constexpr plain_slope slopes[] = {{0}};
};
}  // namespace detail::ops

/// Ties go to the even number.
template <operand X>
WEFT_INLINE auto round(X&& x) {
  return detail::call<detail::ops::round>(std::forward<X>(x));
}

namespace detail::ops {
struct trunc : rules::common {
  static constexpr std::string_view name = "trunc";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    if constexpr (simd::reals<V>) {
      return simd::trunc(x);
    } else {
      return x;
    }
  }
  static constexpr plain_slope slopes[] = {{0}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto trunc(X&& x) {
  return detail::call<detail::ops::trunc>(std::forward<X>(x));
}

}  // namespace weft
