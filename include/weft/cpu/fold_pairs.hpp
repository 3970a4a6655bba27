// The tile function of a cheap fold over all pairs, such as of points and centres. Static sizes
// show which operands repeat one element across the results, so its loop needs no branch for each.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/cpu/fold_tile.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A bit for each operand of a fold that varies along it, but not along the last axis that it
/// keeps. It is 0 unless the fold keeps several axes, and is cheap.
constexpr std::uint32_t repeating_operands(const plan& p, const planned_stage& stage) {
  const axis_set kept =
      domain(p.nodes[stage.node].facts.targets) & p.nodes[stage.looped].shape.long_axes();
  if (std::popcount(kept) < 2 || stage.memos.count > 0 || stage.cost > built_tuning.most_pair_cost)
    return 0;
  std::uint32_t repeating = 0;
  for (int k = 0; k < stage.operands.count; ++k) {
    const planned_operand& x = p.operands[stage.operands.first + k];
    if (!x.is_opaque && !x.is_steady && (image(x.axes) & std::bit_floor(kept)) == 0)
      repeating |= std::uint32_t{1} << k;
  }
  return repeating;
}

/// Gives the results of `fold_columns`, to which it leaves the tiles that lie otherwise. It reads
/// each operand many times, and so prefetches none.
template <class Fold, class Program, std::uint32_t Repeating>
WEFT_FLATTEN void fold_pairs(const tile& given) {
  constexpr int group = group_lanes<Program>;
  const tile t = given;
  inputs_for<Program> in(t);
  if (t.cols < group || !repeats_just(t, Program::operands, Repeating))
    return fold_columns<Fold, Program>(given);
  in.assume_repeating(Repeating);
  // The last group overlaps the one before.
  for (index_t col = 0; col < t.cols; col += group)
    fold_strip<Fold, Program>(t, in, column_spot<group, false>{0, lesser(col, t.cols - group)});
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
