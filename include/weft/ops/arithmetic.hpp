// Arithmetic. Integers wrap, and never trap.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>
#include <weft/simd/math/division.hpp>

namespace weft {

namespace detail::ops {
struct add : rules::common {
  static constexpr std::string_view name = "operator+";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b) {
    return a + b;
  }
  static constexpr plain_slope slopes[] = {{1}, {1}};
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator+(A&& a, B&& b) {
  return detail::call<detail::ops::add>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator+)

namespace detail::ops {
struct subtract : rules::numeric {
  static constexpr std::string_view name = "operator-";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b) {
    return a - b;
  }
  static constexpr plain_slope slopes[] = {{1}, {-1}};
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator-(A&& a, B&& b) {
  return detail::call<detail::ops::subtract>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator-)

namespace detail::ops {
struct multiply : rules::common {
  static constexpr std::string_view name = "operator*";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b) {
    return a * b;
  }
  static constexpr plain_slope slopes[] = {{1, slope_input::second}, {1, slope_input::first}};
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator*(A&& a, B&& b) {
  return detail::call<detail::ops::multiply>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator*)

namespace detail::ops {
struct divide : rules::floating {
  static constexpr std::string_view name = "operator/";
  static constexpr int cost = 4;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b) {
    return a / b;
  }
  static constexpr plain_slope slopes[] = {{.divisor = slope_input::second},
                                           {-1, slope_input::result, slope_input::second}};
};
}  // namespace detail::ops

/// Integers divide as `float`; `floor_divide` keeps them.
template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto operator/(A&& a, B&& b) {
  return detail::call<detail::ops::divide>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(operator/)

namespace detail::ops {
struct negate : rules::numeric {
  static constexpr std::string_view name = "operator-";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return -x;
  }
  static constexpr plain_slope slopes[] = {{-1}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto operator-(X&& x) {
  return detail::call<detail::ops::negate>(std::forward<X>(x));
}

namespace detail::ops {
struct identity : rules::common {
  static constexpr std::string_view name = "operator+";
  static constexpr int cost = 0;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return x;
  }
  static constexpr plain_slope slopes[] = {{1}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto operator+(X&& x) {
  return detail::call<detail::ops::identity>(std::forward<X>(x));
}

namespace detail::ops {
struct fma : rules::common {
  static constexpr std::string_view name = "fma";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b, const V& c) {
    return simd::fma(a, b, c);
  }
  static constexpr plain_slope slopes[] = {{1, slope_input::second}, {1, slope_input::first}, {1}};
};
}  // namespace detail::ops

/// `a * b + c`, rounded once where the instruction set can: everywhere but on SSE2.
template <detail::forwardable A, detail::forwardable B, detail::forwardable C>
requires operands<A, B, C> WEFT_INLINE auto fma(A&& a, B&& b, C&& c) {
  return detail::call<detail::ops::fma>(std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
}
WEFT_COPY_NAMED_SCALARS_3(fma)

namespace detail::ops {
struct square : rules::exact {
  static constexpr std::string_view name = "square";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return x * x;
  }
  static constexpr plain_slope slopes[] = {{2, slope_input::first}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto square(X&& x) {
  return detail::call<detail::ops::square>(std::forward<X>(x));
}

namespace detail::ops {
struct reciprocal : rules::floating {
  static constexpr std::string_view name = "reciprocal";
  static constexpr int cost = 4;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return 1 / x;
  }
  static constexpr plain_slope slopes[] = {{-1, slope_input::result, slope_input::first}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto reciprocal(X&& x) {
  return detail::call<detail::ops::reciprocal>(std::forward<X>(x));
}

namespace detail::ops {
struct sqrt : rules::floating {
  static constexpr std::string_view name = "sqrt";
  static constexpr int cost = 5;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::sqrt(x);
  }
  static constexpr plain_slope slopes[] = {{.times = 0.5, .divisor = slope_input::result}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto sqrt(X&& x) {
  return detail::call<detail::ops::sqrt>(std::forward<X>(x));
}

namespace detail::ops {
struct rsqrt : rules::floating {
  static constexpr std::string_view name = "rsqrt";
  static constexpr int cost = 7;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return 1 / simd::sqrt(x);
  }
  static constexpr int slope_cost = 5;
  /// The cube of `y` would triple its error. The `abs` is for -0.
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, const V& y, const V& x) {
    return V(-0.5) * y / simd::abs(x);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto rsqrt(X&& x) {
  return detail::call<detail::ops::rsqrt>(std::forward<X>(x));
}

namespace detail::ops {
struct floor_divide : rules::exact {
  static constexpr std::string_view name = "floor_divide";
  static constexpr int cost = 30;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return math::divide_floor(a, b).quotient;
  }
  static constexpr plain_slope slopes[] = {{0}, {0}};
};
}  // namespace detail::ops

/// Python's `a // b`. An integer divided by zero gives 0.
template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto floor_divide(A&& a, B&& b) {
  return detail::call<detail::ops::floor_divide>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(floor_divide)

namespace detail::ops {
struct remainder : rules::exact {
  static constexpr std::string_view name = "remainder";
  static constexpr int cost = 30;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& a, const B& b) {
    return math::divide_floor(a, b).remainder;
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, unread /*a*/, const V& /*b*/) {
    return V(1);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<1>, unread /*y*/, const V& a, const V& b) {
    return -simd::floor_divide(a, b);
  }
};
}  // namespace detail::ops

/// Python's `a % b`, which has the sign of `b`. For integers it is 0 where `b` is.
template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto remainder(A&& a, B&& b) {
  return detail::call<detail::ops::remainder>(std::forward<A>(a), std::forward<B>(b));
}
WEFT_COPY_NAMED_SCALARS_2(remainder)

}  // namespace weft
