// Copies a box whose inner sides are short or closely spaced, a register at a time. Elements that
// fit one register together make a *handful*, such as five pixels of three channels.
#pragma once

#include <weft/cpu/copy_kernels.hpp>
#include <weft/plan/graph.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A `native::shuffler`, as values.
struct shuffle_kernel {
  void (*run)(const native::shuffle_pattern&, const std::byte*, std::byte*, side, side) = nullptr;
  index_t lane_bytes = 1;
  index_t least_span = 0;
  index_t reads = 0;
  index_t writes = 0;
  bool has_cheap_masks = false;

  /// An element of 8 bytes is two lanes.
  template <int Bytes, int Lane = (Bytes < 4 ? Bytes : 4)>
  static constexpr shuffle_kernel of() {
    using shuffler = native::shuffler<Lane>;
    if constexpr (shuffler::writes == 0) {
      return {};
    } else {
      return {&shuffle_along<Lane>, Lane,
              shuffler::least_span, shuffler::reads,
              shuffler::writes,     shuffler::has_cheap_masks};
    }
  }
};

class shuffled_box {
 public:
  /// The box is simplified, and goes forward in the target.
  WEFT_SETUP shuffled_box(const shuffle_kernel& kernel, const box& whole, index_t bytes)
      : kernel_(kernel) {
    if (kernel.run == nullptr) return;
    const index_t lanes = bytes / kernel.lane_bytes;
    handful_.add({lanes, 1, 1});
    index_t reads_left = kernel.reads - lanes;
    index_t writes_left = kernel.writes - lanes;
    list<side, box::most_sides> outside;
    for (int i = whole.size() - 1; i >= 0; --i) {
      const side s = outside[i] = whole[i].times(lanes);
      if (cut_ != nowhere || s.to > writes_left || magnitude(s.from) > reads_left) continue;
      if (s.to < kernel.writes - writes_left) continue;  // The target overlaps itself.
      index_t steps = lesser(s.count - 1, writes_left / s.to);
      if (s.from != 0) steps = lesser(steps, reads_left / magnitude(s.from));
      handful_.add({steps + 1, s.from, s.to});
      reads_left -= steps * magnitude(s.from);
      writes_left -= steps * s.to;
      outside[i] = {s.count / (steps + 1), s.from * (steps + 1), s.to * (steps + 1)};
      if (steps + 1 == s.count) continue;
      cut_ = i;
      last_ = {s.count % (steps + 1), s.from * (s.count - steps - 1), s.to * (s.count - steps - 1)};
    }
    for (int i = 0; i < whole.size(); ++i) {
      handfuls_.add(outside[i]);
      if (i != cut_) last_handfuls_.add(outside[i]);
    }
    const index_t count = handful_.total();
    const side along = box(handfuls_).take_long();
    const bool is_dense = count == kernel.writes - writes_left &&
                          (count == kernel.writes || (along.to == count && along.count >= 8));
    if (kernel.reads - reads_left < kernel.least_span) return;
    if (kernel.has_cheap_masks || is_dense) elements_ = count / lanes;
  }

  /// How many elements a handful has, or 0 if the box does not suit.
  index_t elements() const { return elements_; }
  bool fills_registers() const {
    return elements_ > 0 && 4 * handful_.total() >= 3 * kernel_.writes;
  }

  WEFT_NOINLINE void copy(const std::byte* from, std::byte* to) {
    list<index_t, 32> read;
    list<index_t, 32> written;
    index_t count = 1;
    index_t lowest = read[0] = written[0] = 0;
    for (const side& s : handful_) {
      for (index_t i = count; i < count * s.count; ++i) {
        read[i] = read[i - count] + s.from;
        written[i] = written[i - count] + s.to;
      }
      count *= s.count;
      lowest += lesser(s.from * (s.count - 1), 0);
    }
    native::shuffle_pattern pattern;
    for (index_t i = 0; i < count; ++i) {
      pattern.source[written[i]] = static_cast<std::uint8_t>(read[i] - lowest);
      pattern.read |= 1U << (read[i] - lowest);
      pattern.written |= 1U << written[i];
    }
    const index_t bytes = kernel_.lane_bytes;
    sweep(pattern, handfuls_, true, from + lowest * bytes, to);
    if (last_.count == 0) return;
    // What a side has left over is covered by one more handful, which overlaps the one before.
    sweep(pattern, last_handfuls_, false, from + (lowest + last_.from) * bytes,
          to + last_.to * bytes);
  }

 private:
  /// A kernel may write past a handful if the next one is adjacent, and comes after it.
  void sweep(const native::shuffle_pattern& pattern, box& places, bool are_adjacent,
             const std::byte* from, std::byte* to) const {
    const bool may_fill = kernel_.has_cheap_masks || are_adjacent || is_whole();
    const side cols = may_fill ? places.take_long() : side{};
    const side rows = places.take_last();
    places.for_each([&](index_t source, index_t target) {
      kernel_.run(pattern, from + source * kernel_.lane_bytes, to + target * kernel_.lane_bytes,
                  rows, cols);
    });
  }

  bool is_whole() const { return handful_.total() == kernel_.writes; }

  const shuffle_kernel& kernel_;
  /// All steps count lanes. A handful's sides go from the innermost out.
  box handful_;
  box handfuls_;
  /// The side that is longer than a handful's share of it, and where its last handful starts.
  int cut_ = nowhere;
  side last_{0, 0, 0};
  box last_handfuls_;
  index_t elements_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
