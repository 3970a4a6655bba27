// Operands on two axes, into which all those of their stage have been merged.
#pragma once

#include <cstdint>

#include <weft/bind/views.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Strides count elements. Along a side of size 1, `down` is 0 and `across` is 1.
struct merged_operand {
  const void* first;
  index_t bytes;
  index_t down;
  index_t across;

  bool operator==(const merged_operand&) const = default;
};

/// A stage's axes, as rows and columns. It borrows the shape.
class merged_axes {
 public:
  merged_axes(const index_t* shape, int rank, axis_set row_axes)
      : shape_(shape), rank_(rank), row_axes_(row_axes) {
    for (int axis = 0; axis < rank; ++axis) {
      if (contains(row_axes, axis)) {
        rows *= shape[axis];
      } else {
        cols *= shape[axis];
      }
    }
  }

  index_t rows = 1;
  index_t cols = 1;

  /// Broadcasts elements to the stage, and says if each side then is one run that goes forward.
  WEFT_INLINE bool merge(merged_operand& x, const void* first, dtype type, const index_t* shape,
                         const index_t* strides, int rank) const {
    side down;
    side across;
    for (int axis = rank_ - 1, own = rank - 1; axis >= 0; --axis, --own) {
      if (shape_[axis] == 1) continue;
      const index_t stride = own < 0 || shape[own] == 1 ? 0 : strides[own];
      if (!(contains(row_axes_, axis) ? down.extend(shape_[axis], stride)
                                      : across.extend(shape_[axis], stride)))
        return false;
    }
    x = {first, bytes_of(type), down.step, cols == 1 ? 1 : across.step};
    return x.down >= 0 && x.across >= 0;
  }

  /// Likewise for an operand that is a leaf: by itself, and seen through views.
  WEFT_INLINE bool merge_leaf(merged_operand& x, const plan& p, const runtime_node* runtime_nodes,
                              const planned_operand& planned) const {
    const runtime_node& leaf = runtime_nodes[planned.node];
    return merge(x, leaf.data, planned.type, leaf.shape, leaf.strides,
                 p.nodes[planned.node].shape.rank);
  }

  WEFT_NOINLINE bool merge_viewed(merged_operand& x, const plan& p,
                                  const runtime_node* runtime_nodes,
                                  const planned_operand& planned) const {
    const runtime_node& leaf = runtime_nodes[planned.node];
    const int rank = p.nodes[planned.node].shape.rank;
    layout seen;
    lay_out(seen, leaf.shape, rank, leaf.strides);
    for (int v = planned.view; v != nowhere; v = p.views[v].outer) {
      if (!try_view(seen, p.nodes, runtime_nodes, p.views[v].node)) return false;
    }
    const std::byte* first =
        static_cast<const std::byte*>(leaf.data) + seen.offset * bytes_of(planned.type);
    return merge(x, first, planned.type, seen.shape, seen.strides.begin(), seen.rank);
  }

  /// Whether `x` has contiguous rows that do not overlap.
  bool has_distinct_rows(const merged_operand& x) const {
    return x.across == 1 && (rows == 1 || x.down >= cols);
  }

  bool spans_meet(const merged_operand& a, const merged_operand& b) const {
    return low(a) < high(b) && low(b) < high(a);
  }

 private:
  /// Axes that are one evenly spaced run, from the innermost on.
  struct side {
    index_t step = 0;
    index_t length = 1;

    bool extend(index_t size, index_t stride) {
      if (length == 1) step = stride;
      return stride == step * std::exchange(length, length * size);
    }
  };

  static std::uintptr_t low(const merged_operand& x) {
    return reinterpret_cast<std::uintptr_t>(x.first);
  }
  std::uintptr_t high(const merged_operand& x) const {
    return low(x) +
           static_cast<std::uintptr_t>(((rows - 1) * x.down + (cols - 1) * x.across + 1) * x.bytes);
  }

  const index_t* shape_;
  int rank_;
  axis_set row_axes_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
