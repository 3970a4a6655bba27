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

  /// Broadcasts elements to the stage, and says if each side then is one evenly spaced run.
  WEFT_INLINE bool merge(merged_operand& x, const void* first, dtype type, const index_t* shape,
                         const index_t* strides, int rank) const {
    run down;
    run across;
    for (int axis = rank_ - 1, own = rank - 1; axis >= 0; --axis, --own) {
      if (shape_[axis] == 1) continue;
      const index_t stride = own < 0 || shape[own] == 1 ? 0 : strides[own];
      if (!(contains(row_axes_, axis) ? down.extend(shape_[axis], stride)
                                      : across.extend(shape_[axis], stride)))
        return false;
    }
    x = {first, bytes_of(type), down.step, cols == 1 ? 1 : across.step};
    return true;
  }

  /// Whether no two elements of `x` are one.
  bool is_distinct(const merged_operand& x) const {
    const index_t down = magnitude(x.down);
    const index_t across = magnitude(x.across);
    return across > 0 &&
           (rows == 1 || down >= cols * across || (down > 0 && across >= rows * down));
  }

  bool spans_meet(const merged_operand& a, const merged_operand& b) const {
    return low(a) < high(b) && low(b) < high(a);
  }

 private:
  /// Axes that are one evenly spaced run, from the innermost on.
  struct run {
    index_t step = 0;
    index_t length = 1;

    bool extend(index_t size, index_t stride) {
      if (length == 1) step = stride;
      return stride == step * std::exchange(length, length * size);
    }
  };

  std::uintptr_t low(const merged_operand& x) const {
    const index_t below = lesser((rows - 1) * x.down, 0) + lesser((cols - 1) * x.across, 0);
    return reinterpret_cast<std::uintptr_t>(x.first) + static_cast<std::uintptr_t>(below * x.bytes);
  }
  std::uintptr_t high(const merged_operand& x) const {
    const index_t span = (rows - 1) * magnitude(x.down) + (cols - 1) * magnitude(x.across) + 1;
    return low(x) + static_cast<std::uintptr_t>(span * x.bytes);
  }

  const index_t* shape_;
  int rank_;
  axis_set row_axes_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
