#pragma once

#include <cstdint>

#include <weft/bind/placement.hpp>
#include <weft/cpu/stage.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

enum class operand_role : std::uint8_t {
  input,
  output,
  local,  ///< The current block of a local stage.
};

/// A bound operand, on the slots of its pass. Stages that read the same elements share one, and so
/// its buffer.
struct pass_operand {
  const bound_operand* memory;
  operand_role kind;
  /// It belongs to a stage with no inner axes, whose tile is one row along the block.
  bool is_narrow;
  per_slot strides;
  /// The strides within a tile.
  index_t down;
  index_t across;
  /// Whether tiles go through a contiguous buffer.
  bool is_staged;
  /// Where that lies in a task's scratch, or where a local result lies among the locals.
  index_t buffer;
  /// The columns of a tile, through all its records, are `across` apart.
  bool is_even = true;
  /// A fold reads it as a `steady_term`.
  bool is_steady = false;

  /// About how far a step along a slot leads in memory.
  index_t distance(int slot) const { return distance_of(*memory, strides[slot]); }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
