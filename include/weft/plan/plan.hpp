// What the planner produces, and a device runs.
//
// A stage is a graph of steps over operands in memory. A pass is a list of stages that run
// together, block by block: the last one stores its results, and the others are local. A kernel is
// a run of passes that go through their tensors together, slab by slab, so what they hand on stays
// in cache.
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
  /// For each of its axes, the one that walks it: of the stage, or of a producer's own operand.
  axis_map axes{};
  /// A slice or a reshape lies on the way, so `axes` means nothing.
  bool is_opaque = false;
  /// In a fold, all the elements of one result read the same value of it, such as their mean.
  bool is_steady = false;
  /// The outputs of its stage that need it.
  output_set needed_by = 0;
};

enum class step_kind : std::uint8_t { load, constant, apply };

struct planned_step {
  step_kind kind = step_kind::load;
  int node = 0;
  /// Its entries in `plan::inputs`.
  stretch inputs{};
  /// A load's entry in `plan::operands`. For any other, its node's in `plan::constants`, if any.
  int entry = nowhere;
  /// Steps of one form compute the same values from equal operands and constants.
  int form = 0;
  /// Its entry in `plan::shared`, if it is computed first, for several steps to use.
  int shared = nowhere;
  /// Its entry in `plan::memos`, if a step of the same form in its pass might spare the work.
  int memo = nowhere;
  /// If it is costly, and may prove to be broadcast: the entries in `plan::operands` that it reads.
  stretch hoistable{};
  /// How many shared steps, from this one on, one call of a user's function computes. It is 0 for
  /// the later ones of those.
  int results = 1;
  /// The outputs of its stage that need it.
  output_set needed_by = 0;
  /// It is too long to be forced inline in the step that uses it.
  bool is_called = false;
};

struct planned_output {
  /// Its place among the formulas that are evaluated together.
  int position = 0;
  int node = 0;
  /// The node that is computed: the same, or what it reshapes.
  int computed = 0;
  int step = 0;
};

enum class stage_kind : std::uint8_t { map, fold, producer, picker };

/// A product sums along one more axis than its result has, which gets this number.
inline constexpr int depth_axis = max_rank;

/// For each axis that a stage loops over, the axis of its kernel's slabs, or `no_axis`.
using slab_map = list<std::int8_t, depth_axis + 1>;

struct planned_stage {
  stage_kind kind = stage_kind::map;
  int node = 0;
  /// The node whose axes it loops over: for a fold, the operand.
  int looped = 0;
  dtype type = dtype::f32;
  /// A picker has no pass: it runs inside whichever stage reads it.
  int pass = nowhere;
  bool is_local = false;
  /// The position of the `graph_output` that is kept, if it computes one.
  int kept_at = nowhere;
  /// For each axis that it loops over, which of the pass's outer axes that is. All stages of a
  /// pass share the outer axes, and a block is a range of them.
  axis_map outer{};
  /// For a fold with siblings, which are its neighbours in `plan::order`: the first of them all.
  int first_sibling = nowhere;
  /// Only where the pass `has_slabs`.
  slab_map slab_axes{};
  /// The step of its result, or of its first output. Unless the stage is a map, this step stands
  /// for the stage's own node.
  int root = 0;
  /// Its entries in the plan's tables. A stage that has outputs is a map, and no other reads it.
  stretch outputs{};
  stretch steps{};
  stretch operands{};
  stretch constants{};
  stretch shared{};
  stretch memos{};
  int cost = 0;
  /// Whether a 64-bit type is among its values.
  bool is_wide = false;
};

/// Whether a pass is part of the kernel of a later one.
enum class joining : std::uint8_t {
  never,
  always,
  /// It computes an operand of a product, and joins if the sizes show that to be read once.
  if_thin,
};

struct planned_pass {
  /// The stage that stores its results.
  int root = 0;
  /// The producer whose epilogue it is.
  int anchor = nowhere;
  /// A local result is broadcast back along the rows that it came from.
  bool is_chained = false;
  pattern kind = pattern::none;
  /// Its entries in `plan::order`.
  stretch stages{};
  /// The last pass of its kernel.
  int kernel = 0;
  joining joins = joining::never;
  bool has_slabs = false;
};

struct plan {
  graph nodes;
  /// Stage by stage.
  table<const planned_output> outputs;
  table<const planned_view> views;
  table<const planned_operand> operands;
  /// Nodes: scalars, and operations that hold state.
  table<const int> constants;
  /// Each comes after its inputs.
  table<const planned_step> steps;
  /// These three list steps. Memos are in the order in which their stage finishes them.
  table<const int> inputs;
  table<const int> shared;
  table<const int> memos;
  /// Those with outputs come first.
  table<const planned_stage> stages;
  /// In the order in which they run.
  table<const planned_pass> passes;
  /// Every stage, after all that it reads.
  table<const int> order;
};

/// Whether a stage only prepares a short vector for a later kernel, and so counts as part of that.
constexpr bool is_hoisted(graph nodes, const planned_stage& stage) {
  const graph_node& n = nodes[stage.node];
  return n.facts.is_sample || (n.facts.is_hoisted && !n.is_heavy());
}

/// Whether a function may throw while a tuple's destinations are being written. Unlike a lone
/// destination, those must then be unchanged.
constexpr bool may_fail_midway(const plan& p) {
  if (!p.nodes[p.nodes.back().value].is(node_kind::outputs)) return false;
  for (const graph_node& n : p.nodes) {
    if (n.facts.may_throw) return true;
  }
  return false;
}

constexpr int input_of(const plan& p, int step, int k) {
  return p.inputs[p.steps[step].inputs.first + k];
}

/// The step that a map stage stores, or that a fold stage folds.
constexpr int computed_step(const plan& p, const planned_stage& stage) {
  return stage.kind == stage_kind::map ? stage.root : input_of(p, stage.root, 0);
}

/// The axis of a product of rank `rank` that walks `axis` of its operand `k`, of rank `own_rank`.
constexpr int product_axis(int rank, int k, int own_rank, int axis) {
  return axis == own_rank - 1 - k ? depth_axis : axis + rank - own_rank;
}

}  // namespace weft::detail
