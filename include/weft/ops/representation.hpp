// Operations on how a floating number is stored.
#pragma once

#include <string_view>
#include <utility>

#include <weft/base/element_types.hpp>
#include <weft/ops/call.hpp>
#include <weft/simd/math/representation.hpp>

namespace weft {

namespace detail::ops {
struct signbit : rules::classifying {
  static constexpr std::string_view name = "signbit";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    if constexpr (simd::reals<V>) {
      return simd::signbit(x);
    } else {
      return x < 0;
    }
  }
};
}  // namespace detail::ops

/// `x < 0`, but also true for -0, and for NaN with that bit.
template <operand X>
WEFT_INLINE auto signbit(X&& x) {
  return detail::call<detail::ops::signbit>(std::forward<X>(x));
}

namespace detail::ops {
struct nextafter : rules::floating {
  static constexpr std::string_view name = "nextafter";
  static constexpr int cost = 12;
  static constexpr int slope_cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& from, const V& to) {
    return simd::nextafter(from, to);
  }
  template <simd::reals V>
  WEFT_INLINE static typename V::mask_type slope(wrt<0>, unread /*y*/, const V& from, const V& to) {
    return from != to;
  }
  static no_slope slope(wrt<1>, unread /*y*/, unread /*from*/, unread /*to*/) { return {}; }
};

/// A 16-bit float is held in a `float`, so it moves by a little over half a step, and is rounded.
template <class Half>
struct nextafter_half : nextafter {
  static constexpr int cost = 24;
  template <class V>
  WEFT_INLINE static auto apply(const V& given_from, const V& given_to) {
    constexpr bool is_f16 = std::is_same_v<Half, f16>;
    constexpr auto largest = static_cast<float>(finfo<Half>.max);
    const V from = simd::round_to<Half>(given_from);
    const V to = simd::round_to<Half>(given_to);
    const V size = simd::abs(from);
    const V step =
        simd::at_least(size * (is_f16 ? 0x1.1p-11F : 0x1.1p-8F), is_f16 ? 0x1p-24F : 0x1p-133F);
    const V start = simd::select(from == 0, simd::copysign(from, to), from);
    const V moved = simd::select((start < to) ^ simd::signbit(start), size + step, size - step);
    const V next = simd::select(size > largest, V(largest), simd::round_to<Half>(moved));
    return simd::select((from < to) | (to < from), simd::flip_sign(next, start),
                        simd::nextafter(from, to));
  }
};
}  // namespace detail::ops

/// The value of the result's type that follows `from` in the direction of `to`.
template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto nextafter(A&& from, B&& to) {
  using T = detail::result_t<detail::ops::nextafter, detail::marker_t<A>, detail::marker_t<B>>;
  using Op = std::conditional_t<detail::half_element<T>, detail::ops::nextafter_half<T>,
                                detail::ops::nextafter>;
  return detail::call<Op>(std::forward<A>(from), std::forward<B>(to));
}
WEFT_COPY_NAMED_SCALARS_2(nextafter)

}  // namespace weft
