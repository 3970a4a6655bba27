// Computes costly maths first, and once for each value, where its operands prove to be broadcast.
// The planner does that itself where static sizes show it.
#pragma once

#include <weft/bind/stages.hpp>
#include <weft/cpu/compute.hpp>
#include <weft/cpu/stage.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A `map_tile` that is quicker to compile, for work that is small beside that of its stage.
template <class Program>
WEFT_FLATTEN void hoisted_tile(const tile& t) {
  using T = typename Program::value_type;
  inputs_for<Program> in(t);
  for (index_t row = 0; row < t.rows; ++row) {
    if (row > 0) in.next_row();
    T* out = reinterpret_cast<T*>(t.out.data + row * t.out.row_stride);
    for (index_t col = t.first; col < t.cols; col += base_lanes) {
      const spot<base_lanes, true> at{0, col, static_cast<int>(lesser(t.cols - col, base_lanes))};
      at.store(out + col, compute_as<Program, T>(in, at));
    }
  }
}

/// Stands in for an operand of `s` that no term reads. Its memory is the stage itself.
inline bound_operand unread_operand(const bound_stage& s, dtype type) {
  return own_operand(*s.context, type, nullptr, 0, &s);
}

inline bool is_unread(const bound_operand& x, const bound_stage& s) { return x.memory == &s; }

/// The stage that computes a hoistable term of `s`, over only the axes that its operands walk. It
/// is null unless that saves more than it costs.
WEFT_SETUP inline bound_stage* hoisted_stage(workspace& space, const bound_stage& s,
                                             const hoistable_code& term) {
  per_axis shape{};
  for (int axis = 0; axis < s.rank; ++axis) {
    shape[axis] = 1;
    for (const bound_operand& x : term.operands.of(s.operands)) {
      if (x.is_local() || is_unread(x, s)) return nullptr;
      if (x.strides[axis] != 0) shape[axis] = s.shape[axis];
    }
  }
  const index_t all = count_of(s.shape, s.rank);
  const index_t own = count_of(shape.begin(), s.rank);
  if (2 * own > all || static_cast<double>(all) * term.cycles_per_element() < tuning.set_up_cycles)
    return nullptr;

  auto& planned = space.make<planned_stage>(*s.planned);
  planned.kind = stage_kind::map;
  planned.outer = identity_on(all_axes(s.rank));
  planned.outputs = planned.memos = {};
  auto& hoisted = space.make<bound_stage>(
      bound_stage{s.context, &planned, nowhere, s.rank, space.make<per_axis>(shape).begin(),
                  space.room_for<bound_operand>(s.operands.size)});
  hoisted.added_code = &term.code;
  for (int k = 0; k < s.operands.size; ++k) {
    const bool is_read = k >= term.operands.first && k < term.operands.end();
    hoisted.operands.append(is_read ? s.operands[k] : unread_operand(s, term.type));
  }
  return &hoisted;
}

/// Lets the term of `s` read `values`, in place of its first operand. It no longer reads the
/// others.
inline void use_hoisted(const bound_stage& s, const hoistable_code& term, bound_operand values) {
  for (bound_operand& x : term.operands.of(s.operands)) x = unread_operand(s, x.type);
  values.shape = s.shape;
  values.is_hoisted = true;
  s.operands[term.operands.first] = values;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
