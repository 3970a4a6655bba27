// The loop of a map whose operands all advance. Beside cheap arithmetic on many operands, a branch
// for each and a masked tail would take a third of the time, so this loop has neither.
#pragma once

#include <weft/cpu/compute.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Whether the loop repays compiling. This leaves out a user's scalar function, which would see
/// some elements twice.
template <class Program>
inline constexpr bool has_plain_loop =
    Program::operands >= built_tuning.least_plain_operands &&
    Program::cost <= built_tuning.most_plain_cost_per_operand * Program::operands &&
    Program::cost <= built_tuning.most_inlined_steps;

template <class Program>
WEFT_LAYER bool has_plain_rows(const tile& t) {
  bool is_plain = !t.streams && t.cols - t.first >= base_lanes;
  for (int i = 0; i < Program::operands && is_plain; ++i)
    is_plain = t.operands[i].advances && t.operands[i].role == memo_role::none;
  return is_plain;
}

/// `compute(in, at)` gives the values at a spot, and `store(values, to, at)` writes them to the
/// rows that `rows_at(row)` has found.
template <class Program, class Compute, class Rows, class Store>
WEFT_LAYER void map_plain_rows(const tile& t, Compute compute, Rows rows_at, Store store) {
  using whole = spot<base_lanes, false>;
  inputs_for<Program> in(t);
  WEFT_UNROLL
  for (int i = 0; i < Program::operands; ++i) {
    in.operands[i].advances = true;
    in.operands[i].role = memo_role::none;
  }
  const index_t first = t.first;
  const whole last{0, t.cols - base_lanes};
  for (index_t row = 0, rows = t.rows;; in.next_row()) {
    const auto to = rows_at(row);
    // The last vector overlaps the one before, so it is read before that is written.
    const auto tail = compute(in, last);
    for (whole at{0, first}; at.col < last.col; at.col += base_lanes) store(compute(in, at), to, at);
    store(tail, to, last);
    if (++row == rows) return;
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
