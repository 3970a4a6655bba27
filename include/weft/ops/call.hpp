// What a public operation does with its arguments: on expressions it builds a node, and inside a
// user's `elementwise` function it computes at once.
#pragma once

#include <utility>

#include <weft/base/concepts.hpp>
#include <weft/base/refusal.hpp>
#include <weft/ops/many_elements.hpp>
#include <weft/ops/named_scalars.hpp>
#include <weft/ops/values.hpp>
#include <weft/ops/widening.hpp>

namespace weft {

namespace detail {

template <class X>
concept immediate = std::is_base_of_v<element_value_base, std::remove_cvref_t<X>>;

}  // namespace detail

/// An expression, or what stands for one of its elements inside `elementwise`.
template <class X>
concept operand = expression<X> || detail::immediate<X>;

/// Operands and scalars, but not scalars alone.
template <class... X>
concept operands = (operand<X> || ...) && ((operand<X> || scalar<X>)&&...);

namespace detail {

/// Has `can_broadcast`, and `build(X&&...)`, which makes the node for `Op`. Defined in expr/.
template <class Op, class... X>
struct node_builder;

template <class X>
struct marker {
  using type = typename X::value_type;
};
template <scalar S>
struct marker<S> {
  using type = weak<S>;
};

/// How the type rules name an argument.
template <class X>
using marker_t = typename marker<std::remove_cvref_t<X>>::type;

/// What a user's function receives: elements of type `T`, held in a vector, a mask or a trace.
/// With `InDouble`, operations on it compute weak floats in `double`.
template <class T, class V, bool InDouble = false>
struct element_value : many_elements, compound_assignments<element_value<T, V, InDouble>> {
  using value_type = T;

  V value;

  WEFT_INLINE explicit element_value(const V& lanes) : value(lanes) {}

  template <scalar S>
  WEFT_INLINE element_value(S x)
      : value(held(detail::from_lanes<T>(
            lanes_like<V, lane_t<T>>(static_cast<lane_t<T>>(held_scalar<T>(x)))))) {}

  template <class U, class W>
  WEFT_INLINE element_value(const element_value<U, W, InDouble>& other)
      : value(held(detail::convert_value<T, U>(other.value))) {
    static_assert(assignable(dtype_of<U>, dtype_of<T>),
                  "weft::elementwise: this assignment narrows; say cast<T>(x)");
  }

 private:
  template <class W>
  WEFT_INLINE static V held(const W& lanes) {
    if constexpr (simd::truths<V>) {
      return simd::mask_cast<typename V::vec_type::value_type>(lanes);
    } else {
      return lanes;
    }
  }
};

template <class T, bool InDouble, class V>
WEFT_INLINE element_value<T, V, InDouble> make_element(const V& value) {
  return element_value<T, V, InDouble>(value);
}

/// The value of `x`. A scalar becomes one of type `T`, with as many lanes as `Like` has.
template <class T, class Like, class X>
WEFT_INLINE auto value_of(const X& x) {
  if constexpr (scalar<X>) {
    return detail::from_lanes<T>(
        lanes_like<Like, lane_t<T>>(static_cast<lane_t<T>>(held_scalar<T>(x))));
  } else {
    return x.value;
  }
}

/// The type of the value in the first of `X...` that has one.
template <class X, class... Rest>
struct first_value : first_value<Rest...> {};
template <class T, class V, bool InDouble, class... Rest>
struct first_value<element_value<T, V, InDouble>, Rest...> {
  using type = V;
  static constexpr bool is_in_double = InDouble;
};

template <class Given, int... I, class... X>
WEFT_INLINE auto call_now(std::integer_sequence<int, I...> /*indices*/, const X&... xs) {
  using like = typename first_value<X...>::type;
  constexpr bool is_in_double = first_value<X...>::is_in_double;
  using Op = std::conditional_t<is_in_double, widened_op_t<Given, marker_t<X>...>, Given>;
  return detail::make_element<result_t<Op, marker_t<X>...>, is_in_double>(
      detail::apply_op<Op, marker_t<X>...>(
          detail::value_of<operand_t<Op, I, marker_t<X>...>, like>(xs)...));
}

template <class Op, class... X>
WEFT_INLINE auto call(X&&... xs) {
  constexpr refusal refused = signature_of<Op, marker_t<X>...>.refused;
  static_assert(refused != refusal::needs_integers,
                "weft: the operators & | ^ ~ << >> need integers or bool, not floating elements");
  static_assert(refused != refusal::needs_numbers,
                "weft: bool has no operator-; use ^ or !, or cast to a number");
  if constexpr (meets_complex<Op, marker_t<X>...>) {
    constexpr bool exists = requires { sizeof(on_complex<Op>); };
    static_assert(exists,
                  "weft: this operation does not take complex numbers, which have no order; use "
                  "real(z) or abs(z). Those that do take them need <weft/weft.hpp>");
    if constexpr (exists) {
      return detail::call<on_complex<Op>>(std::forward<X>(xs)...);
    } else {
      return (xs + ...);  // This only prevents a second error.
    }
  } else if constexpr ((immediate<X> || ...)) {
    static_assert(
        !(expression<X> || ...),
        "weft::elementwise: pass each tensor as an operand; the function cannot capture one");
    // Unqualified, so that it finds the overload for dual numbers in grad/dual.hpp.
    return call_now<Op>(std::make_integer_sequence<int, sizeof...(X)>(), xs...);
  } else {
    using builder = node_builder<Op, std::remove_cvref_t<X>...>;
    static_assert(
        builder::can_broadcast,
        "weft: the static sizes of this operation's operands cannot broadcast; the last axes "
        "line up, so a reduction may need keepdims, as in x - max<1>(x, keepdims)");
    return builder::build(std::forward<X>(xs)...);
  }
}

inline namespace WEFT_ISA {

/// The element type of what a user's function returns: an `element_value`, or a plain scalar.
template <class R>
struct returned {
  using type = R;
};
template <class T, class V, bool InDouble>
struct returned<element_value<T, V, InDouble>> {
  using type = T;
};

template <class T>
using element_argument = element_value<T, value_t<T, simd::width<float>>>;

/// The element type that `F` returns for operands of element types `T...`.
template <class F, class... T>
using invoke_result_element =
    typename returned<std::remove_cvref_t<decltype(std::declval<const F&>()(
        std::declval<element_argument<T>>()...))>>::type;

/// Calls a user's function on values of element types `T...`, and gives the value that it returns.
template <class... T, class F, class... V>
WEFT_FLATTEN WEFT_INLINE auto apply_function(const F& f, const V&... values) {
  auto result = f(element_value<T, V>(values)...);
  using like = typename first_value<element_value<T, V>...>::type;
  return detail::value_of<typename returned<decltype(result)>::type, like>(result);
}

}  // namespace WEFT_ISA
}  // namespace detail
}  // namespace weft
