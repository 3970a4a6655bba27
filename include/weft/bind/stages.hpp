// Gives the stages of a plan their sizes and operands. Stages that turn out to be equal become one.
#pragma once

#include <weft/bind/twins.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Describes row-major elements that are weft's own.
inline bound_operand own_operand(const bound_plan& context, dtype type, const index_t* shape,
                                 int rank, const void* memory = nullptr) {
  bound_operand x;
  x.context = &context;
  x.memory = memory;
  x.type = type;
  x.bytes = bytes_of(type);
  lay_out(x, shape, rank);
  return x;
}

/// Describes the caller's elements. On a device, those of a leaf have no `strides` of their own.
WEFT_SETUP inline void bind_memory(bound_operand& x, const bound_plan& context,
                                   const destination& given) {
  x.context = &context;
  x.memory = given.memory;
  x.is_on_device = given.is_on_device;
  x.type = given.type;
  x.bytes = bytes_of(given.type);
  x.offset = given.offset;
  lay_out(x, given.shape, given.rank, given.strides);
  if (x.count() == 0 || given.is_new) return;
  const byte_span span =
      span_of(x.is_on_device ? nullptr : x.memory, x.shape, x.strides.begin(), x.rank, x.bytes);
  x.low = span.low + static_cast<std::uintptr_t>(x.offset * x.bytes);
  x.high = span.high + static_cast<std::uintptr_t>(x.offset * x.bytes);
}

/// What a stage that has no outputs stores to, on the axes that it loops over.
WEFT_SETUP inline bound_operand result_of(const bound_stage& s, const void* memory) {
  bound_operand out =
      own_operand(*s.context, s.planned->type, s.result_shape(), s.node().shape.rank, memory);
  if (!s.is(stage_kind::fold)) return out;
  const per_axis own = std::exchange(out.strides, {});
  for (int axis = 0; axis < s.rank; ++axis) {
    const std::int8_t target = s.node().facts.targets[axis];
    if (target != no_axis) out.strides[axis] = own[target];
  }
  out.shape = s.shape;
  out.rank = s.rank;
  return out;
}

class stage_binder {
 public:
  /// With `is_generic`, nothing is concluded from sizes, strides or addresses.
  stage_binder(workspace& space, const bound_plan& context, bool is_generic)
      : stages(space.array<bound_stage>(context.planned.stages.size)),
        space_(space),
        context_(context),
        planned_(context.planned),
        stands_for_(space.array<bound_stage*>(stages.size)),
        twins_(space, planned_),
        is_generic_(is_generic) {}

  table<bound_stage> stages;
  /// A reduction, a producer or a picker repeats an earlier one.
  bool has_twins = false;

  /// Binds all the stages that others read.
  void bind_all_but_outputs(const destination* dests) {
    const table<const int> order = planned_.order;
    for (int i = 0; i < order.size; ++i) {
      const planned_stage& planned = planned_.stages[order[i]];
      if (planned.outputs.count > 0) continue;
      bound_stage& s = stages[order[i]];
      s.shape = context_.shape_of_node(planned.looped);
      s.rank = context_.rank_of_node(planned.looped);
      bind(s, order[i]);
      if (planned.kept_at != nowhere && dests[planned.kept_at].memory != nullptr)
        s.kept = &space_.make<bound_operand>(result_of(s, dests[planned.kept_at].memory));
      stands_for_[order[i]] =
          is_generic_ || s.kept != nullptr ? &s : earliest_twin(s, {order.items, i});
      has_twins |= stands_for_[order[i]] != &s && !s.is(stage_kind::map);
    }
  }

  /// Makes `s`, which has its shape and `active`, the planned stage `index`. It does not look
  /// through the view `left_out`.
  WEFT_SETUP void bind(bound_stage& s, int index, int left_out = nowhere) {
    s.context = &context_;
    s.planned = &planned_.stages[index];
    s.index = index;
    s.is_local = s.planned->is_local;
    s.operands = space_.array<bound_operand>(s.planned->operands.count);
    const bool loops_over_them = s.is(stage_kind::map) || s.is(stage_kind::fold);
    for (int k = 0; k < s.operands.size; ++k) {
      bound_operand& x = s.operands[k];
      const planned_operand& planned = s.planned_operand_at(k);
      if ((planned.needed_by & s.active) != 0) {
        bind_operand(x, planned, left_out);
      } else {
        x = own_operand(context_, planned.type, nullptr, 0, &s);  // It is never read.
      }
      if (loops_over_them) broadcast(x, s.shape, s.rank);
    }
  }

 private:
  void bind_operand(bound_operand& x, const planned_operand& planned, int left_out) {
    const runtime_node& given = context_.runtime_nodes[planned.node];
    const graph_node& n = planned_.nodes[planned.node];
    if (planned.stage == nowhere) {
      bind_memory(x, context_,
                  {given.data, given.shape, given.strides, n.shape.rank, planned.type,
                   n.facts.is_on_device});
    } else if (changes_nothing(*stands_for_[planned.stage])) {
      x = stands_for_[planned.stage]->operands[0];
    } else {
      x = own_operand(context_, planned.type, given.shape, n.shape.rank);
      x.origin = stands_for_[planned.stage];
    }
    for (int v = planned.view; v != nowhere && planned_.views[v].node != left_out;
         v = planned_.views[v].outer) {
      apply_view(x, planned_.views[v].node);
    }
  }

  /// Whether it sorts or sums lines of one element.
  bool changes_nothing(const bound_stage& s) const {
    const int axis = s.node().facts.line_axis;
    return axis != no_axis && !is_generic_ && s.is(stage_kind::producer) && s.shape[axis] == 1 &&
           s.operands[0].type == s.planned->type;
  }

  WEFT_SETUP void apply_view(bound_operand& x, int n) {
    const graph_node& view = planned_.nodes[n];
    if (is_generic_ && view.is(node_kind::reshape)) {
      broadcast_into_view(x, planned_.nodes, context_.runtime_nodes, n);
    } else if (try_view(x, planned_.nodes, context_.runtime_nodes, n)) {
      return;
    }
    bound_stage& positions = row_major_picker(x);
    x = own_operand(context_, x.type, context_.shape_of_node(n), view.shape.rank);
    x.origin = &positions;
  }

  /// A picker that gives the elements of `x` by their row-major positions.
  bound_stage& row_major_picker(const bound_operand& x) {
    static constexpr planned_stage planned{.kind = stage_kind::picker};
    return space_.make<bound_stage>(bound_stage{
        &context_, &planned, nowhere, x.rank, x.shape, {&space_.make<bound_operand>(x), 1}});
  }

  bound_stage* earliest_twin(bound_stage& s, table<const int> earlier) const {
    for (const int t : earlier) {
      if (planned_.stages[t].outputs.count > 0 || stands_for_[t] != &stages[t]) continue;
      bound_stage& twin = stages[t];
      const bool shares_blocks = twin.is_local && twin.planned->pass == s.planned->pass;
      if (shares_blocks && !(s.is_local && same_axes(twin.planned->outer, s.planned->outer))) {
        continue;
      }
      if (twins_.same_results(twin, s)) return &twin;
    }
    return &s;
  }

  workspace& space_;
  const bound_plan& context_;
  const plan& planned_;
  /// The stage whose result is read in place of each one's.
  table<bound_stage*> stands_for_;
  twin_finder twins_;
  bool is_generic_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
