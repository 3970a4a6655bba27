// Finds the indices that a list holds more than once, in time and memory that go by its length.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

#include <weft/tensor/tensor.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Numbers the indices that repeat, from 0, and tells each place in the list its part among them.
class repeats {
 public:
  enum part : index_t { only, first, middle, last };

  /// `index_at(i)` is at least 0 and below `bound`.
  template <class IndexAt>
  repeats(std::string_view operation, index_t length, index_t bound, IndexAt index_at) {
    index_t ascending = 1;
    while (ascending < length && index_at(ascending - 1) < index_at(ascending)) ++ascending;
    if (ascending >= length) return;

    // A hash table of where each index was last seen. If all indices fit, each is its own hash.
    const int bits = 64 - std::countl_zero(static_cast<std::uint64_t>(lesser(2 * length, bound)));
    tensor<index_t, 1> seen_at({operation}, {index_t{1} << bits});
    std::fill_n(seen_at.data(), seen_at.size(), -1);
    roles_ = tensor<index_t, 1>({operation}, {length});
    for (index_t i = 0; i < length; ++i) {
      const index_t index = index_at(i);
      const std::uint64_t scattered = static_cast<std::uint64_t>(index) * 0x9E3779B97F4A7C15U;
      index_t cell =
          bound <= seen_at.size() ? index : static_cast<index_t>(scattered >> (64 - bits));
      while (seen_at(cell) >= 0 && index_at(seen_at(cell)) != index)
        cell = (cell + 1) & (seen_at.size() - 1);
      const index_t before = std::exchange(seen_at(cell), i);
      roles_(i) = only;
      if (before < 0) continue;
      roles_(before) =
          part_of(before) == only ? role(count_++, first) : role(number_of(before), middle);
      roles_(i) = role(number_of(before), last);
    }
  }

  index_t count() const { return count_; }
  part part_of(index_t i) const { return static_cast<part>(roles_(i) & 3); }
  index_t number_of(index_t i) const { return roles_(i) >> 2; }

  /// Whether place `i` has the part of the place before it, and the next number.
  bool follows(index_t i) const {
    return roles_(i) ==
           (part_of(i - 1) == only ? only : role(number_of(i - 1) + 1, part_of(i - 1)));
  }

 private:
  static index_t role(index_t number, part among) { return number << 2 | among; }

  tensor<index_t, 1> roles_;  ///< Empty if the list ascends.
  index_t count_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
