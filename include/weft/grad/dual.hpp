// The derivative of a user's `elementwise` function, found by calling it on dual numbers.
//
// Every argument becomes a dual number, even one that is held constant, so that the function can
// assign one to another as it did before.
#pragma once

#include <type_traits>
#include <utility>

#include <weft/grad/dual_lanes.hpp>
#include <weft/ops/call.hpp>

namespace weft::detail {

template <class T, class V, bool InDouble>
struct element_value<T, dual<V>, InDouble>
    : many_elements, compound_assignments<element_value<T, dual<V>, InDouble>> {
  using value_type = T;
  using plain_type = element_value<T, V, InDouble>;

  dual<V> value;

  WEFT_INLINE explicit element_value(const dual<V>& lanes) : value(lanes) {}

  template <scalar S>
  WEFT_INLINE element_value(S x) : value{plain_type(x).value} {}

  template <class U, class W>
  WEFT_INLINE element_value(const element_value<U, dual<W>, InDouble>& other)
      : value{plain_type(other.plain()).value} {
    if constexpr (simd::reals<V> && simd::reals<W>) {
      value.change = other.value.change.template as<V>();
    }
  }

  WEFT_INLINE plain_type plain() const { return plain_type(value.lanes); }
};

template <class X>
concept dual_element = requires {
  typename X::plain_type;
};

template <class X>
concept has_tangent = dual_element<X> && floating_element<typename X::value_type>;

template <class X>
WEFT_INLINE auto without_tangent(const X& x) {
  if constexpr (dual_element<X>) {
    return x.plain();
  } else {
    return x;
  }
}

/// The lanes that an operation which takes a `T` gets for `x`.
template <class T, class Like, class X>
WEFT_INLINE auto operand_lanes(const X& x) {
  if constexpr (dual_element<X>) {
    return detail::convert_value<T, typename X::value_type>(x.value.lanes);
  } else {
    return detail::value_of<T, Like>(x);
  }
}

/// Adds to the change of `y` the share of `x`, which is operand `K` among `xs`.
template <class Op, int K, class V, class Own, int... I, class... X>
WEFT_INLINE void add_share(dual<V>& y, const Own& x, std::integer_sequence<int, I...> /*indices*/,
                           const X&... xs) {
  if constexpr (has_tangent<Own> && slope_kind_of<Op, K, sizeof...(X)> != slope_kind::zero) {
    if (x.value.change.depends == dependence::none) return;
    y.change.add(
        detail::chained<Op, K>(x.value.change.template as<V>(), y.lanes,
                               detail::operand_lanes<operand_t<Op, I, marker_t<X>...>, V>(xs)...));
  }
}

template <class Given, int... I, class... X>
requires(dual_element<X> || ...)
    WEFT_INLINE auto call_now(std::integer_sequence<int, I...> indices, const X&... xs) {
  constexpr bool is_in_double = first_value<X...>::is_in_double;
  using Op = std::conditional_t<is_in_double, widened_op_t<Given, marker_t<X>...>, Given>;
  using T = result_t<Op, marker_t<X>...>;
  auto plain = detail::call_now<Given>(indices, detail::without_tangent(xs)...);
  using V = decltype(plain.value);
  dual<V> y{plain.value};
  if constexpr (inexact_element<T> && (has_tangent<X> || ...)) {
    constexpr bool is_real = floating_element<T> && !(complex_element<marker_t<X>> || ...);
    constexpr bool has_rule = has_plain_slopes<Op> || has_slope_function<Op, sizeof...(X)>;
    static_assert(is_real && has_rule,
                  "weft::elementwise: this function uses an operation that has no gradient, such "
                  "as one of complex numbers; detach its operands, or use custom_gradient");
    if constexpr (is_real && has_rule) (detail::add_share<Op, I>(y, xs, indices, xs...), ...);
  }
  return detail::make_element<T, is_in_double>(y);
}

/// `x` as a dual number, which is the argument of the derivative or else a constant.
template <bool IsArgument, class T, class V, bool InDouble>
WEFT_INLINE auto as_dual(const element_value<T, V, InDouble>& x) {
  if constexpr (IsArgument) {
    return detail::make_element<T, InDouble>(dual<V>{x.value, {dependence::all, V(1)}});
  } else {
    return detail::make_element<T, InDouble>(dual<V>{x.value});
  }
}

template <int K, class F, int... I, class... X>
WEFT_INLINE auto slope_at(const F& function, std::integer_sequence<int, I...> /*indices*/,
                          const X&... xs) {
  auto result = function(detail::as_dual<I == K>(xs)...);
  using R = decltype(result);
  using T = typename returned<R>::type;
  auto slope = detail::value_of<T, typename first_value<X...>::type>(0);
  if constexpr (has_tangent<R>) {
    if (result.value.change.depends != dependence::none) slope = result.value.change.rate;
  }
  return detail::make_element<T, first_value<X...>::is_in_double>(slope);
}

/// Called as `F` is, it gives the derivative of the result with respect to floating argument `K`.
template <class F, int K>
struct slope_of {
  const F* function;

  template <class... X>
  WEFT_INLINE auto operator()(const X&... xs) const {
    return detail::slope_at<K>(*function, std::make_integer_sequence<int, sizeof...(X)>(), xs...);
  }
};

template <class F, int K>
requires std::is_empty_v<F> && std::is_default_constructible_v<F>
struct slope_of<F, K> {
  template <class... X>
  WEFT_INLINE auto operator()(const X&... xs) const {
    return detail::slope_at<K>(F{}, std::make_integer_sequence<int, sizeof...(X)>(), xs...);
  }
};

}  // namespace weft::detail
