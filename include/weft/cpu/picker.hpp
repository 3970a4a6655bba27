// The base of pickers that think in indices, and the one behind a `reshape` that strides cannot
// express.
#pragma once

#include <weft/cpu/stage.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// How many of `at`, `at + step`, ... lie within an axis of `size`.
inline index_t steps_within(index_t size, index_t at, index_t step) {
  if (step == 0) return max_elements;
  const index_t room = step > 0 ? size - 1 - at : at;
  return (magnitude(step) == 1 ? room : room / magnitude(step)) + 1;
}

/// Cuts a fetch into runs along one axis.
class indexed_picker : public picker {
 public:
  /// Elements from `index`, in steps of `step` along `axis`.
  struct run {
    per_axis index;
    int axis;
    index_t step;
    index_t count;
  };

  void fetch(index_t at, index_t step, index_t count, std::byte* out) const final {
    run next{{}, static_cast<int>(greater(rank_ - 1, 0)), 0, 0};
    const bool is_straight = find_direction(step, next);
    while (count > 0) {
      index_t rest = at;
      for (int axis = rank_ - 1; axis >= 0; --axis) {
        next.index[axis] = rest % shape_[axis];
        rest /= shape_[axis];
      }
      next.count = is_straight ? count : 1;
      if (next.step != 0) {
        next.count =
            lesser(next.count, steps_within(shape_[next.axis], next.index[next.axis], next.step));
      }
      pick(next, out);
      at += next.count * step;
      out += next.count * bytes_;
      count -= next.count;
    }
  }

 protected:
  indexed_picker(const index_t* shape, int rank, index_t bytes)
      : shape_(shape), rank_(rank), bytes_(bytes) {}
  indexed_picker(const indexed_picker&) = default;
  indexed_picker& operator=(const indexed_picker&) = default;
  ~indexed_picker() = default;

  /// Writes the elements of a run, which lies within the shape, one after another.
  virtual void pick(const run& elements, std::byte* out) const = 0;

  /// Reads a run from an operand with the same axes.
  void pick_from(const bound_operand& from, const run& elements, std::byte* out) const {
    read_run(from, from.offset_of(elements.index, rank_),
             elements.step * from.strides[elements.axis], elements.count, out);
  }

  const index_t* shape_;
  int rank_;
  index_t bytes_;

 private:
  /// Whether a step in position is a step along a single axis.
  bool find_direction(index_t step, run& direction) const {
    for (int axis = rank_ - 1; axis >= 0 && step != 0; --axis) {
      if (magnitude(step) < shape_[axis]) {
        direction.axis = axis;
        direction.step = step;
        return true;
      }
      if (shape_[axis] == 0 || step % shape_[axis] != 0) return false;
      step /= shape_[axis];
    }
    return step == 0;
  }
};

/// An operand of any layout, addressed in row-major order.
class row_major_picker final : public indexed_picker {
 public:
  explicit row_major_picker(const bound_operand& from)
      : indexed_picker(from.shape, from.rank, from.bytes), from_(from) {}

 private:
  void pick(const run& elements, std::byte* out) const override { pick_from(from_, elements, out); }

  const bound_operand& from_;
};

inline const picker& make_row_major_picker(workspace& space, const bound_stage& s) {
  return space.make<row_major_picker>(s.operands[0]);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
