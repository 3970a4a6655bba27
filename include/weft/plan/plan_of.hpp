// The plan of an expression type, made once at compile time.
#pragma once

#include <utility>

#include <weft/expr/outputs.hpp>
#include <weft/plan/kernels.hpp>
#include <weft/plan/lower.hpp>
#include <weft/plan/order.hpp>
#include <weft/plan/planner.hpp>
#include <weft/plan/repeats.hpp>
#include <weft/plan/siblings.hpp>

namespace weft {

/// What `plan_of` tells.
struct plan_summary {
  /// How many kernels compute values. Views and plain copies count for none. One that turns out at
  /// run time to repeat another is skipped.
  int kernels = 0;
  /// How many whole tensors are stored between the kernels.
  int temporaries = 0;
  /// That of the last pass.
  weft::pattern pattern = weft::pattern::none;
};

namespace detail {

struct finished_draft : planner {
  constexpr finished_draft(graph lowered, table<const graph_output> wanted)
      : planner(lowered, wanted) {
    order_passes(*this);
    if (passes.size > 1 || wanted.size > 1) join_kernels(*this);
    find_forms(*this);
    find_siblings(*this);
    find_repeats(*this, wanted);
  }
};

struct plan_sizes {
  int outputs, views, operands, constants, steps, inputs, shared, memos, stages, passes;
};

constexpr plan_sizes measure(graph nodes, table<const graph_output> wanted) {
  const finished_draft d(nodes, wanted);
  return {d.outputs.size, d.views.size,  d.operands.size, d.constants.size, d.steps.size,
          d.inputs.size,  d.shared.size, d.memos.size,    d.stages.size,    d.passes.size};
}

template <class T, int N>
struct frozen_table {
  list<T, N> items{};

  constexpr frozen_table(const table<T>& from) {
    for (int i = 0; i < N; ++i) items[i] = from[i];
  }
  constexpr operator table<const T>() const { return {items.begin(), N}; }
};

template <plan_sizes N>
struct frozen_plan {
  frozen_table<planned_output, N.outputs> outputs;
  frozen_table<planned_view, N.views> views;
  frozen_table<planned_operand, N.operands> operands;
  frozen_table<int, N.constants> constants;
  frozen_table<planned_step, N.steps> steps;
  frozen_table<int, N.inputs> inputs;
  frozen_table<int, N.shared> shared;
  frozen_table<int, N.memos> memos;
  frozen_table<planned_stage, N.stages> stages;
  frozen_table<planned_pass, N.passes> passes;
  frozen_table<int, N.stages> order;

  constexpr plan over(graph nodes) const {
    return {nodes,  outputs, views, operands, constants, steps,
            inputs, shared,  memos, stages,   passes,    order};
  }
};

/// Memory from `new` cannot outlive a constant expression, so the planner runs once to learn the
/// sizes of its tables and once to fill them.
template <plan_sizes N>
consteval frozen_plan<N> make_plan(graph nodes, table<const graph_output> wanted) {
  const finished_draft d(nodes, wanted);
  return {d.outputs, d.views, d.operands, d.constants, d.steps, d.inputs,
          d.shared,  d.memos, d.stages,   d.passes,    d.order};
}

/// Unless the sizes are static, it cannot know that a product is thin.
constexpr plan_summary summary_of(const plan& p) {
  plan_summary summary;
  bool computes = false;
  for (int k = 0; k < p.passes.size; ++k) {
    const planned_pass& pass = p.passes[k];
    const planned_stage& root = p.stages[pass.root];
    if (is_hoisted(p.nodes, root)) continue;
    if (pass.kind != pattern::none) summary.pattern = pass.kind;
    computes |= pass.kind != pattern::none;
    if (pass.kernel != k && pass.joins != joining::if_thin) continue;
    summary.kernels += std::exchange(computes, false) ? 1 : 0;
    summary.temporaries += root.outputs.count == 0 && root.kept_at == nowhere ? 1 : 0;
  }
  return summary;
}

/// `Entries` is the flat list of a tree's nodes.
template <class Entries, int Outputs>
struct planned {
  static constexpr int node_count = length(Entries{});

  static constexpr lowered<node_count, Outputs> formula = lower<Outputs>(Entries{});
  static_assert(formula.is_closed,
                "weft::let: a name has no value outside the formula that its function returns");
  static constexpr graph nodes{formula.nodes.begin(), node_count};
  static constexpr plan_sizes counts = measure(nodes, {formula.outputs.begin(), Outputs});
  static constexpr frozen_plan<counts> tables =
      make_plan<counts>(nodes, {formula.outputs.begin(), Outputs});
  static constexpr plan value = tables.over(nodes);

  using numbering = numbered_entries<Entries, std::make_integer_sequence<int, node_count>>;

  template <int Node>
  using entry_at = decltype(entry_in<Node>(static_cast<const numbering*>(nullptr)));
};

template <class Tree>
struct planned_tree {
  static_assert(Tree::is_within_limits,
                "weft: an expression has at most 512 nodes, nested 384 deep; eval a part first");
  using type = planned<typename entries<Tree>::type, outputs_in<Tree>::count>;
};

template <class E>
using planned_for = typename planned_tree<node_t<const std::remove_cvref_t<E>&>>::type;

template <class E>
struct planned_outputs : planned_tree<node_t<const E&>> {};
template <output_list E>
struct planned_outputs<E> : planned_tree<decltype(outputs_tree<>::of(std::declval<const E&>()))> {};

}  // namespace detail

/// The plan that evaluating an `E` runs. That is an expression, or a tuple of them.
template <detail::evaluable E>
inline constexpr plan_summary plan_of =
    detail::summary_of(detail::planned_outputs<std::remove_cvref_t<E>>::type::value);

}  // namespace weft
