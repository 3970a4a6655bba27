// The user's own elementwise operations.
#pragma once

#include <type_traits>
#include <utility>

#include <weft/expr/elementwise.hpp>

namespace weft {
namespace detail {

/// Calls `function` on whole vectors. What it costs is unknown, so it counts as costly.
template <class F, class... T>
struct vector_function_op {
  static constexpr node_facts facts{.kind = node_kind::map, .name = "elementwise", .cost = 16};
  [[no_unique_address]] F function;
};

/// Calls `function` on one element at a time.
template <class F, class... T>
struct scalar_function_op {
  static constexpr node_facts facts{
      .kind = node_kind::map, .name = "elementwise_scalar", .cost = 256, .is_scalar = true};
  [[no_unique_address]] F function;
};

template <class... X>
inline constexpr dtype tensors_type = [] {
  dtype type = dtype::boolean;
  ((type = expression<X>
               ? promote(type, dtype_of<element_t<decltype(hold_as<bool>(std::declval<X>()))>>)
               : type),
   ...);
  return type;
}();

/// The element type that a function sees for `X`. A scalar follows the tensors, as in `x * s`.
template <class X, dtype Tensors>
using seen_as = element_t<
    decltype(hold_as<result_t<ops::multiply, type_of<Tensors>, typename operand_traits<X>::type>>(
        std::declval<X>()))>;

template <class Result, template <class...> class Op, class... T, class F, class... X>
auto function_node(type_list<T...> /*types*/, F function, X&&... xs) {
  constexpr static_shape shape = broadcast_shape_of<X...>;
  static_assert(shape.valid, "weft::elementwise: the static sizes cannot broadcast");
  static_assert(element<Result>, "weft::elementwise: the function must return one element");
  return make_node<Result, sizes_t<shape>>(
      broadcast_shapes<sizes_t<shape>>(Op<F, T...>::facts.name, xs...),
      Op<F, T...>{std::move(function)}, hold_as<T>(std::forward<X>(xs))...);
}

template <class... X>
concept function_operands = (expression<X> || ...) && ((expression<X> || scalar<X>)&&...);

}  // namespace detail

/// Applies a generic lambda over weft operations to each element. It is vectorised and fused like a
/// built-in operation. It must be pure.
template <class F, class... X>
requires detail::function_operands<X...>
auto elementwise(F function, X&&... xs) {
  return [&]<class... T>(detail::type_list<T...> types) {
    return detail::function_node<detail::invoke_result_element<F, T...>,
                                 detail::vector_function_op>(types, std::move(function),
                                                             std::forward<X>(xs)...);
  }(detail::type_list<detail::seen_as<std::remove_cvref_t<X>, detail::tensors_type<X...>>...>{});
}

/// Applies any function of numbers to each element, on the CPU. Calls come in no fixed order and
/// from several threads. `f16` and `bf16` elements arrive as `float`.
template <class F, class... X>
requires detail::function_operands<X...>
auto elementwise_scalar(F function, X&&... xs) {
  return [&]<class... T>(detail::type_list<T...> types) {
    using Result = std::remove_cvref_t<std::invoke_result_t<const F&, detail::compute_t<T>...>>;
    return detail::function_node<Result, detail::scalar_function_op>(types, std::move(function),
                                                                     std::forward<X>(xs)...);
  }(detail::type_list<detail::seen_as<std::remove_cvref_t<X>, detail::tensors_type<X...>>...>{});
}

}  // namespace weft
