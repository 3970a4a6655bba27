// The short cut for the commonest plan: one small map over operands that are laid out like the
// destination. It calls the stage's tile function with none of the general set-up.
#pragma once

#include <cstdint>
#include <cstring>

#include <weft/eval/plan_code.hpp>
#include <weft/runtime/parallel.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Whether a plan is one map whose operands and constants are the tree's leaves, in order.
constexpr bool may_be_dense(const plan& p) {
  int operands = 0;
  int constants = 0;
  for (int n = 0; n < p.nodes.size; ++n) {
    if (p.nodes[n].is(node_kind::leaf)) {
      if (operands == p.operands.size || p.operands[operands++].node != n) return false;
    } else if (p.nodes[n].is(node_kind::scalar)) {
      if (constants == p.constants.size || p.constants[constants++] != n) return false;
    }
  }
  return p.stages.size == 1 && p.memos.size == 0 && p.views.size == 0 &&
         constants == p.constants.size;
}

/// Opens an operand on each leaf of a tree. It has no branches, which are slow to compile.
template <int Rank, index_t OutBytes>
struct dense_binder {
  const void* out;
  const index_t* out_strides;
  index_t count;
  tile_operand* operands;
  constant* constants;
  /// Stays 0 while every leaf is laid out like the destination, and is it or is apart from it.
  index_t misfit = 0;

  template <class Op, std::size_t N>
  WEFT_LAYER void operator()(const Op& op, const shape_t<N>& shape) {
    if constexpr (Op::facts.kind == node_kind::leaf) {
      open<N, size_of<decltype(*op.data())>>(op.data(), shape.data(), op.strides().data());
    } else if constexpr (Op::facts.kind == node_kind::scalar) {
      *constants++ = cell_of(op.value);
    }
  }

  template <int LeafRank, index_t Bytes>
  WEFT_LAYER void open(const void* data, const index_t* shape, const index_t* strides) {
    misfit |= count_of(shape, LeafRank) ^ count;
    WEFT_UNROLL
    for (int axis = 0; axis < LeafRank; ++axis) {
      const index_t stride = out_strides[Rank - LeafRank + axis];
      misfit |= (strides[axis] ^ stride) & -index_t{shape[axis] != 1};
    }
    const auto gap = reinterpret_cast<std::uintptr_t>(data) - reinterpret_cast<std::uintptr_t>(out);
    const auto length = static_cast<std::uintptr_t>(count);
    const index_t overlaps = gap + length * Bytes - 1 < length * (Bytes + OutBytes) - 1;
    misfit |= overlaps & index_t{gap != 0 || Bytes != OutBytes};
    *operands++ = {static_cast<std::byte*>(const_cast<void*>(data)), 0, true, memo_role::none};
  }
};

/// Evaluates a tree whose plan `may_be_dense` and returns true, if its sizes and layout allow.
template <class Planned, class Out, std::size_t Rank, class Tree>
WEFT_FLATTEN WEFT_INLINE bool try_dense(void* data, const shape_t<Rank>& shape,
                                        const shape_t<Rank>& strides, const Tree& tree) {
  using Program = typename program_at<Planned, 0>::type;
  constexpr double cycles = vector_cycles(Planned::value.stages[0]) / base_lanes;
  const index_t count = count_of(shape.data(), Rank);
  list<tile_operand, Program::operands> operands;
  list<constant, Program::constants> constants;
  dense_binder<Rank, size_of<Out>> binder{data, strides.data(), count, operands.begin(),
                                          constants.begin()};
  tree.walk(binder);
  if (binder.misfit != 0 || static_cast<double>(count) * cycles >= 2 * tuning.cycles_per_worker ||
      !is_row_major(shape.data(), strides.data(), Rank))
    return false;
  const tile_operand out{static_cast<std::byte*>(data), 0, true, memo_role::none};
  if constexpr (is_copy(Planned::value, 0, dtype_of<Out>)) {
    if (count > 0)
      std::memmove(out.data, operands[0].data, static_cast<std::size_t>(count) * sizeof(Out));
  } else {
    tile whole{operands.begin(), constants.begin(), 1, count, out, false, 0};
    if (count < tuning.long_row) {
      map_tile<Program, Out>(whole);
    } else {
      map_aligned(&map_tile<Program, Out>, whole, size_of<Out>);
    }
  }
  return true;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
