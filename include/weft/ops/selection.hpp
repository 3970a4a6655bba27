// Operations that choose among their operands, and `cast`.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>

namespace weft {

namespace detail::ops {
struct minimum : rules::choosing {
  static constexpr std::string_view name = "minimum";
  static constexpr int cost = 2;
  static constexpr int slope_cost = 4;
  static constexpr bool selects = true;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b) {
    return simd::minimum(a, b);
  }
  /// Equal operands share the gradient.
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& a, const V& b) {
    return simd::select(b < a, V(0), simd::select(a == b, V(0.5F), 1));
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<1>, unread /*y*/, const V& a, const V& b) {
    return slope(wrt<0>{}, {}, b, a);
  }
};
}  // namespace detail::ops

/// NaN if either is.
template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto minimum(A&& a, B&& b) {
  return detail::call<detail::ops::minimum>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(minimum)

namespace detail::ops {
struct maximum : rules::choosing {
  static constexpr std::string_view name = "maximum";
  static constexpr int cost = 2;
  static constexpr int slope_cost = 4;
  static constexpr bool selects = true;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b) {
    return simd::maximum(a, b);
  }
  /// Equal operands share the gradient.
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& a, const V& b) {
    return simd::select(a < b, V(0), simd::select(a == b, V(0.5F), 1));
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<1>, unread /*y*/, const V& a, const V& b) {
    return slope(wrt<0>{}, {}, b, a);
  }
};
}  // namespace detail::ops

/// NaN if either is.
template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto maximum(A&& a, B&& b) {
  return detail::call<detail::ops::maximum>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(maximum)

namespace detail::ops {
struct clip : rules::choosing {
  static constexpr std::string_view name = "clip";
  static constexpr int cost = 4;
  template <class V>
  WEFT_INLINE static auto apply(const V& x, const V& low, const V& high) {
    return simd::minimum(simd::maximum(x, low), high);
  }
  /// `x` takes the whole gradient where it equals a bound.
  template <simd::reals V>
  WEFT_INLINE static typename V::mask_type slope(wrt<0>, unread /*y*/, const V& x, const V& low,
                                                 const V& high) {
    return (low <= x) & (x <= high);
  }
  template <simd::reals V>
  WEFT_INLINE static typename V::mask_type slope(wrt<1>, unread /*y*/, const V& x, const V& low,
                                                 const V& high) {
    return (x < low) & (low <= high);
  }
  template <simd::reals V>
  WEFT_INLINE static typename V::mask_type slope(wrt<2>, unread /*y*/, const V& x, const V& low,
                                                 const V& high) {
    return (high < x) | (high < low);
  }
};
}  // namespace detail::ops

/// `minimum(maximum(x, low), high)`.
template <detail::forwardable A, detail::forwardable B, detail::forwardable C>
requires operands<A, B, C> WEFT_INLINE auto clip(A&& x, B&& low, C&& high) {
  return detail::call<detail::ops::clip>(std::forward<A>(x), std::forward<B>(low),
                                         std::forward<C>(high));
}
WEFT_COPY_NAMED_SCALARS_3(clip)

namespace detail::ops {
struct where {
  static constexpr std::string_view name = "where";
  static constexpr int cost = 1;
  static constexpr signature types(operand_type /*condition*/, operand_type a, operand_type b) {
    signature s = rules::common::types(a, b);
    s.operands[0] = dtype::boolean;
    return s;
  }
  template <class A, class B, class C>
  WEFT_INLINE static auto apply(const A& condition, const B& a, const C& b) {
    return simd::select(condition, a, b);
  }
  static constexpr plain_slope slopes[] = {
      {0}, {.when = slope_input::first}, {.unless = slope_input::first}};
};
}  // namespace detail::ops

/// `a` where `condition` is not zero, and `b` elsewhere. Both are computed.
template <detail::forwardable A, detail::forwardable B, detail::forwardable C>
requires operands<A, B, C> WEFT_INLINE auto where(A&& condition, B&& a, C&& b) {
  return detail::call<detail::ops::where>(std::forward<A>(condition), std::forward<B>(a),
                                          std::forward<C>(b));
}
WEFT_COPY_NAMED_SCALARS_3(where)

namespace detail::ops {
template <class T>
struct cast {
  static constexpr std::string_view name = "cast";
  static constexpr int cost = 2;
  static constexpr signature types(operand_type /*x*/) { return uniform_signature(dtype_of<T>); }
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    if constexpr (half_element<T>) {
      return simd::round_to<T>(x);
    } else {
      return x;
    }
  }
  static constexpr plain_slope slopes[] = {{1}};
};

/// A conversion to `float` that the library makes, and not the user: its result is a weak float.
struct weaken : cast<float> {};

/// A conversion from real to complex that the library makes. A weak float stays weak.
struct as_complex : cast<std::complex<float>> {
  static constexpr signature types(operand_type x) {
    return uniform_signature(complex_type(x.type));
  }
};
}  // namespace detail::ops

namespace detail {
template <inexact_element T>
inline constexpr widening widening_of<ops::cast<T>> = widening::never;
template <>
inline constexpr widening widening_of<ops::weaken> = widening::always;
}  // namespace detail

/// Converts as `static_cast` does. docs/numbers.md says what becomes of values out of range.
template <element T, operand X>
WEFT_INLINE auto cast(X&& x) {
  constexpr bool keeps_parts =
      !detail::is_complex(detail::operand_type_of<detail::marker_t<X>>.type) ||
      detail::complex_element<T> || std::is_same_v<T, bool>;
  static_assert(keeps_parts,
                "weft::cast: this would drop the imaginary parts; say real(z) or abs(z)");
  return detail::call<detail::ops::cast<T>>(std::forward<X>(x));
}

WEFT_OTHERWISE(where, "it takes a condition and two values: where(x > 0, x, 0)");
WEFT_OTHERWISE(cast, "give the element type as in cast<float>(x)");

}  // namespace weft
