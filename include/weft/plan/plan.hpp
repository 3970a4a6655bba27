// What the planner produces, and the evaluator executes.
//
// A plan is a list of kernels. A kernel is a list of stages that run together, block by block: the
// last one writes a whole tensor, and the others are local, so their results never leave the cache.
// A stage is a tree of steps over operands in memory.
#pragma once

#include <weft/base/table.hpp>
#include <weft/plan/graph.hpp>

namespace weft::detail {

/// One view between an operand and its stage. `outer` is the next one on the way to the stage.
struct planned_view {
  int node = 0;
  int outer = nowhere;
};

/// A leaf or another stage's result, seen through views.
struct planned_operand {
  int node = 0;
  int stage = nowhere;
  int view = nowhere;
  dtype type = dtype::f32;
  /// In a fold, all the elements of one result read the same value of it, such as their mean.
  bool is_steady = false;
};

enum class step_kind : std::uint8_t { load, constant, apply };

struct planned_step {
  step_kind kind = step_kind::load;
  int node = 0;
  int first_child = nowhere;
  int next_sibling = nowhere;
  /// The operands and constants of this step and those below it. Its own constant comes first.
  stretch operands{};
  stretch constants{};
  /// Steps of one form compute the same values from equal operands and constants.
  int form = 0;
  /// Its entry in `plan::memos`, if a step of the same form in its kernel might spare the work.
  int memo = nowhere;
  /// The steps that are inlined into it, itself included.
  int length = 1;
  /// It is too long to be forced inline in the step that uses it.
  bool is_called = false;
};

enum class stage_kind : std::uint8_t { map, fold, producer, source };

struct planned_stage {
  stage_kind kind = stage_kind::map;
  int node = 0;
  /// The node whose axes it loops over: for a fold, the operand.
  int space = 0;
  dtype type = dtype::f32;
  /// A source has no kernel: it runs inside whichever stage reads it.
  int kernel = nowhere;
  bool is_local = false;
  /// For each axis that it loops over, which of the kernel's outer axes that is. All stages of a
  /// kernel share the outer axes, and a block is a range of them.
  axis_map outer{};
  /// Unless the stage is a map, this step stands for the stage's own node.
  int root = 0;
  stretch steps{};
  stretch operands{};
  stretch constants{};
  stretch memos{};
  int cost = 0;
  /// Whether a 64-bit type is among its values.
  bool is_wide = false;
};

struct planned_kernel {
  /// The stage that writes its result.
  int root = 0;
  pattern kind = pattern::none;
  /// Its entries in `plan::order`.
  stretch stages{};
};

struct plan {
  graph nodes;
  table<const planned_view> views;
  table<const planned_operand> operands;
  /// Nodes: scalars, and operations that hold state.
  table<const int> constants;
  table<const planned_step> steps;
  /// Steps, in the order in which each stage finishes them.
  table<const int> memos;
  table<const planned_stage> stages;
  /// In the order in which they run. The last one writes the destination.
  table<const planned_kernel> kernels;
  /// Every stage, after all that it reads.
  table<const int> order;
};

/// Whether a stage only prepares a short vector for a later kernel, and so counts as part of that.
constexpr bool is_hoisted(const plan& p, const planned_stage& stage) {
  const graph_node& n = p.nodes[stage.node];
  return n.facts.is_sample || (n.facts.is_hoisted && !n.is_heavy());
}

constexpr int child_step(const plan& p, int step, int k) {
  int child = p.steps[step].first_child;
  for (; k > 0; --k) child = p.steps[child].next_sibling;
  return child;
}

}  // namespace weft::detail
