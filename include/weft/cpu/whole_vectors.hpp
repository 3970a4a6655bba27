// A second loop for cheap maps. Beside so little arithmetic, masked tails and a branch for each of
// many operands would take a third of the time or more.
#pragma once

#include <weft/cpu/compute.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Whether the loop repays compiling.
constexpr bool is_cheap_map(int cost, int operands) {
  return operands > 0 && cost <= lesser(built_tuning.cheap_cost_per_operand * operands,
                                        built_tuning.most_cheap_cost);
}
static_assert(built_tuning.most_cheap_cost < scalar_function_cost,
              "weft: a user's scalar function would see some elements twice");

/// For a tile function whose `Program` is cheap. It goes one whole vector at a time, and the last
/// of a row overlaps the one before.
template <class Program>
struct whole_vectors {
  static constexpr bool exists = is_cheap_map(Program::cost, Program::operands);
  /// Otherwise it serves only tiles in which all operands advance.
  static constexpr bool has_branches = Program::operands <= built_tuning.most_branching_operands;

  WEFT_LAYER static bool suits(const tile& t) {
    const index_t cols = t.cols - t.first;
    if (t.streams || t.upcoming != nullptr || cols < base_lanes) return false;
    // The first loop shares each branch among several vectors, and long rows have few tails.
    if (has_branches) return cols % group_lanes<Program> != 0 && cols < tuning.least_masked_row;
    for (int i = 0; i < Program::operands; ++i) {
      if (t.operands[i].role != memo_role::none) return false;
    }
    return repeats_just<Program>(t, 0);
  }

  /// `compute(in, at)` gives the values at a spot, and `store(values, to, at)` writes them to the
  /// rows that `rows_at(row)` has found.
  template <class Compute, class Rows, class Store>
  WEFT_LAYER static void run(const tile& t, Compute compute, Rows rows_at, Store store) {
    using whole = spot<base_lanes, false>;
    inputs_for<Program> in(t);
    if constexpr (!has_branches) {
      in.assume_repeating(0);
      WEFT_UNROLL
      for (int i = 0; i < Program::operands; ++i) in.operands[i].role = memo_role::none;
    }
    const index_t first = t.first;
    const whole last{0, t.cols - base_lanes};
    for (index_t row = 0, rows = t.rows; row < rows; ++row) {
      if (row > 0) in.next_row();
      const auto to = rows_at(row);
      // In place, the last vector must be read before the one that it overlaps is written.
      const auto end = compute(in, last);
      for (whole at{0, first}; at.col < last.col; at.col += base_lanes)
        store(compute(in, at), to, at);
      store(end, to, last);
    }
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
