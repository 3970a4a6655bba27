// `let`: names for values.
//
// While the user's function runs, its arguments are named after the function's own type, which no
// function around it has. Then they get the lowest levels that the body leaves free. If the type
// stayed, it would repeat the tree within the tree, and compilers take exponential time over that.
#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

#include <weft/expr/outputs.hpp>

namespace weft {
namespace detail {

/// Argument `I` of an `F` that is still running.
template <class F, int I>
struct open_name {
  static constexpr bool is_users = true;
};

template <class Op>
inline constexpr bool is_open_ref = false;
template <class F, int I, bool Widens>
inline constexpr bool is_open_ref<ref_op<open_name<F, I>, Widens>> = true;

template <class Op>
inline constexpr index_t levels_taken_by = 0;
template <int Level, bool Widens>
inline constexpr index_t levels_taken_by<let_op<level_name<Level, true>, Widens>> = Level + 1;

template <class Node>
struct names_in;

template <class Op, class T, class Sizes, class... Children>
struct names_in<node<Op, T, Sizes, Children...>> {
  static constexpr bool are_open = (is_open_ref<Op> || ... || names_in<Children>::are_open);
  static constexpr index_t levels_taken = [] {
    index_t most = levels_taken_by<Op>;
    ((most = greater(most, names_in<Children>::levels_taken)), ...);
    return most;
  }();
};

/// Gives the arguments of `F` the levels from `First` on.
template <class F, int First>
struct name_closer {
  template <class Op>
  static Op&& renamed(Op&& op) {
    return std::forward<Op>(op);
  }

  template <int I, bool Widens>
  static ref_op<level_name<First + I, true>, Widens> renamed(
      ref_op<open_name<F, I>, Widens>&& /*op*/) {
    return {};
  }

  template <class Op, class T, class Sizes, class... Children, std::size_t... K>
  static decltype(auto) closed(node<Op, T, Sizes, Children...>&& x,
                               std::index_sequence<K...> /*children*/) {
    if constexpr (names_in<node<Op, T, Sizes, Children...>>::are_open) {
      return remade<T, Sizes>(
          x.shape(), renamed(std::move(x.op)),
          closed(child_at<K>(std::move(x.children)), typename Children::child_indices{})...);
    } else {
      return std::move(x);
    }
  }

  template <class T, class Sizes, class Op, class... Children>
  static node<Op, T, Sizes, node_t<Children>...> remade(const shape_t<Sizes::rank>& shape, Op op,
                                                        Children&&... children) {
    return {shape, std::move(op), std::forward<Children>(children)...};
  }
};

/// A scalar needs no name.
template <class Name, class X>
auto argument_named(const X& x) {
  if constexpr (expression<X>) {
    return ref_to<Name>(x);
  } else {
    return x;
  }
}

template <int Level, class Body>
Body bind_names(Body body) {
  return body;
}

template <int Level, class Body, class X, class... Rest>
auto bind_names(Body body, X&& x, Rest&&... rest) {
  auto inner = bind_names<Level + 1>(std::move(body), std::forward<Rest>(rest)...);
  if constexpr (expression<X>) {
    return bind_name<level_name<Level, true>>(node_t<X>(detail::to_node(std::forward<X>(x))),
                                              std::move(inner));
  } else {
    return inner;
  }
}

/// `let`, with the function first.
template <class F, int... I, class... X>
auto with_names(F& function, std::integer_sequence<int, I...> /*values*/, X&&... values) {
  using key = std::remove_const_t<F>;
  std::tuple<decltype(argument_named<open_name<key, I>>(values))...> names{
      argument_named<open_name<key, I>>(values)...};
  decltype(auto) result = function(std::get<I>(names)...);
  using Result = std::remove_cvref_t<decltype(result)>;
  constexpr bool is_formula = expression<Result> || output_list<Result>;
  static_assert(is_formula, "weft::let: the function must return a formula, or a tuple of them");
  if constexpr (!is_formula) {
    return after_error();
  } else {
    constexpr bool is_one = !output_list<Result>;
    auto body = [&] {
      if constexpr (is_one) {
        return node_t<decltype(result)>(detail::to_node(std::forward<decltype(result)>(result)));
      } else {
        return outputs_tree<>::of(result);
      }
    }();
    using Body = decltype(body);
    constexpr int first = static_cast<int>(names_in<Body>::levels_taken);
    auto bound = bind_names<first>(
        name_closer<key, first>::closed(std::move(body), typename Body::child_indices{}),
        std::forward<X>(values)...);
    if constexpr (is_one) {
      return bound;
    } else {
      return formulas<node_t<decltype(bound)>>{std::move(bound)};
    }
  }
}

template <class Arguments, int... I>
auto with_last_as_function(Arguments arguments, std::integer_sequence<int, I...> values) {
  return with_names(std::get<sizeof...(I)>(arguments), values,
                    std::forward<std::tuple_element_t<I, Arguments>>(std::get<I>(arguments))...);
}

template <class... X>
inline constexpr bool ends_in_function = [] {
  constexpr bool is_value[] = {assign_source<X>...};
  return (int{assign_source<X>} + ...) == sizeof...(X) - 1 && !is_value[sizeof...(X) - 1];
}();

}  // namespace detail

/// `let(a, b, ..., function)` is `function(a, b, ...)`, where each value is one node of the plan,
/// however often the function names it. The function may return a `std::tuple` of formulas.
template <detail::assign_source X, class... Rest>
requires detail::ends_in_function<X, Rest...>
auto let(X&& x, Rest&&... rest) {
  return detail::with_last_as_function(
      std::forward_as_tuple(std::forward<X>(x), std::forward<Rest>(rest)...),
      std::make_integer_sequence<int, sizeof...(Rest)>());
}

WEFT_OTHERWISE(let, "the values come first: let(a, b, [](auto s, auto t) { return s * t; })");

}  // namespace weft
