// What the engine is given to evaluate a formula.
#pragma once

#include <weft/cpu/stage.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// The expression's shape broadcasts to this one. Null `strides` mean fresh, row-major memory.
struct destination {
  const void* data;
  const index_t* shape;
  const index_t* strides;
  int rank;
  dtype type;
};

/// The parts of the engine that only some plans use. Defined in engine_parts.hpp.
struct engine_parts;

/// A set of those parts. The low four bits ask for copies of elements of 1, 2, 4 and 8 bytes.
using part_set = unsigned;
inline constexpr part_set reshape_part = 16, producer_part = 32, fold_part = 64, all_parts = 127;

/// A plan with its code, for one type of destination.
struct plan_code {
  const plan* steps;
  /// One for each stage.
  const stage_code* stages;
  const engine_parts* parts;
  /// Every leaf is a `fixed`, so temporaries are small and go on the stack.
  bool is_fixed;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
