// The loops of a pass, once its axes have been sorted and merged.
#pragma once

#include <utility>

#include <weft/cpu/pass_operand.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

struct loop {
  index_t extent = 1;
  /// The slot whose strides it advances by.
  int slot = unit_slot;
};

/// Nested loops, outermost first.
class loops {
 public:
  void add(loop inner) {
    if (inner.extent != 1) items_[count_++] = inner;
  }

  void add_outside(loop outer) {
    for (int i = count_++; i > 0; --i) items_[i] = items_[i - 1];
    items_[0] = outer;
  }

  table<const loop> all() const { return {items_.begin(), count_}; }
  loop last() const { return count_ == 0 ? loop{} : items_[count_ - 1]; }

  index_t total() const {
    index_t product = 1;
    for (const loop& l : all()) product *= l.extent;
    return product;
  }

  WEFT_SETUP loop take(int i) {
    const loop taken = items_[i];
    for (--count_; i < count_; ++i) items_[i] = items_[i + 1];
    return taken;
  }

  loop take_last() { return count_ == 0 ? loop{} : take(count_ - 1); }

  /// Puts the loops in the order of an operand's memory. Those along which it repeats go outside.
  WEFT_SETUP void sort_by(const pass_operand& lead) {
    const auto is_outside = [&](const loop& a, const loop& b) {
      const index_t x = lead.distance(a.slot);
      const index_t y = lead.distance(b.slot);
      return y != 0 && (x == 0 || x > y);
    };
    for (int i = 1; i < count_; ++i) {
      for (int j = i; j > 0 && is_outside(items_[j], items_[j - 1]); --j) {
        std::swap(items_[j], items_[j - 1]);
      }
    }
  }

  /// Joins neighbours that every operand walks as one, unless a picker would part them again.
  WEFT_SETUP void merge(table<pass_operand> operands) {
    for (int i = count_ - 1; i > 0; --i) {
      bool joins = true;
      for (const pass_operand& p : operands) {
        const index_t step = p.strides[items_[i].slot];
        const index_t outer = p.strides[items_[i - 1].slot];
        joins =
            joins && outer == step * items_[i].extent &&
            (step == 0 || !p.memory->is_picked() || picker_of(*p.memory)->are_in_line(outer, step));
      }
      if (joins) {
        items_[i].extent *= items_[i - 1].extent;
        take(i - 1);
      }
    }
  }

  /// Sets the indices of iteration `flat`.
  void locate(index_t flat, per_slot& at) const {
    for (int i = count_ - 1; i > 0; --i) {
      at[items_[i].slot] = flat % items_[i].extent;
      flat /= items_[i].extent;
    }
    if (count_ > 0) at[items_[0].slot] = flat;
  }

 private:
  list<loop, max_rank> items_;
  int count_ = 0;
};

/// Nested loops, of which one is cut into tiles. Every tile holds the whole of the short loops
/// inside that one, which are its *record*.
struct tiled_loops {
  loops rest;
  loop cut;
  loops record;
  /// The iterations of the record.
  index_t grain = 1;
  /// The steps that a tile takes along `cut`.
  index_t steps = 1;
  /// Tiles go through the other loops before they step along `cut`.
  bool is_cut_outermost = false;

  /// The iterations of a tile, and of all the tiles along `cut`.
  index_t tile() const { return steps * grain; }
  index_t line() const { return cut.extent * grain; }

  /// Makes a tile as long as it can be, up to `most` iterations.
  void limit_tile(index_t most) {
    steps = clamped(grain == 1 ? most : most / grain, 1, cut.extent);
    // Whole vectors spare a tile its masked tail.
    if (grain > 1 && steps > 16 && steps < cut.extent) steps -= steps % 16;
  }

  /// Even an empty loop has a tile, in which a fold writes its identity.
  index_t tiles_along() const { return greater(ceil_div(cut.extent, steps), 1); }
  index_t tiles() const { return rest.total() * tiles_along(); }
  index_t total() const { return rest.total() * line(); }

  /// The iterations of one tile, counted over all the loops.
  struct span {
    index_t first;
    index_t count;
  };

  span locate(index_t t, per_slot& at) const {
    index_t lines = 0;
    if (rest.all().size > 0) {
      const index_t inside = is_cut_outermost ? rest.total() : tiles_along();
      lines = t / inside;
      t -= lines * inside;
      if (is_cut_outermost) std::swap(lines, t);
      rest.locate(lines, at);
    }
    at[cut.slot] = t * steps;
    return {lines * line() + t * tile(), lesser(tile(), line() - t * tile())};
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
