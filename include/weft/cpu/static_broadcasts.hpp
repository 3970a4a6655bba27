// Tile functions for cheap stages in which static sizes show some operands to repeat one element
// along a row: a fold over all pairs, such as of points and centres, or work with each row's mean.
// Their loops need no branch for each operand. Tiles that lie otherwise go to the general ones.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/cpu/fold_tile.hpp>
#include <weft/cpu/map_tile.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

struct static_broadcasts {
  /// A bit for each operand that repeats. With none, the stage has only its general function.
  std::uint32_t repeating = 0;
  /// A fold that keeps several axes, and so reads each operand many times.
  bool is_over_pairs = false;
};

/// For a map, or a fold down columns, whose vectors run along the last axis of its result.
constexpr static_broadcasts static_broadcasts_of(const plan& p, const planned_stage& stage) {
  const bool is_fold = stage.kind == stage_kind::fold;
  axis_set kept = p.nodes[stage.looped].shape.long_axes();
  if (is_fold) kept &= domain(p.nodes[stage.node].facts.targets);
  if (kept == 0 || stage.memos.count > 0 || stage.cost > built_tuning.most_broadcast_cost ||
      p.passes[stage.pass].anchor != nowhere)
    return {};
  std::uint32_t repeating = 0;
  for (int k = 0; k < stage.operands.count; ++k) {
    const planned_operand& x = p.operands[stage.operands.first + k];
    if (!x.is_opaque && !(is_fold && x.is_steady) && (image(x.axes) & std::bit_floor(kept)) == 0)
      repeating |= std::uint32_t{1} << k;
  }
  // One branch costs too little to repay compiling a loop.
  const bool is_over_pairs = is_fold && std::popcount(kept) > 1;
  if (!is_over_pairs && std::popcount(repeating) < 2) return {};
  return {repeating, is_over_pairs};
}

/// Gives the results of `fold_columns`. It prefetches nothing.
template <class Fold, class Program, static_broadcasts Known>
WEFT_FLATTEN void fold_broadcasts(const tile& given) {
  constexpr int group = group_lanes<Program>;
  const tile t = given;
  inputs_for<Program> in(t);
  const bool needs_prefetching = t.streams && !Known.is_over_pairs && t.cols < 3 * group;
  if (t.cols < group || needs_prefetching || !repeats_just<Program>(t, Known.repeating))
    return fold_columns<Fold, Program>(given);
  in.assume_repeating(Known.repeating);
  index_t col = 0;
  if constexpr (!Known.is_over_pairs && !Fold::finds_index) {
    if (t.streams && t.cols >= 3 * group && t.rows > 0) {
      col = t.cols - t.cols % group;
      fold_row_by_row<Fold, Program>(t, in, col);
    }
  }
  // The last group overlaps the one before.
  for (; col < t.cols; col += group)
    fold_strip<Fold, Program>(t, in, column_spot<group, false>{0, lesser(col, t.cols - group)});
}

/// Gives the results of `map_tile`, to which it leaves what follows the whole groups of each row.
template <class Program, class Out, std::uint32_t Repeating>
WEFT_FLATTEN void map_broadcasts(const tile& given) {
  constexpr int group = group_lanes<Program>;
  tile t = given;
  const index_t grouped = t.cols - (t.cols - t.first) % group;
  if (grouped == t.first || !repeats_just<Program>(t, Repeating))
    return map_tile<Program, Out>(given);
  inputs_for<Program> in(t);
  in.assume_repeating(Repeating);
  prefetcher upcoming(t);
  for (index_t row = 0; row < t.rows; ++row) {
    if (row > 0) in.next_row();
    Out* const out = reinterpret_cast<Out*>(t.out.data + row * t.out.row_stride);
    map_groups<Program>(in, upcoming, out, t.first, grouped, t.streams);
    upcoming.next += static_cast<std::uintptr_t>(t.upcoming_gap);
  }
  if (grouped == t.cols) return;
  tile tails = given;
  tails.first = grouped;
  map_tile<Program, Out>(tails);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
