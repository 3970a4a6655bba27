// The short cuts for the commonest small plans, which are bound inline: a map or a whole reduction
// of operands that are laid out alike, either of those on a short vector with any strides, and a
// dot product.
#pragma once

#include <cstdint>

#include <weft/cpu/copy_kernels.hpp>
#include <weft/cpu/short_line.hpp>
#include <weft/cpu/small_product.hpp>
#include <weft/eval/plan_code.hpp>
#include <weft/runtime/parallel.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Whether the last stage is all of a plan's work, and its operands and constants are the tree's
/// leaves, in order.
constexpr bool reads_leaves_in_order(const plan& p) {
  int operands = p.stages.back().operands.first;
  int constants = 0;
  for (int n = 0; n < p.nodes.size; ++n) {
    if (p.nodes[n].is(node_kind::leaf)) {
      if (operands == p.operands.size || p.operands[operands++].node != n) return false;
    } else if (p.nodes[n].is(node_kind::scalar)) {
      if (constants == p.constants.size || p.constants[constants++] != n) return false;
    }
  }
  return p.memos.size == 0 && constants == p.constants.size;
}

/// Whether the plan copies the one value of its second stage to a destination of type `out`.
constexpr bool gives_one_value(const plan& p, dtype out) {
  return p.stages.size == 2 && p.nodes.back().shape.rank == 0 && is_copy(p, 0, out) &&
         reads_leaves_in_order(p);
}

constexpr bool may_be_dense_map(const plan& p) {
  return p.stages.size == 1 && p.views.size == 0 && reads_leaves_in_order(p);
}

constexpr bool may_be_dense_fold(const plan& p, dtype out) {
  return gives_one_value(p, out) && p.views.size == 0 && p.stages[1].kind == stage_kind::fold &&
         p.stages[1].node == p.nodes.size - 1 && !p.nodes.back().facts.finds_index;
}

constexpr bool is_dot_product(const plan& p, dtype out) {
  if (!gives_one_value(p, out) || !p.nodes[p.stages[1].node].facts.is_product) return false;
  for (const planned_operand& x : p.stages[1].operands.of(p.operands)) {
    if (x.type != out || p.nodes[x.node].shape.rank != 1) return false;
  }
  for (const planned_view& view : p.views) {
    if (!p.nodes[view.node].facts.keeps_indices) return false;
  }
  return (out == dtype::f32 || out == dtype::f64) && p.nodes[p.stages[1].node].shape.count() == 1 &&
         p.views.size == 4;
}

/// Opens an operand on each leaf of a tree. It has no branches, which are slow to compile. For
/// vectors, each `row_stride` is that which `run_short_line` takes.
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
    index_t step = 0;
    if constexpr (Rank == 1 && LeafRank == 1) step = strides[0] & -index_t{shape[0] != 1};
    *operands++ = {bytes_at(data), step, true, memo_role::none};
  }
};

/// The leaves of a tree, as the operands of the last stage of its plan.
template <class Planned, std::size_t Rank, index_t OutBytes>
struct dense_stage {
  static constexpr planned_stage stage = Planned::value.stages.back();
  static constexpr bool may_be_line = Rank == 1 && stage.operands.count <= most_line_operands;

  list<tile_operand, stage.operands.count> operands;
  list<constant, stage.constants.count> constants;
  index_t count;
  bool is_dense;

  template <class Tree>
  WEFT_LAYER dense_stage(const void* out, const shape_t<Rank>& shape, const shape_t<Rank>& strides,
                         const Tree& tree)
      : count(count_of(shape.data(), Rank)) {
    dense_binder<Rank, OutBytes> binder{out, strides.data(), count, operands.begin(),
                                        constants.begin()};
    tree.walk(binder);
    constexpr double cycles = vector_cycles(stage) / base_lanes;
    is_dense = binder.misfit == 0 &&
               static_cast<double>(count) * cycles < 2 * tuning.cycles_per_worker &&
               is_row_major(shape.data(), strides.data(), Rank);
  }

  WEFT_LAYER tile whole(void* out) const {
    return {operands.begin(),
            constants.begin(),
            1,
            count,
            {bytes_at(out), 0, true, memo_role::none},
            false,
            0};
  }

  WEFT_LAYER bool try_line(tile_function run, void* out, index_t step, index_t results) {
    if constexpr (may_be_line) {
      if (count == 0 || count > longest_short_line || step == 0) return false;
      run_short_line(run, {operands.begin(), stage.operands.count},
                     Planned::value.operands.begin() + stage.operands.first, constants.begin(),
                     count, {out, OutBytes, 0, step}, results);
    }
    return may_be_line;
  }
};

// Each of these evaluates a tree and returns true, if its sizes and layout allow.

template <class Planned, class Out, std::size_t Rank, class Tree>
WEFT_FLATTEN WEFT_INLINE bool try_dense_map(void* data, const shape_t<Rank>& shape,
                                            const shape_t<Rank>& strides, const Tree& tree) {
  dense_stage<Planned, Rank, size_of<Out>> map(data, shape, strides, tree);
  if constexpr (is_copy(Planned::value, 0, dtype_of<Out>)) {
    if (map.is_dense && data != map.operands[0].data)
      copy_bytes(map.operands[0].data, bytes_at(data), map.count * size_of<Out>, false);
    return map.is_dense;
  } else {
    constexpr tile_function run = map_function<typename program_at<Planned, 0>::type, Out>;
    if (!map.is_dense) return map.try_line(run, data, Rank == 1 ? *strides.data() : 0, map.count);
    tile whole = map.whole(data);
    if (map.count < tuning.long_row) {
      run(whole);
    } else {
      map_aligned(run, whole, size_of<Out>);
    }
    return true;
  }
}

template <class Planned, class Out, class Tree>
WEFT_FLATTEN WEFT_INLINE bool try_dense_fold(void* data, const Tree& tree) {
  constexpr stage_code code = code_at<Planned, 1, dtype_of<Out>>();
  if constexpr (std::is_same_v<typename decltype(tree.op)::fold, folds::log_sum_exp>) return false;
  const auto& shape = child_at<0>(tree.children).stored_shape();
  dense_stage<Planned, Planned::value.nodes[Planned::value.stages[1].looped].shape.rank,
              size_of<Out>>
      fold(nullptr, shape, row_major(shape), tree);
  if (!fold.is_dense) return fold.try_line(code.fold_rows, data, 1, 1);
  if (fold.count > tuning.longest_fold * base_lanes) return false;
  code.fold_rows(fold.whole(data));
  return true;
}

template <class Planned, class Out, class Tree>
WEFT_FLATTEN WEFT_INLINE bool try_dot_product(Out* data, const Tree& tree) {
  const auto& a = node_at<Planned::value.operands[1].node>(tree);
  const auto& b = node_at<Planned::value.operands[2].node>(tree);
  if (a.size() > longest_small_dot || a.size() != b.size()) return false;
  *data = small_dot(a.op.data(), a.op.strides()[0], b.op.data(), b.op.strides()[0], a.size());
  return true;
}

template <class Planned, class Out, std::size_t Rank, class Tree>
WEFT_INLINE bool try_dense([[maybe_unused]] Out* data, [[maybe_unused]] const shape_t<Rank>& shape,
                           [[maybe_unused]] const shape_t<Rank>& strides,
                           [[maybe_unused]] const Tree& tree) {
  if constexpr (may_be_dense_map(Planned::value)) {
    return try_dense_map<Planned, type_of<dtype_of<Out>>>(data, shape, strides, tree);
  } else if constexpr (Rank == 0 && may_be_dense_fold(Planned::value, dtype_of<Out>)) {
    return try_dense_fold<Planned, Out>(data, tree);
  } else if constexpr (Rank == 0 && is_dot_product(Planned::value, dtype_of<Out>)) {
    return try_dot_product<Planned>(data, tree);
  } else {
    return false;
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
