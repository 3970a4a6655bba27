// A node that can be computed in several ways, among which its run-time sizes choose.
#pragma once

#include <utility>

#include <weft/expr/linear_view.hpp>

namespace weft::detail {

/// To the planner it is a `View` of way 0, which can always run. `Ways` has their `count`, and
/// `formula<K>()` for each. eval/choices.hpp puts the chosen one in its place.
template <class View, class Ways>
struct choice_op : View {
  static constexpr node_facts facts = [] {
    node_facts own = View::facts;
    own.is_choice = true;
    return own;
  }();

  Ways ways;
  int chosen;
};

template <class View, class T, class Sizes, class Operand, class Ways>
auto with_choice(node<View, T, Sizes, Operand>&& usual, Ways ways, int chosen) {
  return make_node<T, Sizes>(usual.shape(),
                             choice_op<View, Ways>{usual.op, std::move(ways), chosen},
                             child_at<0>(std::move(usual.children)));
}

}  // namespace weft::detail
