// The fusion rules: which nodes are computed in registers, which block by block, and which are
// stored whole.
#pragma once

#include <weft/plan/plan.hpp>
#include <weft/plan/reading.hpp>

namespace weft::detail {

/// Works from the root down. Each stage is expanded into steps, and where a node cannot be computed
/// in place it asks for another stage, which is expanded later.
class planner {
 public:
  /// What is known of a kernel while it is planned.
  struct draft {
    int root = 0;
    /// The producer whose epilogue this kernel is.
    int anchor = nowhere;
    bool has_outer = false;
    /// A local result is broadcast back along the rows that it came from.
    bool is_chained = false;
  };

  graph nodes;
  growing_table<planned_view> views;
  growing_table<planned_operand> operands;
  growing_table<int> constants;
  growing_table<planned_step> steps;
  growing_table<planned_stage> stages;
  growing_table<draft> drafts;

  /// For each node, its newest stage; and for each stage, the one before it with the same node.
  growing_table<int> newest_stage;
  growing_table<int> older_stage;

  constexpr explicit planner(graph lowered) : nodes(lowered), newest_stage(nodes.size, nowhere) {
    // A reshaped result is computed under its operand's shape, straight into the destination.
    int root = nodes.back().value;
    while (nodes[root].is(node_kind::reshape) && nodes[root].is_heavy()) {
      root = operand_of(nodes, root, 0);
    }
    add_kernel(stage_kind::map, root, nodes[root].type);
    for (int s = 0; s < stages.size; ++s) expand_stage(s);
  }

 private:
  // ---- Stages

  static constexpr stage_kind kind_for(const graph_node& n) {
    if (n.is(node_kind::reduction)) return stage_kind::fold;
    return n.is(node_kind::producer) ? stage_kind::producer : stage_kind::map;
  }

  /// A stage for node `n`, whose axes are the outer axes `outer`.
  constexpr planned_stage stage_for(stage_kind kind, int n, const axis_map& outer) const {
    planned_stage stage{kind, n, n, compute_type(nodes[n].type)};
    stage.outer = outer;
    if (kind == stage_kind::fold) {
      stage.space = operand_of(nodes, n, 0);
      stage.outer = compose(nodes[n].facts.targets, outer, nodes[stage.space].shape.long_axes());
    }
    return stage;
  }

  constexpr int add_stage(const planned_stage& stage) {
    older_stage.add(newest_stage[stage.node]);
    return newest_stage[stage.node] = stages.add(stage);
  }

  constexpr int add_kernel(stage_kind kind, int n, dtype type) {
    const reading whole{identity_on(nodes[n].shape.long_axes())};
    planned_stage stage = stage_for(kind, n, whole.axes);
    stage.type = type;
    stage.kernel = drafts.size;
    const int anchor = kind == stage_kind::map ? find_anchor(n, n, whole) : nowhere;
    drafts.add({stages.size, anchor, kind != stage_kind::map || anchor != nowhere});
    return add_stage(stage);
  }

  /// The stage that stores node `n` whole.
  constexpr int stored(int n, dtype type) {
    for (int s = newest_stage[n]; s != nowhere; s = older_stage[s]) {
      if (stages[s].kernel > 0 && !stages[s].is_local && stages[s].type == type) return s;
    }
    const bool converts = type != compute_type(nodes[n].type);
    return add_kernel(converts ? stage_kind::map : kind_for(nodes[n]), n, type);
  }

  constexpr int source(int n) {
    for (int s = newest_stage[n]; s != nowhere; s = older_stage[s]) {
      if (stages[s].kind == stage_kind::source) return s;
    }
    return add_stage({stage_kind::source, n, n, nodes[n].exact_type()});
  }

  // ---- Which producer gets the epilogue

  /// The last producer below `n` whose elements match those of the kernel's root one to one.
  constexpr int find_anchor(int root, int n, const reading& at) const {
    const graph_node& self = nodes[n];
    if (!self.has_producer || at.is_broadcast || at.is_opaque) return nowhere;
    // Storing a product that is also reduced lets the rest become a row chain.
    if (self.is(node_kind::producer)) return reduces(root, self, false) ? nowhere : n;
    for (int k = self.arity - 1; k >= 0; --k) {
      const int operand = operand_of(nodes, n, k);
      if (nodes[operand].is_stored) continue;
      const int anchor = find_anchor(root, operand, descend(at, self, nodes[operand]));
      if (anchor != nowhere) return anchor;
    }
    return nowhere;
  }

  /// Whether a reduction below `n` reads what might be `producer`.
  constexpr bool reduces(int n, const graph_node& producer, bool in_reduction) const {
    const graph_node& self = nodes[n];
    if (self.is(node_kind::producer)) {
      return in_reduction && self.op == producer.op && may_equal(self.shape, producer.shape);
    }
    if (!self.has_reduction && !(in_reduction && self.has_producer)) return false;
    for (int k = 0; k < self.arity; ++k) {
      const bool inside = in_reduction || self.is(node_kind::reduction);
      const int operand = operand_of(nodes, n, k);
      if (!nodes[operand].is_stored && reduces(operand, producer, inside)) return true;
    }
    return false;
  }

  // ---- Which nodes are local to a kernel

  /// Whether stage `s` can get node `n` from a stage of its own kernel.
  constexpr bool can_be_local(int s, int n, const reading& at) const {
    const planned_stage& user = stages[s];
    const draft& kernel = drafts[user.kernel];
    const graph_node& self = nodes[n];
    if (at.is_opaque) return false;
    if (kernel.anchor != nowhere) return n == kernel.anchor && !at.is_broadcast;
    if (self.has_producer || !self.has_reduction) return false;
    const axis_set walked = image(at.axes);
    if (kernel.has_outer && walked != domain(user.outer)) return false;
    if (at.is_broadcast && !leaves_rows(nodes[user.space].shape, walked)) return false;
    if (!self.is(node_kind::reduction) || !(at.is_broadcast || kernel.is_chained)) return true;
    const static_shape& folded = nodes[operand_of(nodes, n, 0)].shape;
    return leaves_rows(folded, domain(self.facts.targets));
  }

  /// The stage that computes node `n` for stage `s`: a local one if possible.
  constexpr int separate(int s, int n, const reading& at) {
    if (!can_be_local(s, n, at)) return stored(n, compute_type(nodes[n].type));
    const int kernel = stages[s].kernel;
    if (!drafts[kernel].has_outer) stages[s].outer = identity_on(image(at.axes));
    drafts[kernel].has_outer = true;
    drafts[kernel].is_chained |= at.is_broadcast;

    const axis_map outer = compose(at.axes, stages[s].outer, nodes[n].shape.long_axes());
    planned_stage local = stage_for(kind_for(nodes[n]), n, outer);
    local.kernel = kernel;
    local.is_local = true;
    for (int t = newest_stage[n]; t != nowhere; t = older_stage[t]) {
      if (!stages[t].is_local || stages[t].kernel != kernel) continue;
      if (same_axes(stages[t].outer, local.outer)) return t;
      if (local.kind == stage_kind::producer) return stored(n, local.type);
    }
    return add_stage(local);
  }

  // ---- Steps

  static constexpr int longest_inlined = 64;

  constexpr planned_step open_step(step_kind kind, int n) {
    planned_step step{kind, n};
    step.operands.first = operands.size;
    step.constants.first = constants.size;
    if (kind != step_kind::load && nodes[n].state_bytes != 0) constants.add(n);
    return step;
  }

  constexpr int close_step(planned_step step) {
    step.operands.count = operands.size - step.operands.first;
    step.constants.count = constants.size - step.constants.first;
    return steps.add(step);
  }

  constexpr void adopt(planned_step& step, int child, int& previous) {
    (previous == nowhere ? step.first_child : steps[previous].next_sibling) = child;
    previous = child;
    steps[child].is_called = steps[child].length > longest_inlined;
    step.length += steps[child].is_called ? 1 : steps[child].length;
  }

  constexpr int load(int n, int stage, int view, bool steady = false) {
    const planned_step step = open_step(step_kind::load, n);
    operands.add({n, stage, view, stage == nowhere ? nodes[n].type : stages[stage].type, steady});
    return close_step(step);
  }

  constexpr bool is_steady(const planned_stage& user, const reading& at) const {
    return user.kind == stage_kind::fold && !at.is_opaque &&
           (image(at.axes) & ~domain(nodes[user.node].facts.targets)) == 0;
  }

  /// The step that gives stage `s` the value of node `n`.
  constexpr int expand(int s, int n, reading at) {
    const graph_node& self = nodes[n];
    if (self.is(node_kind::scalar)) return close_step(open_step(step_kind::constant, n));
    if (self.is(node_kind::leaf)) return load(n, nowhere, at.view);
    if (self.is(node_kind::source)) return load(n, source(n), at.view);
    if (self.is_view()) {
      const int operand = operand_of(nodes, n, 0);
      at.view = views.add({n, at.view});
      return expand(s, operand, descend(at, self, nodes[operand]));
    }
    if (self.is_stored && n != stages[s].node)
      return load(n, stored(n, compute_type(self.type)), at.view);
    const bool would_repeat = at.is_broadcast && (self.is_heavy() || self.has_costly);
    if (!self.is(node_kind::map) || would_repeat || (at.is_opaque && self.is_heavy())) {
      const int from = separate(s, n, at);
      return load(n, from, at.view, is_steady(stages[s], at));
    }
    planned_step step = open_step(step_kind::apply, n);
    for (int k = 0, previous = nowhere; k < self.arity; ++k) {
      const int operand = operand_of(nodes, n, k);
      adopt(step, expand(s, operand, descend(at, self, nodes[operand])), previous);
    }
    return close_step(step);
  }

  /// The step that loads node `top` for a producer or a source, which compute no operand.
  constexpr int expand_stored(const graph_node& user, int top) {
    int n = top;
    bool is_part = false;
    for (; nodes[n].is_view(); n = operand_of(nodes, n, 0)) {
      is_part |= nodes[n].is(node_kind::view) && !nodes[n].facts.keeps_indices;
    }
    const graph_node& self = nodes[n];
    const dtype type = user.is(node_kind::source) ? self.exact_type() : compute_type(self.type);
    const bool is_readable =
        self.is(node_kind::leaf) || (self.is(node_kind::source) && !user.facts.needs_memory);
    if (!is_readable && is_part && !self.is_heavy()) return load(top, stored(top, type), nowhere);

    int view = nowhere;
    for (int v = top; v != n; v = operand_of(nodes, v, 0)) view = views.add({v, view});
    if (self.is(node_kind::leaf)) return load(n, nowhere, view);
    return load(n, is_readable ? source(n) : stored(n, type), view);
  }

  constexpr int expand_root(int s) {
    const planned_stage stage = stages[s];
    const reading whole{identity_on(nodes[stage.space].shape.long_axes())};
    if (stage.kind == stage_kind::map) return expand(s, stage.node, whole);
    const graph_node& self = nodes[stage.node];
    planned_step step = open_step(step_kind::apply, stage.node);
    for (int k = 0, previous = nowhere; k < self.arity; ++k) {
      const int operand = operand_of(nodes, stage.node, k);
      const bool is_fold = stage.kind == stage_kind::fold;
      adopt(step, is_fold ? expand(s, operand, whole) : expand_stored(self, operand), previous);
    }
    return close_step(step);
  }

  constexpr void expand_stage(int s) {
    const int first = steps.size;
    const int root = expand_root(s);
    planned_stage& stage = stages[s];
    stage.root = root;
    stage.steps = {first, steps.size - first};
    stage.operands = steps[root].operands;
    stage.constants = steps[root].constants;
    for (int i = first; i < steps.size; ++i) {
      const graph_node& n = nodes[steps[i].node];
      stage.cost += steps[i].kind == step_kind::load ? 1 : n.facts.cost;
      stage.is_wide |= bytes_of(n.type) == 8;
    }
  }
};

}  // namespace weft::detail
