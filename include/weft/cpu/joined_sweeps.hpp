// The tile function that runs sibling folds in one loop. Static sizes show which operands repeat
// one element, so the loop needs no branch for each.
#pragma once

#include <cstdint>

#include <weft/cpu/fold_rows.hpp>
#include <weft/plan/plan.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A bit for each operand of a stage that static sizes show not to vary along its rows.
constexpr std::uint32_t row_constants(const plan& p, const planned_stage& stage) {
  std::uint32_t found = 0;
  for (int k = 0; k < stage.operands.count; ++k) {
    const planned_operand& x = p.operands[stage.operands.first + k];
    if (!x.is_opaque && (image(x.axes) & ~domain(stage.outer)) == 0) found |= std::uint32_t{1} << k;
  }
  return found;
}

/// A fold with its `row_constants`, and the place of its tile among the others.
template <class Fold, class Program, std::uint32_t Constants, int Place>
struct joined_fold {
  using fold = row_fold<Fold, Program>;
  static constexpr bool can_join = floating_element<typename fold::T>;
  static constexpr int group = fold::group;

  WEFT_LAYER static bool suits(const tile* const* tiles) {
    return repeats_just<Program>(*tiles[Place], Constants);
  }

  WEFT_LAYER static fold open(const tile* const* tiles, typename fold::room&& room = {}) {
    fold opened(*tiles[Place], room.bytes);
    opened.in.assume_repeating(Constants);
    return opened;
  }
};

/// A `sweeps_function`, for `joined_fold`s. Each takes its elements in the order of `fold_rows`.
template <class... Folds>
WEFT_FLATTEN bool fold_siblings(const tile* const* tiles) {
  if (!(Folds::suits(tiles) && ...)) return false;
  sweep_rows<(Folds::group | ...)>(*tiles[0], base_lanes, Folds::open(tiles)...);
  return true;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
