// Operations that give `bool`.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>
#include <weft/simd/math/common.hpp>

namespace weft {

namespace detail::ops {

/// `a < b` by value, for lanes of one size that may differ in signedness.
template <class A, class B>
WEFT_INLINE auto is_below(const A& a, const B& b) {
  if constexpr (std::is_same_v<A, B>) {
    return a < b;
  } else if constexpr (std::is_signed_v<typename A::value_type>) {
    return simd::mask_cast<typename B::value_type>(a < 0) | (B::from_bits(a) < b);
  } else {
    return simd::mask_cast<typename A::value_type>(b >= 0) & (a < A::from_bits(b));
  }
}

template <class A, class B>
WEFT_INLINE auto is_at_most(const A& a, const B& b) {
  if constexpr (std::is_same_v<A, B>) {
    return a <= b;
  } else {
    return ~ops::is_below(b, a);
  }
}

template <class A, class B>
WEFT_INLINE auto is_same_value(const A& a, const B& b) {
  if constexpr (std::is_same_v<A, B>) {
    return a == b;
  } else {
    using S = simd::rebind_t<A, std::make_signed_t<typename A::value_type>>;
    return (S::from_bits(a) == S::from_bits(b)) & (S::from_bits(a) >= 0);
  }
}

}  // namespace detail::ops

namespace detail::ops {
struct equal : rules::comparing {
  static constexpr std::string_view name = "operator==";
  static constexpr int cost = 1;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return ops::is_same_value(a, b);
  }
};
}  // namespace detail::ops

template <class A, class B>
requires operands<A, B> WEFT_INLINE auto operator==(A&& a, B&& b) {
  return detail::call<detail::ops::equal>(std::forward<A>(a), std::forward<B>(b));
}

namespace detail::ops {
struct not_equal : rules::comparing {
  static constexpr std::string_view name = "operator!=";
  static constexpr int cost = 1;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return ~ops::is_same_value(a, b);
  }
};
}  // namespace detail::ops

template <class A, class B>
requires operands<A, B> WEFT_INLINE auto operator!=(A&& a, B&& b) {
  return detail::call<detail::ops::not_equal>(std::forward<A>(a), std::forward<B>(b));
}

namespace detail::ops {
struct less : rules::comparing {
  static constexpr std::string_view name = "operator<";
  static constexpr int cost = 1;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return ops::is_below(a, b);
  }
};
}  // namespace detail::ops

template <class A, class B>
requires operands<A, B> WEFT_INLINE auto operator<(A&& a, B&& b) {
  return detail::call<detail::ops::less>(std::forward<A>(a), std::forward<B>(b));
}

namespace detail::ops {
struct less_equal : rules::comparing {
  static constexpr std::string_view name = "operator<=";
  static constexpr int cost = 1;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return ops::is_at_most(a, b);
  }
};
}  // namespace detail::ops

template <class A, class B>
requires operands<A, B> WEFT_INLINE auto operator<=(A&& a, B&& b) {
  return detail::call<detail::ops::less_equal>(std::forward<A>(a), std::forward<B>(b));
}

namespace detail::ops {
struct greater : rules::comparing {
  static constexpr std::string_view name = "operator>";
  static constexpr int cost = 1;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return ops::is_below(b, a);
  }
};
}  // namespace detail::ops

template <class A, class B>
requires operands<A, B> WEFT_INLINE auto operator>(A&& a, B&& b) {
  return detail::call<detail::ops::greater>(std::forward<A>(a), std::forward<B>(b));
}

namespace detail::ops {
struct greater_equal : rules::comparing {
  static constexpr std::string_view name = "operator>=";
  static constexpr int cost = 1;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return ops::is_at_most(b, a);
  }
};
}  // namespace detail::ops

template <class A, class B>
requires operands<A, B> WEFT_INLINE auto operator>=(A&& a, B&& b) {
  return detail::call<detail::ops::greater_equal>(std::forward<A>(a), std::forward<B>(b));
}

namespace detail::ops {
struct isnan : rules::classifying {
  static constexpr std::string_view name = "isnan";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return x != x;
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto isnan(X&& x) {
  return detail::call<detail::ops::isnan>(std::forward<X>(x));
}

namespace detail::ops {
struct isinf : rules::classifying {
  static constexpr std::string_view name = "isinf";
  static constexpr int cost = 2;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    if constexpr (simd::reals<V>) {
      return simd::abs(x) == math::format_of<V>::infinity;
    } else {
      return x != x;
    }
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto isinf(X&& x) {
  return detail::call<detail::ops::isinf>(std::forward<X>(x));
}

namespace detail::ops {
struct isfinite : rules::classifying {
  static constexpr std::string_view name = "isfinite";
  static constexpr int cost = 2;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    if constexpr (simd::reals<V>) {
      return simd::abs(x) < math::format_of<V>::infinity;
    } else {
      return x == x;
    }
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto isfinite(X&& x) {
  return detail::call<detail::ops::isfinite>(std::forward<X>(x));
}

}  // namespace weft
