// The base of pickers that think in indices, and the one behind a `reshape` that strides cannot
// express.
#pragma once

#include <numeric>

#include <weft/cpu/stage.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A box among the indices of a tensor. Each side goes along one axis, in steps of its `from`.
struct region {
  per_axis first{};
  box sides;
  list<int, box::most_sides> axes{};

  /// The same elements of `x`, which has the same axes.
  box within(const layout& x) const {
    box b;
    for (int i = 0; i < sides.size(); ++i)
      b.add({sides[i].count, sides[i].from * x.strides[axes[i]], sides[i].to});
    return b;
  }

  struct cut {
    /// `nowhere` if no cut is needed.
    int side = nowhere;
    index_t count = 1;
  };

  /// How to shorten a side so that the region comes nearer to lying from `low` up to `high` on an
  /// axis, as its first element does.
  cut cut_to(int axis, index_t low, index_t high) const {
    index_t room_below = first[axis] - low;
    index_t room_above = high - 1 - first[axis];
    int widest = nowhere;
    for (int i = 0; i < sides.size(); ++i) {
      const side& s = sides[i];
      if (axes[i] != axis || s.count == 1) continue;
      (s.from < 0 ? room_below : room_above) -= (s.count - 1) * magnitude(s.from);
      if (widest == nowhere || magnitude(s.from) > magnitude(sides[widest].from)) widest = i;
    }
    if (room_below >= 0 && room_above >= 0) return {};
    const side& s = sides[widest];
    if ((s.from < 0 ? room_above : room_below) < 0) return {widest};
    return {widest,
            greater(s.count - ceil_div(-lesser(room_below, room_above), magnitude(s.from)), 1)};
  }
};

/// Cuts a box of row-major positions into a few regions.
class indexed_picker : public picker {
 public:
  void fetch(index_t at, const box& elements, std::byte* out) const final {
    box rest(elements);
    for (bool is_first = true; rest.total() > 0; is_first = false) {
      region r{{}, rest};
      const region::cut cut = locate(at, r);
      if (cut.side == nowhere) return pick(r, out);
      // After a period, a side is back at the same index. Whole periods are one more side.
      const index_t size = shape_[r.axes[cut.side]];
      const index_t period = size / std::gcd(size, r.sides[cut.side].from);
      side& whole = rest[cut.side];
      const bool repeats =
          (!is_first || cut.count == period) && whole.count >= 2 * period && !rest.is_full();
      box piece(rest);
      piece[cut.side].count = repeats ? period : cut.count;
      if (repeats) piece.add({whole.count / period, whole.from * period, whole.to * period});
      fetch(at, piece, out);
      const index_t done = repeats ? whole.count / period * period : cut.count;
      at += done * whole.from;
      out += done * whole.to * bytes_;
      whole.count -= done;
    }
  }

  const std::byte* lend(index_t at, box& elements) const final {
    region r{{}, elements};
    const auto [from, first] = locate(at, r).side == nowhere ? holder_of(r) : holder{};
    if (from == nullptr) return nullptr;
    for (int i = 0; i < elements.size(); ++i)
      elements[i].from = r.sides[i].from * from->strides[r.axes[i]];
    return from->is_picked() ? picker_of(*from)->lend(first, elements) : address_of(*from, first);
  }

  bool are_in_line(index_t outer, index_t inner) const final {
    return axis_of(outer) == axis_of(inner);
  }

 protected:
  indexed_picker(const index_t* shape, int rank, index_t bytes) : rank_(rank), bytes_(bytes) {
    for (int axis = 0; axis < rank; ++axis) shape_[axis] = shape[axis];
  }
  indexed_picker(const indexed_picker&) = default;
  indexed_picker& operator=(const indexed_picker&) = default;
  ~indexed_picker() = default;

  /// Makes an axis part of the next one inside it, wherever `joins(outer, inner)` agrees. The outer
  /// one is left with a size of 1.
  WEFT_SETUP void join_axes(function_ref<bool(int outer, int inner)> joins) {
    for (int inner = rank_ - 1, outer = inner - 1; outer >= 0; --outer) {
      if (shape_[outer] == 1) continue;
      if (shape_[inner] > 1 && joins(outer, inner)) {
        shape_[inner] *= std::exchange(shape_[outer], 1);
      } else {
        inner = outer;
      }
    }
  }

  /// Whether an operand with the same axes walks these two as one.
  bool is_even(const layout& x, int outer, int inner) const {
    return x.strides[outer] == x.strides[inner] * shape_[inner];
  }

  /// Writes a region, which lies within the shape and is not empty. It may be changed.
  virtual void pick(region& elements, std::byte* out) const = 0;

  /// An operand with the same axes that has all of a region, and the offset at which that starts.
  struct holder {
    const bound_operand* operand = nullptr;
    index_t first = 0;
  };

  virtual holder holder_of(const region& /*elements*/) const { return {}; }

  /// The axis along which a step between positions goes. It becomes a step between indices.
  int axis_of(index_t& step) const {
    int axis = static_cast<int>(greater(rank_ - 1, 0));
    for (; axis > 0 && magnitude(step) >= shape_[axis] && step % shape_[axis] == 0; --axis)
      step /= shape_[axis];
    return axis;
  }

  /// Reads a region from an operand with the same axes.
  void pick_from(const bound_operand& from, const region& elements, std::byte* out) const {
    read_box(from, from.offset_of(elements.first, rank_), elements.within(from), out);
  }

  /// Calls `visit(first, out)` for each line of a region along one side, or for each element if
  /// that is `nowhere`.
  void for_each_line(region& r, int along, std::byte* out,
                     function_ref<void(const per_axis&, std::byte*)> visit, int i = 0) const {
    if (i == r.sides.size()) return visit(r.first, out);
    const side s = i == along ? side{} : r.sides[i];
    for (index_t done = 0; done < s.count; ++done, r.first[r.axes[i]] += s.from)
      for_each_line(r, along, out + done * s.to * bytes_, visit, i + 1);
    r.first[r.axes[i]] -= s.count * s.from;
  }

  per_axis shape_{};
  int rank_;
  index_t bytes_;

 private:
  /// Turns the positions of `r` into indices, and returns the cut that it needs to be a region.
  WEFT_SETUP region::cut locate(index_t at, region& r) const {
    for (int axis = rank_ - 1; axis >= 0; --axis) {
      r.first[axis] = axis == 0 ? at : at % shape_[axis];
      if (axis > 0) at /= shape_[axis];
    }
    for (int i = 0; i < r.sides.size(); ++i) r.axes[i] = axis_of(r.sides[i].from);
    for (int axis = rank_ - 1; axis > 0; --axis) {
      const region::cut cut = r.cut_to(axis, 0, shape_[axis]);
      if (cut.side != nowhere) return cut;
    }
    return {};
  }
};

/// An operand of any layout, addressed in row-major order.
class row_major_picker final : public indexed_picker {
 public:
  explicit row_major_picker(const bound_operand& from)
      : indexed_picker(from.shape, from.rank, from.bytes), from_(from) {}

 private:
  void pick(region& elements, std::byte* out) const override { pick_from(from_, elements, out); }
  holder holder_of(const region& r) const override {
    return {&from_, from_.offset_of(r.first, rank_)};
  }

  const bound_operand& from_;
};

inline const picker& make_row_major_picker(workspace& space, const bound_stage& s) {
  return space.make<row_major_picker>(s.operands[0]);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
