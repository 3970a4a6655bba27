// Puts the chosen way of a `choice_op` in its place, before a tree is planned for the CPU.
#pragma once

#include <type_traits>

#include <weft/eval/subtrees.hpp>
#include <weft/plan/plan_of.hpp>

namespace weft::detail {

/// Every combination of ways is compiled. So a tree with more choices, or many nodes, has none.
constexpr int choice_in(const plan& p) {
  int found = nowhere;
  int count = 0;
  for (int n = 0; n < p.nodes.size; ++n) {
    if (!p.nodes[n].facts.is_choice) continue;
    found = n;
    ++count;
  }
  return count <= 2 && p.nodes.size <= max_nodes / 4 ? found : nowhere;
}

template <class Tree>
concept has_choice =
    (choice_in(planned_for<Tree>::value) >= 0) && std::is_copy_constructible_v<Tree>;

/// Returns `use(chosen)`, where `chosen` is the tree with its last choice made.
template <int Way = 0, has_choice Tree, class Use>
auto with_chosen(const Tree& tree, const Use& use) {
  constexpr int index = choice_in(planned_for<Tree>::value);
  const auto& choice = node_at<index>(tree).op;
  if constexpr (Way + 1 < decltype(choice.ways)::count) {
    if (choice.chosen != Way) return with_chosen<Way + 1>(tree, use);
  }
  return use(with_node_at<index>(tree, choice.ways.template formula<Way>()));
}

}  // namespace weft::detail
