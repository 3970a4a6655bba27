// Exponentials, logarithms, powers and trigonometry.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>
#include <weft/simd/math/activation.hpp>
#include <weft/simd/math/exponential.hpp>
#include <weft/simd/math/logarithm.hpp>
#include <weft/simd/math/trigonometric.hpp>

namespace weft {

namespace detail::ops {
struct exp : rules::floating {
  static constexpr std::string_view name = "exp";
  static constexpr int cost = 12;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::exp(x);
  }
  static constexpr plain_slope slopes[] = {{1, slope_input::result}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto exp(X&& x) {
  return detail::call<detail::ops::exp>(std::forward<X>(x));
}

namespace detail::ops {
struct exp2 : rules::floating {
  static constexpr std::string_view name = "exp2";
  static constexpr int cost = 11;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::exp2(x);
  }
  static constexpr plain_slope slopes[] = {{0.693147180559945309, slope_input::result}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto exp2(X&& x) {
  return detail::call<detail::ops::exp2>(std::forward<X>(x));
}

namespace detail::ops {
struct expm1 : rules::floating {
  static constexpr std::string_view name = "expm1";
  static constexpr int cost = 19;
  static constexpr int slope_cost = 12;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::expm1(x);
  }
  /// `y + 1` would lose its digits where it is small.
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return simd::exp(x);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto expm1(X&& x) {
  return detail::call<detail::ops::expm1>(std::forward<X>(x));
}

namespace detail::ops {
struct log : rules::floating {
  static constexpr std::string_view name = "log";
  static constexpr int cost = 19;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::log(x);
  }
  static constexpr plain_slope slopes[] = {{.divisor = slope_input::first}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto log(X&& x) {
  return detail::call<detail::ops::log>(std::forward<X>(x));
}

namespace detail::ops {
struct log2 : rules::floating {
  static constexpr std::string_view name = "log2";
  static constexpr int cost = 19;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::log2(x);
  }
  static constexpr plain_slope slopes[] = {
      {.times = 1.44269504088896341, .divisor = slope_input::first}};
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto log2(X&& x) {
  return detail::call<detail::ops::log2>(std::forward<X>(x));
}

namespace detail::ops {
struct log1p : rules::floating {
  static constexpr std::string_view name = "log1p";
  static constexpr int cost = 28;
  static constexpr int slope_cost = 5;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::log1p(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return 1 / (x + 1);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto log1p(X&& x) {
  return detail::call<detail::ops::log1p>(std::forward<X>(x));
}

namespace detail::ops {
struct sin : rules::floating {
  static constexpr std::string_view name = "sin";
  static constexpr int cost = 24;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::sin(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return simd::cos(x);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto sin(X&& x) {
  return detail::call<detail::ops::sin>(std::forward<X>(x));
}

namespace detail::ops {
struct cos : rules::floating {
  static constexpr std::string_view name = "cos";
  static constexpr int cost = 24;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::cos(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return -simd::sin(x);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto cos(X&& x) {
  return detail::call<detail::ops::cos>(std::forward<X>(x));
}

namespace detail::ops {
struct tan : rules::floating {
  static constexpr std::string_view name = "tan";
  static constexpr int cost = 26;
  static constexpr int slope_cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::tan(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, const V& y, unread /*x*/) {
    return simd::fma(y, y, 1);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto tan(X&& x) {
  return detail::call<detail::ops::tan>(std::forward<X>(x));
}

namespace detail::ops {
struct tanh : rules::floating {
  static constexpr std::string_view name = "tanh";
  static constexpr int cost = 19;
  static constexpr int slope_cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::tanh(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, const V& y, unread /*x*/) {
    return simd::fnma(y, y, 1);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto tanh(X&& x) {
  return detail::call<detail::ops::tanh>(std::forward<X>(x));
}

namespace detail::ops {
struct erf : rules::floating {
  static constexpr std::string_view name = "erf";
  static constexpr int cost = 16;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::erf(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return math::slopes_on<V>::erf(x);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto erf(X&& x) {
  return detail::call<detail::ops::erf>(std::forward<X>(x));
}

namespace detail::ops {
struct atan2 : rules::floating {
  static constexpr std::string_view name = "atan2";
  static constexpr int cost = 32;
  static constexpr int slope_cost = 16;
  template <class V>
  WEFT_INLINE static auto apply(const V& y, const V& x) {
    return simd::atan2(y, x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*angle*/, const V& y, const V& x) {
    return math::slopes_on<V>::atan2(y, x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<1>, unread /*angle*/, const V& y, const V& x) {
    return -math::slopes_on<V>::atan2(x, y);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto atan2(A&& y, B&& x) {
  return detail::call<detail::ops::atan2>(std::forward<A>(y), std::forward<B>(x));
}
WEFT_COPY_NAMED_SCALARS_2(atan2)

namespace detail::ops {
struct pow : rules::exact {
  static constexpr std::string_view name = "pow";
  static constexpr int cost = 90;
  template <class A, class B>
  WEFT_INLINE static auto apply(const A& base, const B& power) {
    if constexpr (simd::reals<A>) {
      return simd::pow(base, power);
    } else {
      using bits = std::make_unsigned_t<typename B::value_type>;
      auto rest = simd::bit_cast<bits>(simd::select(power < 0, power & 1, power));
      A factor = base;
      A result = 1;
      for (std::size_t bit = 0; bit < 8 * sizeof(bits) && simd::maybe_any(rest != 0); ++bit) {
        result = simd::select((rest & 1) == 0, result, result * factor);
        factor *= factor;
        rest = rest >> 1;
      }
      return simd::select(power < 0, simd::select(simd::abs(base) == 1, result, 0), result);
    }
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& base, const V& power) {
    return math::slopes_on<V>::pow(base, power);
  }
  /// Zero to a power that is not negative has the slope 0.
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<1>, const V& y, const V& base, unread /*power*/) {
    return simd::select((base == 0) & (simd::abs(y) <= 1), V(0), y * simd::log(base));
  }
};
}  // namespace detail::ops

/// An integer to a negative power is 0, unless it is 1 or -1.
template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto pow(A&& base, B&& power) {
  return detail::call<detail::ops::pow>(std::forward<A>(base), std::forward<B>(power));
}
WEFT_COPY_NAMED_SCALARS_2(pow)

}  // namespace weft
