// Binds a plan to the sizes and memory of one evaluation: views become strides, and stages that
// turn out to be equal become one.
#pragma once

#include <bit>
#include <cstring>

#include <weft/cpu/source.hpp>
#include <weft/eval/engine_parts.hpp>
#include <weft/plan/static_layout.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Entry `i` of `plan::constants`, as a tile function takes it.
inline constant cell_for(const plan& p, const argument* arguments, int i) {
  const graph_node& n = p.nodes[p.constants[i]];
  const void* state = arguments[p.constants[i]].data;
  if (!n.is(node_kind::scalar)) return cell_of(state);
  const auto as = [state](auto bits) {
    std::memcpy(&bits, state, sizeof bits);
    return cell_of(bits);
  };
  if (n.state_bytes >= 4) return n.state_bytes == 4 ? as(std::uint32_t{}) : as(std::uint64_t{});
  return n.state_bytes == 2 ? as(std::uint16_t{}) : as(std::uint8_t{});
}

/// Finds the strides that read the same elements under another shape, if there are any.
WEFT_SETUP inline bool restride(per_axis& strides, const index_t* from, int from_rank,
                                const index_t* to, int to_rank) {
  per_axis result{};
  int target = to_rank - 1;
  for (int axis = from_rank - 1; axis >= 0;) {
    // The longest run of axes that is one evenly spaced line must be cut up exactly.
    index_t step = 0;
    index_t line = 1;
    for (; axis >= 0; line *= from[axis--]) {
      if (line == 1) step = strides[axis];
      if (from[axis] != 1 && strides[axis] != step * line) break;
    }
    index_t taken = 1;
    for (; target >= 0 && taken < line; taken *= to[target--]) {
      result[target] = to[target] == 1 ? 0 : step * taken;
    }
    if (taken != line) return false;
  }
  strides = result;
  return true;
}

/// Gives stride 0 to axes of size 1. Without elements there is nothing to step over at all.
inline void settle(operand& x, const index_t* shape, int rank) {
  const bool is_empty = count_of(shape, rank) == 0;
  if (is_empty) x.offset = 0;
  for (int axis = 0; axis < rank; ++axis) {
    if (is_empty || shape[axis] == 1) x.strides[axis] = 0;
  }
}

class binding {
 public:
  binding(workspace& space, const plan_code& code, const argument* arguments)
      : context{*code.steps, arguments},
        stages(space.array<stage>(code.steps->stages.size)),
        space_(space),
        code_(code),
        stands_for_(space.array<stage*>(stages.size)) {}

  bound_plan context;
  table<stage> stages;

  /// Binds every stage. The one that writes the result loops over `shape`, and does not look
  /// through the view `left_out`.
  WEFT_SETUP void bind(const index_t* shape, int rank, int left_out = nowhere) {
    left_out_ = left_out;
    const table<const int> order = context.steps.order;
    for (int i = 0; i < order.size; ++i) {
      stage& s = stages[order[i]];
      const planned_stage& planned = context.steps.stages[order[i]];
      s.context = &context;
      s.planned = &planned;
      s.code = &code_.stages[order[i]];
      s.shape = order[i] == 0 ? shape : context.arguments[planned.space].shape;
      s.rank = order[i] == 0 ? rank : context.steps.nodes[planned.space].shape.rank;
      s.outer = planned.outer;
      s.is_local = planned.is_local;
      bind_inputs(s);
      stands_for_[order[i]] = order[i] == 0 ? &s : earliest_twin(s, {order.items, i});
    }
  }

  /// The stage whose result is read in place of stage `s`'s.
  const stage* stands_for(int s) const { return stands_for_[s]; }

  /// Row-major elements, or the caller's if `strides` is given.
  WEFT_SETUP operand describe(dtype type, const index_t* shape, int rank,
                              const void* data = nullptr, const index_t* strides = nullptr) const {
    operand x;
    x.data = static_cast<std::byte*>(const_cast<void*>(data));
    x.type = type;
    x.bytes = bytes_of(type);
    x.copy = code_.parts->copiers[std::countr_zero(static_cast<unsigned>(x.bytes))];
    fill_row_major(x.strides.begin(), shape, rank);
    // The empty strides of rank 0 may be a null pointer.
    const bool is_callers = strides != nullptr || (rank == 0 && data != nullptr);
    if (is_callers && count_of(shape, rank) > 0) {
      x.low = x.data;
      x.high = x.data + x.bytes;
      for (int axis = 0; axis < rank; ++axis) {
        x.strides[axis] = strides[axis];
        (strides[axis] < 0 ? x.low : x.high) += (shape[axis] - 1) * strides[axis] * x.bytes;
      }
    }
    settle(x, shape, rank);
    return x;
  }

 private:
  void bind_inputs(stage& s) {
    const plan& p = context.steps;
    const bool loops_over_them = s.is(stage_kind::map) || s.is(stage_kind::fold);
    s.operands = space_.array<operand>(s.planned->operands.count);
    for (int k = 0; k < s.operands.size; ++k) {
      s.operands[k] = bind_operand(p.operands[s.planned->operands.first + k],
                                   loops_over_them ? s.rank : s.operand_rank(k));
    }
    const table<constant> cells = space_.array<constant>(s.planned->constants.count);
    for (int k = 0; k < cells.size; ++k) {
      cells[k] = cell_for(p, context.arguments, s.planned->constants.first + k);
    }
    s.constants = cells.items;
    if (s.is(stage_kind::source)) s.picker = &s.code->make_source(space_, s);
  }

  operand bind_operand(const planned_operand& planned, int final_rank) {
    const plan& p = context.steps;
    const argument& given = context.arguments[planned.node];
    int rank = p.nodes[planned.node].shape.rank;
    const bool is_leaf = planned.stage == nowhere;
    operand x = describe(planned.type, given.shape, rank, is_leaf ? given.data : nullptr,
                         is_leaf ? given.strides : nullptr);
    if (!is_leaf) {
      x.origin = stands_for_[planned.stage];
      x.picked = x.origin->picker;
    }
    for (int v = planned.view; v != nowhere && p.views[v].node != left_out_; v = p.views[v].outer) {
      apply_view(x, rank, p.views[v].node);
      rank = p.nodes[p.views[v].node].shape.rank;
    }
    add_leading_axes(x.strides, rank, final_rank);
    return x;
  }

  WEFT_SETUP void apply_view(operand& x, int rank, int n) {
    const graph nodes = context.steps.nodes;
    const argument& view = context.arguments[n];
    const int inner = operand_of(nodes, n, 0);
    const index_t* from = context.arguments[inner].shape;
    const int from_rank = nodes[inner].shape.rank;
    const int to_rank = nodes[n].shape.rank;
    add_leading_axes(x.strides, rank, from_rank);
    if (nodes[n].is(node_kind::view)) {
      const per_axis before = std::exchange(x.strides, {});
      for (int axis = 0; axis < from_rank; ++axis) {
        x.offset += static_cast<const index_t*>(view.data)[axis] * before[axis];
        const std::int8_t target = nodes[n].facts.targets[axis];
        if (target != no_axis) x.strides[target] += view.strides[axis] * before[axis];
      }
    } else if (count_of(from, from_rank) == 0) {
      x.strides = {};
    } else if (!restride(x.strides, from, from_rank, view.shape, to_rank)) {
      x.picked = &code_.parts->address_row_major(space_, x, from, from_rank);
      x.offset = 0;
      x.strides = {};
      fill_row_major(x.strides.begin(), view.shape, to_rank);
    }
    settle(x, view.shape, to_rank);
  }

  static bool same_sizes(const index_t* a, int a_rank, const index_t* b, int b_rank) {
    for (int axis = 0; axis < a_rank && a_rank == b_rank; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return a_rank == b_rank;
  }

  WEFT_SETUP bool same_values(const stage& a, const stage& b) const {
    const plan& p = context.steps;
    if (a.planned->kind != b.planned->kind || a.planned->type != b.planned->type ||
        p.steps[a.planned->root].form != p.steps[b.planned->root].form ||
        !same_sizes(a.shape, a.rank, b.shape, b.rank)) {
      return false;
    }
    const bool loops_over_them = a.is(stage_kind::map) || a.is(stage_kind::fold);
    for (int k = 0; k < a.operands.size; ++k) {
      const operand& x = a.operands[k];
      const operand& y = b.operands[k];
      if (!x.has_memory_of(y) || std::memcmp(&x.strides, &y.strides, sizeof x.strides) != 0) {
        return false;
      }
      if (!loops_over_them && !same_sizes(a.operand_shape(k), a.operand_rank(k), b.operand_shape(k),
                                          b.operand_rank(k))) {
        return false;
      }
    }
    return context.same_constants(a.planned->constants, b.planned->constants);
  }

  stage* earliest_twin(stage& s, table<const int> earlier) const {
    for (const int t : earlier) {
      stage& twin = stages[t];
      const bool shares_blocks = twin.is_local && twin.planned->kernel == s.planned->kernel;
      if (shares_blocks && !(s.is_local && same_axes(twin.outer, s.outer))) continue;
      if (stands_for_[t] == &twin && same_values(twin, s)) return &twin;
    }
    return &s;
  }

  workspace& space_;
  const plan_code& code_;
  table<stage*> stands_for_;
  int left_out_ = nowhere;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
