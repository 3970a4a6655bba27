// Operations that give `bool`.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/by_value.hpp>
#include <weft/ops/call.hpp>
#include <weft/ops/thresholds.hpp>
#include <weft/simd/math/common.hpp>

namespace weft {

namespace detail::ops {
struct equal : rules::comparing {
  static constexpr std::string_view name = "operator==";
  static constexpr int cost = 1;
  static constexpr outcomes holds{false, true, false};
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return detail::is_same_value(a, b);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator==(A&& a, B&& b) {
  return detail::call<detail::ops::equal>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator==)

namespace detail::ops {
struct not_equal : rules::comparing {
  static constexpr std::string_view name = "operator!=";
  static constexpr int cost = 1;
  static constexpr outcomes holds{true, false, true};
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return ~detail::is_same_value(a, b);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator!=(A&& a, B&& b) {
  return detail::call<detail::ops::not_equal>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator!=)

namespace detail::ops {
struct less : rules::comparing {
  static constexpr std::string_view name = "operator<";
  static constexpr int cost = 1;
  static constexpr outcomes holds{true, false, false};
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return detail::is_below(a, b);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator<(A&& a, B&& b) {
  return detail::call<detail::ops::less>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator<)

namespace detail::ops {
struct less_equal : rules::comparing {
  static constexpr std::string_view name = "operator<=";
  static constexpr int cost = 1;
  static constexpr outcomes holds{true, true, false};
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return detail::is_at_most(a, b);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator<=(A&& a, B&& b) {
  return detail::call<detail::ops::less_equal>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator<=)

namespace detail::ops {
struct greater : rules::comparing {
  static constexpr std::string_view name = "operator>";
  static constexpr int cost = 1;
  static constexpr outcomes holds{false, false, true};
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return detail::is_below(b, a);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator>(A&& a, B&& b) {
  return detail::call<detail::ops::greater>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator>)

namespace detail::ops {
struct greater_equal : rules::comparing {
  static constexpr std::string_view name = "operator>=";
  static constexpr int cost = 1;
  static constexpr outcomes holds{false, true, true};
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return detail::is_at_most(b, a);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator>=(A&& a, B&& b) {
  return detail::call<detail::ops::greater_equal>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator>=)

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
