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
constexpr bool is_plain_chain(const plan& p) {
  for (const graph_node& n : p.nodes) {
    if (!n.is(node_kind::leaf) && !n.is(node_kind::scalar) && !n.is(node_kind::map)) return false;
  }
  return p.stages.size == 1 && p.memos.size == 0;
}

struct dense_binder {
  window* windows;
  constant* constants;
  std::uintptr_t out;
  index_t out_bytes;
  index_t count;
  bool fits = true;

  template <class Op, std::size_t Rank>
  WEFT_INLINE void operator()(const Op& op, const shape_t<Rank>& shape) {
    if constexpr (Op::facts.kind == node_kind::leaf) {
      const auto at = reinterpret_cast<std::uintptr_t>(op.data());
      const index_t bytes = size_of<decltype(*op.data())>;
      const bool is_apart = at >= out + static_cast<std::uintptr_t>(count * out_bytes) ||
                            out >= at + static_cast<std::uintptr_t>(count * bytes);
      fits &= count_of(shape.data(), Rank) == count;
      fits &= is_row_major(shape.data(), op.strides().data(), Rank);
      fits &= is_apart || (at == out && bytes == out_bytes);
      *windows++ = {static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(op.data()))),
                    0, true, memo_role::none};
    } else if constexpr (Op::facts.kind == node_kind::scalar) {
      *constants++ = cell_of(op.value);
    }
  }
};

/// An operation with state comes before its operands among the constants, but after them in a walk.
constexpr bool has_only_scalar_constants(const plan& p) {
  for (const int n : p.constants) {
    if (!p.nodes[n].is(node_kind::scalar)) return false;
  }
  return true;
}

/// Evaluates `tree` and returns true, if the short cut applies.
template <class Planned, class Dest, class Tree>
WEFT_FLATTEN WEFT_INLINE bool try_dense(Dest& dest, const Tree& tree) {
  if constexpr (is_plain_chain(Planned::value) && has_only_scalar_constants(Planned::value)) {
    using Program = typename program_at<Planned, 0>::type;
    using Out = type_of<dtype_of<element_t<Dest>>>;
    constexpr double cycles = vector_cycles(Planned::value.stages[0]) / base_lanes;
    constexpr auto most = static_cast<index_t>(2 * cycles_per_worker / cycles);
    const index_t count = dest.size();
    list<window, Program::windows> windows;
    list<constant, Program::constants> constants;
    dense_binder binder{windows.begin(), constants.begin(),
                        reinterpret_cast<std::uintptr_t>(dest.data()), size_of<Out>, count};
    tree.walk(binder);
    if (!binder.fits || count >= most || !dest.is_contiguous()) return false;
    const window out{reinterpret_cast<std::byte*>(dest.data()), 0, true, memo_role::none};
    if constexpr (is_copy(Planned::value, 0, dtype_of<Out>)) {
      if (count > 0)
        std::memmove(out.data, windows[0].data, static_cast<std::size_t>(count) * sizeof(Out));
    } else {
      tile whole{windows.begin(), constants.begin(), 1, count, out, false, 0};
      map_aligned(&map_tile<Program, Out>, whole, size_of<Out>);
    }
    return true;
  } else {
    return false;
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
