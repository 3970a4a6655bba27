// The plan of an expression type, made once at compile time.
#pragma once

#include <utility>

#include <weft/plan/schedule.hpp>

namespace weft {

/// What `plan_of` tells.
struct plan_summary {
  /// How many passes compute values. Views and plain copies count for none. A pass that turns out
  /// at run time to repeat another is skipped.
  int kernels = 0;
  /// How many whole tensors are stored between the passes.
  int temporaries = 0;
  /// That of the last kernel.
  weft::pattern pattern = weft::pattern::none;
};

namespace detail {

struct plan_sizes {
  int views, operands, constants, steps, memos, stages, kernels;
};

constexpr plan_sizes measure(graph nodes) {
  const schedule s(nodes);
  return {s.views.size, s.operands.size, s.constants.size, s.steps.size,
          s.memos.size, s.stages.size,   s.kernels.size};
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
  frozen_table<planned_view, N.views> views;
  frozen_table<planned_operand, N.operands> operands;
  frozen_table<int, N.constants> constants;
  frozen_table<planned_step, N.steps> steps;
  frozen_table<int, N.memos> memos;
  frozen_table<planned_stage, N.stages> stages;
  frozen_table<planned_kernel, N.kernels> kernels;
  frozen_table<int, N.stages> order;
};

/// Memory from `new` cannot outlive a constant expression, so the planner runs once to learn the
/// sizes of its tables and once to fill them.
template <plan_sizes N>
consteval frozen_plan<N> make_plan(graph nodes) {
  const schedule s(nodes);
  return {s.views, s.operands, s.constants, s.steps, s.memos, s.stages, s.kernels, s.order};
}

constexpr plan_summary summary_of(const plan& p) {
  plan_summary summary{0, -1};
  for (const planned_kernel& kernel : p.kernels) {
    if (is_hoisted(p, p.stages[kernel.root])) continue;
    ++summary.temporaries;
    if (kernel.kind == pattern::none) continue;
    ++summary.kernels;
    summary.pattern = kernel.kind;
  }
  return summary;
}

/// `Entries` is the flat list of an expression's nodes.
template <class Entries>
struct planned {
  static constexpr int node_count = length(Entries{});

  static constexpr list<graph_node, node_count> nodes = lower(Entries{});
  static constexpr plan_sizes counts = measure({nodes.begin(), node_count});
  static constexpr frozen_plan<counts> tables = make_plan<counts>({nodes.begin(), node_count});
  static constexpr plan value{{nodes.begin(), node_count},
                              tables.views,
                              tables.operands,
                              tables.constants,
                              tables.steps,
                              tables.memos,
                              tables.stages,
                              tables.kernels,
                              tables.order};

  using numbering = numbered_entries<Entries, std::make_integer_sequence<int, node_count>>;

  template <int Node>
  using entry_at = decltype(entry_in<Node>(static_cast<const numbering*>(nullptr)));
};

template <class Tree>
struct planned_tree {
  static_assert(Tree::is_within_limits,
                "weft: an expression has at most 512 nodes, nested 384 deep; eval a part first");
  using type = planned<typename entries<Tree>::type>;
};

template <class E>
using planned_for = typename planned_tree<node_t<const std::remove_cvref_t<E>&>>::type;

}  // namespace detail

/// The plan that evaluating an `E` runs.
template <expression E>
inline constexpr plan_summary plan_of = detail::summary_of(detail::planned_for<E>::value);

}  // namespace weft
