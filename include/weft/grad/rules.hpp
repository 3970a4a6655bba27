// What each operation states about its derivative, as values that the differentiator can read.
#pragma once

#include <type_traits>
#include <weft/expr/function.hpp>
#include <weft/expr/matmul.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/grad/slope_traits.hpp>
#include <weft/plan/lower.hpp>

namespace weft::detail {

enum class rule_kind : std::uint8_t {
  missing,
  plain_slopes,
  slope_function,
  users_function,
  fold,
  /// A view that only renames or repeats axes.
  renaming,
  /// Any other view, or a reshape. Its gradient is written through the same view.
  window,
  product,
  concat,
  /// The operation names an `adjoint`, which runs on stored tensors.
  adjoint,
};

struct operand_rule {
  plain_slope plain{};
  unsigned reads = 0;
  slope_kind kind = slope_kind::number;
};

struct node_rule {
  rule_kind kind = rule_kind::missing;
  list<operand_rule, 3> operands{};
  /// Those of the nodes that compute its slopes.
  node_facts slope_facts{};
  bool selects = false;
  folds::derivative fold = folds::derivative::missing;
  /// Of a `concat`.
  int axis = 0;
  /// As in an adjoint.
  unsigned differentiates = 0;
  unsigned reads = 0;
  bool reads_result = false;
  /// A leaf whose type says which argument of `grad` it is.
  bool is_argument = false;

  /// Whether the derivative with respect to operand `k` is 0 everywhere.
  constexpr bool is_flat(int k) const {
    if (kind == rule_kind::plain_slopes) return operands[k].plain.times == 0;
    if (kind == rule_kind::slope_function) return operands[k].kind == slope_kind::zero;
    return fold == folds::derivative::zero;
  }
};

template <class Op, class... A, int... K>
constexpr node_rule rule_for(const map_op<Op, A...>* /*op*/,
                             std::integer_sequence<int, K...> /*operands*/) {
  constexpr int arity = sizeof...(K);
  if constexpr (has_plain_slopes<Op>) {
    return {rule_kind::plain_slopes, {{operand_rule{Op::slopes[K]}...}}};
  } else if constexpr (has_slope_function<Op, arity>) {
    return {rule_kind::slope_function,
            {{operand_rule{{}, slope_reads<Op, K, arity>, slope_kind_of<Op, K, arity>}...}},
            {node_kind::map, ops::slope<Op, 0, arity>::name, slope_cost_of<Op>},
            slope_selects<Op>};
  } else {
    return {};
  }
}

template <class F, class... T, class Operands>
constexpr node_rule rule_for(const vector_function_op<F, T...>* /*op*/, Operands /*operands*/) {
  return {rule_kind::users_function, {}, {node_kind::map, "elementwise'", 32}};
}

template <class Op, class Operands>
constexpr node_rule rule_for(const Op* /*op*/, Operands /*operands*/) {
  node_rule rule;
  if constexpr (Op::facts.is_variable) {
    rule.is_argument = Op::position >= 0;
  } else if constexpr (Op::facts.kind == node_kind::reduction) {
    rule.fold = Op::fold::slope;
    if (rule.fold != folds::derivative::missing) rule.kind = rule_kind::fold;
  } else if constexpr (Op::facts.kind == node_kind::view || Op::facts.kind == node_kind::reshape) {
    rule.kind = Op::facts.keeps_indices ? rule_kind::renaming : rule_kind::window;
  } else if constexpr (std::is_same_v<Op, matmul_op>) {
    rule.kind = rule_kind::product;
  } else if constexpr (Op::facts.is_concat) {
    rule.kind = rule_kind::concat;
    rule.axis = Op::axis;
  } else if constexpr (requires { typename Op::adjoint; }) {
    rule.kind = rule_kind::adjoint;
    rule.differentiates = Op::adjoint::differentiates;
    rule.reads = Op::adjoint::reads;
    rule.reads_result = Op::adjoint::reads_result;
  }
  return rule;
}

template <class Entry>
inline constexpr node_rule rule_of_entry{};
template <class Op, floating_element T, class Sizes, int Arity>
inline constexpr node_rule rule_of_entry<entry<Op, T, Sizes, Arity>> =
    detail::rule_for(static_cast<const Op*>(nullptr), std::make_integer_sequence<int, Arity>());

/// A formula that is to be differentiated.
struct ruled_graph {
  graph nodes;
  table<const graph_output> results;
  /// One for each node.
  const node_rule* const* rules;

  constexpr const node_rule& rule(int n) const { return *rules[n]; }
};

template <class Entries, int Results>
struct ruled;

template <class... Entries, int Results>
struct ruled<type_list<Entries...>, Results> {
  static constexpr int node_count = sizeof...(Entries);
  static constexpr auto formula = lower<Results>(type_list<Entries...>{});
  static_assert(formula.is_closed,
                "weft::let: a name has no value outside the formula that its function returns");
  static constexpr const node_rule* rules[sizeof...(Entries)] = {&rule_of_entry<Entries>...};
  static constexpr ruled_graph value{
      {formula.nodes.begin(), node_count}, {formula.outputs.begin(), Results}, rules};

  using numbering =
      numbered_entries<type_list<Entries...>, std::make_integer_sequence<int, node_count>>;

  template <int Node>
  using entry_at = decltype(entry_in<Node>(static_cast<const numbering*>(nullptr)));
};

}  // namespace weft::detail
