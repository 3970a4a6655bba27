// Several formulas as one tree, so that one plan computes them all.
#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

#include <weft/expr/weak.hpp>

namespace weft::detail {

/// Its operands are the outputs, or lists of them. Only a `let` or another list may hold it. With
/// `IsOneCall`, they are the results of one call of a user's function.
template <bool IsOneCall>
struct outputs_op {
  static constexpr auto facts =
      node_facts{.kind = node_kind::outputs, .is_one_call = IsOneCall, .widens = widening::never};
};

template <bool IsOneCall = false, class... X>
auto outputs_node(X&&... xs) {
  return node<outputs_op<IsOneCall>, bool, sizes<>, node_t<X>...>({}, {}, std::forward<X>(xs)...);
}

/// What `let` and `elementwise` return for a tuple. Unlike a `std::tuple` of its outputs, it holds
/// the values that they share once.
template <class Tree>
struct formulas;

/// How many outputs a tree, a `formulas` or a `std::tuple` has, and whether it is a list of them.
template <class X>
struct outputs_in {
  static constexpr int count = 1;
  static constexpr bool is_list = false;
  static constexpr bool is_valid = assign_source<X>;
  static constexpr bool is_on_device = on_device<X>;
};

template <class... X>
struct outputs_in<std::tuple<X...>> {
  static constexpr int count = (0 + ... + outputs_in<std::remove_cvref_t<X>>::count);
  static constexpr bool is_list = true;
  static constexpr bool is_valid =
      ((sizeof...(X) > 0) && ... && outputs_in<std::remove_cvref_t<X>>::is_valid);
  static constexpr bool is_on_device = (outputs_in<std::remove_cvref_t<X>>::is_on_device || ...);
  /// The position of the first output of each element.
  static constexpr auto firsts = [] {
    int next = 0;
    return list<int, sizeof...(X)>{
        {std::exchange(next, next + outputs_in<std::remove_cvref_t<X>>::count)...}};
  }();
};

template <bool IsOneCall, class... X>
struct outputs_in<node<outputs_op<IsOneCall>, bool, sizes<>, X...>> : outputs_in<std::tuple<X...>> {
};

template <class Name, bool Widens, class Value, class Body>
struct outputs_in<node<let_op<Name, Widens>, bool, sizes<>, Value, Body>> : outputs_in<Body> {
  static constexpr bool is_on_device = Value::is_on_device || Body::is_on_device;
};

template <class Tree>
struct outputs_in<formulas<Tree>> : outputs_in<Tree> {};

/// A `std::tuple` of expressions, or what `let` or `elementwise` made of one.
template <class X>
concept output_list =
    outputs_in<std::remove_cvref_t<X>>::is_list && outputs_in<std::remove_cvref_t<X>>::is_valid;

template <class X>
concept evaluable = expression<X> || output_list<X>;

template <class Op>
struct name_in;
template <class Name, bool Widens>
struct name_in<let_op<Name, Widens>> {
  using type = Name;
};

/// The node of output `I` of a tree. With `Whole`, a copy of it under the `let`s that it needs.
template <int I, bool Whole, class Op, class T, class Sizes, class... X>
decltype(auto) output_at(const node<Op, T, Sizes, X...>& tree) {
  using outputs = outputs_in<node<Op, T, Sizes, X...>>;
  if constexpr (!outputs::is_list) {
    return tree;
  } else if constexpr (Op::facts.kind == node_kind::outputs) {
    constexpr int k = [] {
      int last = sizeof...(X) - 1;
      while (outputs::firsts[last] > I) --last;
      return last;
    }();
    return output_at<I - outputs::firsts[k], Whole>(child_at<k>(tree.children));
  } else if constexpr (Whole) {
    return let_node<typename name_in<Op>::type>(child_at<0>(tree.children),
                                                output_at<I, true>(child_at<1>(tree.children)));
  } else {
    return output_at<I, false>(child_at<1>(tree.children));
  }
}

template <class Tree>
struct formulas {
  Tree tree;

  /// One output, as an expression of its own.
  template <std::size_t I>
  auto get() const {
    return output_at<static_cast<int>(I), true>(tree);
  }
};

template <std::size_t I, class Tree>
auto get(const formulas<Tree>& outputs) {
  return outputs.template get<I>();
}

/// Makes one tree of outputs. Unless `Types` is `void`, it is a `std::tuple` of the element types
/// of their destinations, which scalars and weak floats then take.
template <class Types = void>
struct outputs_tree {
  template <int First = 0, class X>
  static auto of(const X& x) {
    if constexpr (output_list<X>) {
      return of_list<First>(x);
    } else if constexpr (std::is_void_v<Types>) {
      static_assert(expression<X>,
                    "weft: a scalar in a tuple needs eval_into, outside any let; or use full_like");
      return node_t<const X&>(detail::to_node(x));
    } else {
      const auto& held = hold_as<std::tuple_element_t<First, Types>>(x);
      return node_t<decltype(held)>(detail::to_node(held));
    }
  }

 private:
  template <int First, class... X>
  static auto of_list(const std::tuple<X...>& xs) {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      return outputs_node(of<First + outputs_in<std::tuple<X...>>::firsts[K]>(std::get<K>(xs))...);
    }
    (std::index_sequence_for<X...>());
  }

  template <int First, class Tree>
  static auto of_list(const formulas<Tree>& xs) {
    return of_list<First>(xs.tree);
  }

  template <int First, class Op, class... X>
  static auto of_list(const node<Op, bool, sizes<>, X...>& tree) {
    if constexpr (std::is_void_v<Types>) {
      return tree;
    } else if constexpr (Op::facts.kind == node_kind::let) {
      auto bound = bind_name<typename name_in<Op>::type>(
          child_at<0>(tree.children), of_list<First>(child_at<1>(tree.children)));
      return node_t<decltype(bound)>(std::move(bound));
    } else {
      return [&]<std::size_t... K>(std::index_sequence<K...>) {
        return outputs_node<Op::facts.is_one_call>(
            of<First + outputs_in<std::tuple<X...>>::firsts[K]>(child_at<K>(tree.children))...);
      }
      (std::index_sequence_for<X...>());
    }
  }
};

}  // namespace weft::detail

template <class Tree>
struct std::tuple_size<weft::detail::formulas<Tree>>
    : std::integral_constant<std::size_t, weft::detail::outputs_in<Tree>::count> {};

template <std::size_t I, class Tree>
struct std::tuple_element<I, weft::detail::formulas<Tree>> {
  using type = decltype(std::declval<weft::detail::formulas<Tree>>().template get<I>());
};
