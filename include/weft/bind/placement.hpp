// How the axes of a pass's stages line up.
#pragma once

#include <weft/bind/bound.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A pass's axes have numbered slots: its outer axes, then its inner ones, then one of size 1.
inline constexpr int first_inner_slot = max_rank;
inline constexpr int unit_slot = 2 * max_rank;
using per_slot = list<index_t, unit_slot + 1>;

/// The slot of each axis of a stage, and the sizes of those slots.
struct placement {
  axis_map slots{};
  per_slot extents;
  int inner_count = 0;

  WEFT_SETUP explicit placement(const bound_stage& s) {
    for (index_t& extent : extents) extent = 1;
    for (int axis = 0; axis < s.rank; ++axis) {
      slots[axis] = s.planned->outer[axis];
      if (slots[axis] == no_axis && s.shape[axis] != 1) {
        slots[axis] = static_cast<std::int8_t>(first_inner_slot + inner_count++);
      }
      if (slots[axis] != no_axis) extents[slots[axis]] = s.shape[axis];
    }
    is_narrow = inner_count == 0 && s.is(stage_kind::map);
  }

  /// It has one value for each row.
  bool is_narrow;
};

/// Whether the sizes let these stages run block by block. They do not where a size of 1 is
/// broadcast at run time, or where the rows of two stages differ in length.
WEFT_SETUP inline bool can_share_blocks(table<bound_stage* const> stages) {
  const placement root(*stages.back());
  placement rows = root;
  for (const bound_stage* s : stages) {
    const placement own(*s);
    if (rows.is_narrow) rows = own;
    for (int slot = 0; slot < (own.is_narrow ? first_inner_slot : unit_slot); ++slot) {
      const placement& wanted = slot < first_inner_slot ? root : rows;
      if (own.extents[slot] != wanted.extents[slot]) return false;
    }
  }
  return true;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
