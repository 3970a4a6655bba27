// The parts of the engine that a file compiles only if one of its plans needs them.
#pragma once

#include <weft/cpu/pass.hpp>
#include <weft/cpu/source.hpp>
#include <weft/eval/evaluation.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Each is null unless the plan has a use for it.
struct engine_parts {
  /// For elements of 1, 2, 4 and 8 bytes.
  list<copy_function, 4> copiers{};
  const source& (*address_row_major)(workspace&, const operand&, const index_t* shape,
                                     int rank) = nullptr;
  void (*run_producer)(workspace&, const pass_request&) = nullptr;
  fold_geometry_function fold_geometry = nullptr;
};

template <part_set Needs>
constexpr engine_parts gather_parts() {
  engine_parts parts;
  if constexpr ((Needs & 1) != 0) parts.copiers[0] = &copy_block<1>;
  if constexpr ((Needs & 2) != 0) parts.copiers[1] = &copy_block<2>;
  if constexpr ((Needs & 4) != 0) parts.copiers[2] = &copy_block<4>;
  if constexpr ((Needs & 8) != 0) parts.copiers[3] = &copy_block<8>;
  if constexpr ((Needs & reshape_part) != 0) parts.address_row_major = &address_row_major;
  if constexpr ((Needs & producer_part) != 0) parts.run_producer = &run_producer;
  if constexpr ((Needs & fold_part) != 0) parts.fold_geometry = &fold_geometry;
  return parts;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
