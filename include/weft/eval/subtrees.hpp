// Finds and replaces a node by its index in the flat list of a tree.
#pragma once

#include <utility>

#include <weft/expr/node.hpp>

namespace weft::detail {

/// The child that holds node `index`, and where its own nodes start. The root comes after them all.
struct holding_child {
  int child = 0;
  int first = 0;

  /// The node's index within child `k`, which is negative unless that is the holder.
  constexpr int index_in(std::size_t k, int index) const {
    return static_cast<int>(k) == child ? index - first : -1;
  }
};

template <class... Children>
constexpr holding_child child_holding(int index) {
  constexpr int counts[] = {Children::node_count..., 1};
  holding_child found;
  while (found.first + counts[found.child] <= index) found.first += counts[found.child++];
  return found;
}

template <int Index, class Op, class T, class Sizes, class... Children>
WEFT_INLINE const auto& node_at(const node<Op, T, Sizes, Children...>& tree) {
  constexpr holding_child at = child_holding<Children...>(Index);
  if constexpr (at.child == sizeof...(Children)) {
    return tree;
  } else {
    return node_at<Index - at.first>(child_at<at.child>(tree.children));
  }
}

/// A copy of the tree, with `other` for node `Index`. A negative `Index` replaces nothing.
template <int Index, class Op, class T, class Sizes, class... Children, class Other>
auto with_node_at(const node<Op, T, Sizes, Children...>& tree, const Other& other) {
  if constexpr (Index < 0) {
    return tree;
  } else if constexpr (constexpr holding_child at = child_holding<Children...>(Index);
                       at.child == sizeof...(Children)) {
    return node_t<Other>(other);
  } else {
    const auto rebuilt = [&]<class... New>(New... children) {
      return node<Op, T, Sizes, New...>(tree.shape(), tree.op, std::move(children)...);
    };
    return [&]<std::size_t... I>(std::index_sequence<I...> /*children*/) {
      return rebuilt(with_node_at<at.index_in(I, Index)>(child_at<I>(tree.children), other)...);
    }
    (std::index_sequence_for<Children...>());
  }
}

}  // namespace weft::detail
