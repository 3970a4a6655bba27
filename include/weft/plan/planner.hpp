// Divides a graph into stages and passes: which nodes are computed in registers, which block by
// block, and which are stored.
#pragma once

#include <weft/plan/anchor.hpp>
#include <weft/plan/draft.hpp>
#include <weft/plan/sharing.hpp>

namespace weft::detail {

/// Works from the outputs down. Each stage is expanded into steps, and where a node cannot be
/// computed in place it asks for another stage, which is expanded later.
class planner : public draft {
 public:
  constexpr planner(graph lowered, table<const graph_output> wanted)
      : draft(lowered), newest_expansion_(lowered.size, nowhere) {
    int kept = 0;
    for (const graph_output& output : wanted) kept += output.is_kept ? 1 : 0;
    for (int group = 0; outputs.size + kept < wanted.size; ++group) add_output_stage(wanted, group);
    expand_new_stages();
    for (int position = 0; position < wanted.size && kept > 0; ++position) {
      if (!wanted[position].is_kept) continue;
      const int s = keeper(wanted[position].node);
      stages[s].kept_at = position;
      expand_new_stages();
    }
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
      stage.looped = operand_of(nodes, n, 0);
      stage.outer = compose(nodes[n].facts.targets, outer, nodes[stage.looped].shape.long_axes());
    }
    return stage;
  }

  constexpr int add_stage(const planned_stage& stage) {
    older_stage.add(newest_stage[stage.node]);
    if (stage.outputs.count == 0) newest_stage[stage.node] = stages.size;
    return stages.add(stage);
  }

  constexpr int add_pass(stage_kind kind, int n, dtype type, stretch writes = {}) {
    planned_stage stage = stage_for(kind, n, whole_of(nodes[n]).axes);
    stage.type = type;
    stage.outputs = writes;
    const bool computes = kind == stage_kind::map && (writes.count == 0 || !nodes[n].is_stored);
    const int anchor = computes ? find_anchor(nodes, n) : nowhere;
    stage.pass = passes.add({stages.size, anchor});
    has_outer_.add(kind != stage_kind::map || anchor != nowhere);
    return add_stage(stage);
  }

  constexpr void add_output_stage(table<const graph_output> wanted, int group) {
    const int first = outputs.size;
    for (int position = 0; position < wanted.size; ++position) {
      if (wanted[position].group != group || wanted[position].is_kept) continue;
      // A reshaped result is computed under its operand's shape, straight into the destination.
      int n = wanted[position].node;
      while (nodes[n].is(node_kind::reshape) && nodes[n].is_heavy() && !nodes[n].is_stored) {
        n = operand_of(nodes, n, 0);
      }
      outputs.add({position, wanted[position].node, n});
    }
    if (outputs.size == first) return;
    const int n = outputs[first].computed;
    add_pass(stage_kind::map, n, nodes[n].type, {first, outputs.size - first});
  }

  /// The stage that stores node `n`.
  constexpr int stored(int n, dtype type) {
    for (int s = newest_stage[n]; s != nowhere; s = older_stage[s]) {
      if (stages[s].pass != nowhere && !stages[s].is_local && stages[s].type == type) return s;
    }
    const bool converts = type != compute_type(nodes[n].type);
    return add_pass(converts ? stage_kind::map : kind_for(nodes[n]), n, type);
  }

  /// The stage that fills the destination of a kept node: a local one, if that is all there is
  /// and it goes through every element.
  constexpr int keeper(int n) {
    int local = nowhere;
    for (int s = newest_stage[n]; s != nowhere; s = older_stage[s]) {
      if (!stages[s].is_local) return stored(n, nodes[n].type);
      if (std::popcount(image(stages[s].outer)) == std::popcount(nodes[n].shape.long_axes()))
        local = s;
    }
    return local != nowhere ? local : stored(n, nodes[n].type);
  }

  constexpr int picker(int n) {
    for (int s = newest_stage[n]; s != nowhere; s = older_stage[s]) {
      if (stages[s].kind == stage_kind::picker) return s;
    }
    return add_stage({stage_kind::picker, n, n, nodes[n].exact_type()});
  }

  // ---- Which nodes are local to a pass

  /// Whether stage `s` can get node `n` from a stage of its own pass.
  constexpr bool can_be_local(int s, int n, const reading& at) const {
    const planned_stage& user = stages[s];
    const planned_pass& pass = passes[user.pass];
    const graph_node& self = nodes[n];
    if (at.is_opaque) return false;
    if (pass.anchor != nowhere) return n == pass.anchor && !at.is_broadcast;
    if (self.has_producer || !self.has_reduction) return false;
    const axis_set walked = image(at.axes);
    if (has_outer_[user.pass] && walked != domain(user.outer)) return false;
    if (at.is_broadcast && !leaves_rows(nodes[user.looped].shape, walked)) return false;
    if (!self.is(node_kind::reduction) || !(at.is_broadcast || pass.is_chained)) return true;
    const static_shape& folded = nodes[operand_of(nodes, n, 0)].shape;
    return leaves_rows(folded, domain(self.facts.targets));
  }

  /// The stage that computes node `n` for stage `s`: a local one if possible.
  constexpr int separate(int s, int n, const reading& at) {
    if (!can_be_local(s, n, at)) return stored(n, compute_type(nodes[n].type));
    const int pass = stages[s].pass;
    if (!has_outer_[pass]) stages[s].outer = identity_on(image(at.axes));
    has_outer_[pass] = true;
    passes[pass].is_chained |= at.is_broadcast;

    const axis_map outer = compose(at.axes, stages[s].outer, nodes[n].shape.long_axes());
    planned_stage local = stage_for(kind_for(nodes[n]), n, outer);
    local.pass = pass;
    local.is_local = true;
    for (int t = newest_stage[n]; t != nowhere; t = older_stage[t]) {
      if (!stages[t].is_local || stages[t].pass != pass) continue;
      if (same_axes(stages[t].outer, local.outer)) return t;
      if (local.kind == stage_kind::producer) return stored(n, local.type);
    }
    return add_stage(local);
  }

  // ---- Steps

  /// A step whose inputs are still to be filled in.
  constexpr planned_step open_step(step_kind kind, int n) {
    planned_step step{kind, n, {inputs.size, nodes[n].arity}};
    for (int k = 0; k < nodes[n].arity; ++k) inputs.add(nowhere);
    if (nodes[n].state_bytes != 0) step.entry = constants.add(n);
    return step;
  }

  constexpr int load(int n, int stage, const reading& at, bool is_steady = false) {
    const dtype type = stage == nowhere ? nodes[n].type : stages[stage].type;
    const int entry = operands.add({n, stage, at.view, type, at.axes, at.is_opaque, is_steady});
    return steps.add({step_kind::load, n, {}, entry});
  }

  constexpr bool is_steady(const planned_stage& user, const reading& at) const {
    return user.kind == stage_kind::fold && !at.is_opaque &&
           (image(at.axes) & ~domain(nodes[user.node].facts.targets)) == 0;
  }

  /// The step that stage `s` already has for node `n`, read through `view`.
  constexpr int expanded(int s, int n, int view) const {
    for (int e = newest_expansion_[n]; e != nowhere && expansions_[e].stage == s;
         e = expansions_[e].older) {
      if (expansions_[e].view == view) return expansions_[e].step;
    }
    return nowhere;
  }

  /// The step that gives stage `s` the value of node `n`.
  constexpr int expand(int s, int n, const reading& at) {
    const graph_node& self = nodes[n];
    int step = self.is_shared ? expanded(s, n, at.view) : nowhere;
    if (step != nowhere) return step;
    if (self.is(node_kind::scalar)) {
      step = steps.add(open_step(step_kind::constant, n));
    } else if (self.is(node_kind::leaf) || self.is(node_kind::picker)) {
      step = load(n, self.is(node_kind::leaf) ? nowhere : picker(n), at);
    } else if (self.is_stored && (n != stages[s].node || stages[s].outputs.count > 0)) {
      step = load(n, stored(n, compute_type(self.type)), at, is_steady(stages[s], at));
    } else if (self.is_view()) {
      const int operand = operand_of(nodes, n, 0);
      step = expand(s, operand, through_view(at, n, operand));
    } else if (!self.is(node_kind::map) || (at.is_broadcast && is_worth_keeping(self)) ||
               (at.is_opaque && self.is_heavy()) || (self.is_kept && n != stages[s].node)) {
      const int from = separate(s, n, at);
      step = load(n, from, at, is_steady(stages[s], at));
    } else {
      const planned_step own = open_step(step_kind::apply, n);
      for (int k = 0; k < self.arity; ++k) {
        const int operand = operand_of(nodes, n, k);
        const int input = expand(s, operand, descend(at, self, nodes[operand]));
        inputs[own.inputs.first + k] = input;
      }
      step = steps.add(own);
    }
    if (self.is_shared) {
      newest_expansion_[n] = expansions_.add({s, at.view, step, newest_expansion_[n]});
    }
    return step;
  }

  constexpr reading through_view(reading at, int view, int operand) {
    at.view = views.add({view, at.view});
    return descend(at, nodes[view], nodes[operand]);
  }

  /// The step that loads node `top` for a producer or a picker, which compute no operand.
  constexpr int expand_stored(const graph_node& user, int top) {
    int n = top;
    bool is_part = false;
    for (; nodes[n].is_view(); n = operand_of(nodes, n, 0)) {
      is_part |= nodes[n].is(node_kind::view) && !nodes[n].facts.keeps_indices;
    }
    const graph_node& self = nodes[n];
    // Two operands that hold only `bf16` values are kept so, for the instructions that multiply
    // those.
    const bool keeps_type =
        user.is(node_kind::picker) || (user.facts.is_product && user.type == dtype::bf16);
    const dtype type = keeps_type ? self.exact_type() : compute_type(self.type);
    const bool is_readable =
        self.is(node_kind::leaf) || (self.is(node_kind::picker) && !user.facts.needs_memory);
    reading at = whole_of(nodes[top]);
    if (!is_readable && is_part && !self.is_heavy()) return load(top, stored(top, type), at);

    for (int v = top; v != n; v = operand_of(nodes, v, 0)) {
      at = through_view(at, v, operand_of(nodes, v, 0));
    }
    if (self.is(node_kind::leaf)) return load(n, nowhere, at);
    return load(n, is_readable ? picker(n) : stored(n, type), at);
  }

  constexpr int expand_root(int s) {
    const planned_stage stage = stages[s];
    const reading whole = whole_of(nodes[stage.looped]);
    for (planned_output& output : stage.outputs.of(outputs)) {
      output.step = expand(s, output.computed, whole);
    }
    if (stage.outputs.count > 0) return outputs[stage.outputs.first].step;
    if (stage.kind == stage_kind::map) return expand(s, stage.node, whole);
    const graph_node& self = nodes[stage.node];
    const planned_step own = open_step(step_kind::apply, stage.node);
    for (int k = 0; k < self.arity; ++k) {
      const int operand = operand_of(nodes, stage.node, k);
      const int input =
          stage.kind == stage_kind::fold ? expand(s, operand, whole) : expand_stored(self, operand);
      inputs[own.inputs.first + k] = input;
    }
    return steps.add(own);
  }

  constexpr void expand_stage(int s) {
    const int first_step = steps.size;
    const int first_operand = operands.size;
    const int first_constant = constants.size;
    const int root = expand_root(s);
    planned_stage& stage = stages[s];
    stage.root = root;
    stage.steps = {first_step, steps.size - first_step};
    stage.operands = {first_operand, operands.size - first_operand};
    stage.constants = {first_constant, constants.size - first_constant};
    for (const planned_step& step : stage.steps.of(steps)) {
      const graph_node& n = nodes[step.node];
      stage.cost += step.kind == step_kind::load ? 1 : n.facts.cost;
      // A fold counts its indices in 32 bits.
      stage.is_wide |=
          bytes_of(n.type) >= 8 && (step.kind == step_kind::load || !n.facts.finds_index);
    }
  }

  constexpr void expand_new_stages() {
    for (; expanded_stages_ < stages.size; ++expanded_stages_) expand_stage(expanded_stages_);
  }

  /// The step that a shared node became. Those of one node form a list, newest first.
  struct expansion {
    int stage = nowhere;
    int view = nowhere;
    int step = nowhere;
    int older = nowhere;
  };

  int expanded_stages_ = 0;
  growing_table<expansion> expansions_;
  growing_table<int> newest_expansion_;
  /// For each pass, whether its outer axes have been chosen.
  growing_table<bool> has_outer_;
};

}  // namespace weft::detail
