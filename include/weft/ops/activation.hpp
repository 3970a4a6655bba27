// Activation functions.
#pragma once

#include <string_view>
#include <utility>

#include <weft/ops/call.hpp>
#include <weft/simd/math/activation.hpp>

namespace weft {

namespace detail::ops {
struct relu : rules::common {
  static constexpr std::string_view name = "relu";
  static constexpr int cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::at_least(x, 0);
  }
  template <simd::reals V>
  WEFT_INLINE static typename V::mask_type slope(wrt<0>, const V& y, unread /*x*/) {
    return y > 0;
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto relu(X&& x) {
  return detail::call<detail::ops::relu>(std::forward<X>(x));
}

namespace detail::ops {
struct leaky_relu : rules::floating {
  static constexpr std::string_view name = "leaky_relu";
  static constexpr int cost = 3;
  static constexpr bool selects = true;
  template <class V>
  WEFT_INLINE static auto apply(const V& x, const V& slope) {
    return simd::select(x > 0, x, x * slope);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x, const V& factor) {
    return simd::select(x > 0, V(1), factor);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<1>, unread /*y*/, const V& x, unread /*factor*/) {
    return simd::select(x > 0, V(0), x);
  }
};
}  // namespace detail::ops

template <detail::forwardable A, detail::forwardable B>
requires operands<A, B> WEFT_INLINE auto leaky_relu(A&& x, B&& slope) {
  return detail::call<detail::ops::leaky_relu>(std::forward<A>(x), std::forward<B>(slope));
}
WEFT_COPY_NAMED_SCALARS_2(leaky_relu)

namespace detail::ops {
struct sigmoid : rules::floating {
  static constexpr std::string_view name = "sigmoid";
  static constexpr int cost = 16;
  static constexpr int slope_cost = 1;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::sigmoid(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, const V& y, unread /*x*/) {
    return simd::fnma(y, y, y);
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto sigmoid(X&& x) {
  return detail::call<detail::ops::sigmoid>(std::forward<X>(x));
}

namespace detail::ops {
struct silu : rules::floating {
  static constexpr std::string_view name = "silu";
  static constexpr int cost = 16;
  static constexpr int slope_cost = 22;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::silu(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return math::slopes_on<V>::silu(x);
  }
};
}  // namespace detail::ops

/// `x * sigmoid(x)`.
template <operand X>
WEFT_INLINE auto silu(X&& x) {
  return detail::call<detail::ops::silu>(std::forward<X>(x));
}

namespace detail::ops {
struct gelu : rules::floating {
  static constexpr std::string_view name = "gelu";
  static constexpr int cost = 18;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::gelu(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return math::slopes_on<V>::gelu(x);
  }
};
}  // namespace detail::ops

/// `x * (1 + erf(x / sqrt(2))) / 2`.
template <operand X>
WEFT_INLINE auto gelu(X&& x) {
  return detail::call<detail::ops::gelu>(std::forward<X>(x));
}

namespace detail::ops {
struct gelu_tanh : rules::floating {
  static constexpr std::string_view name = "gelu_tanh";
  static constexpr int cost = 20;
  static constexpr int slope_cost = 28;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::gelu_tanh(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return math::slopes_on<V>::gelu_tanh(x);
  }
};
}  // namespace detail::ops

/// The approximation of `gelu` by `tanh`.
template <operand X>
WEFT_INLINE auto gelu_tanh(X&& x) {
  return detail::call<detail::ops::gelu_tanh>(std::forward<X>(x));
}

namespace detail::ops {
struct softplus : rules::floating {
  static constexpr std::string_view name = "softplus";
  static constexpr int cost = 42;
  static constexpr int slope_cost = 16;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return simd::softplus(x);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return simd::sigmoid(x);
  }
};
}  // namespace detail::ops

/// `log(1 + exp(x))`, without overflow.
template <operand X>
WEFT_INLINE auto softplus(X&& x) {
  return detail::call<detail::ops::softplus>(std::forward<X>(x));
}

namespace detail::ops {
struct hardswish : rules::floating {
  static constexpr std::string_view name = "hardswish";
  static constexpr int cost = 7;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return x * (simd::at_most(simd::at_least(x + 3, 0), 6) / 6);
  }
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, unread /*y*/, const V& x) {
    return simd::select(x <= -3, V(0), simd::select(x < 3, simd::fma(x, 2, 3) / 6, 1));
  }
};
}  // namespace detail::ops

template <operand X>
WEFT_INLINE auto hardswish(X&& x) {
  return detail::call<detail::ops::hardswish>(std::forward<X>(x));
}

}  // namespace weft
