// Operations on the bits of integers, which are the logical operations on `bool`.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>

namespace weft {

namespace detail::ops {

/// `b` as the type `A`: two `bool` values may be masks of different lane types.
template <class A, class B>
WEFT_INLINE A matching(const B& b) {
  if constexpr (std::is_same_v<A, B>) {
    return b;
  } else {
    return A::from(b);
  }
}

}  // namespace detail::ops

namespace detail::ops {
struct bit_and : rules::bitwise {
  static constexpr std::string_view name = "operator&";
  static constexpr int cost = 1;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return a & ops::matching<A>(b);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator&(A&& a, B&& b) {
  return detail::call<detail::ops::bit_and>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator&)

namespace detail::ops {
struct bit_or : rules::bitwise {
  static constexpr std::string_view name = "operator|";
  static constexpr int cost = 1;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return a | ops::matching<A>(b);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator|(A&& a, B&& b) {
  return detail::call<detail::ops::bit_or>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator|)

namespace detail::ops {
struct bit_xor : rules::bitwise {
  static constexpr std::string_view name = "operator^";
  static constexpr int cost = 1;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return a ^ ops::matching<A>(b);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator^(A&& a, B&& b) {
  return detail::call<detail::ops::bit_xor>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator^)

namespace detail::ops {
struct bit_not : rules::bitwise {
  static constexpr std::string_view name = "operator~";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return ~x;
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto operator~(X&& x) {
  return detail::call<detail::ops::bit_not>(std::forward<X>(x));
}

namespace detail::ops {
struct logical_not {
  static constexpr std::string_view name = "operator!";
  static constexpr int cost = 1;
  static constexpr signature types(operand_type /*x*/) { return uniform_signature(dtype::boolean); }
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return ~x;
  }
};
}  // namespace detail::ops

/// Whether each element is zero.
template <operand X>
WEFT_INLINE auto operator!(X&& x) {
  return detail::call<detail::ops::logical_not>(std::forward<X>(x));
}

}  // namespace weft
