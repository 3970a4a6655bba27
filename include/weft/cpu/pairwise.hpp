// The one order in which partial results are merged: a binary tree over their numbers. A run of a
// power of two of them is a subtree, so threads can take such runs without changing a bit.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// For results that come one by one and wait on a stack: how many merges of the top two follow the
/// `done`th of `count`. They are like the carries of a binary counter.
constexpr int merges_after(index_t done, index_t count) {
  const auto bits = static_cast<std::uint64_t>(done);
  return done < count ? std::countr_zero(bits) : std::popcount(bits - 1);
}

/// For results that are all there: calls `merge(into, later)` until the first holds the total.
template <class Merge>
void merge_pairwise(index_t count, Merge merge) {
  for (index_t width = 1; width < count; width *= 2) {
    for (index_t i = 0; i + width < count; i += 2 * width) merge(i, i + width);
  }
}

/// Cuts `count` parts into at least `segments` subtrees, if they are that many: the parts of each.
inline index_t segment_length(index_t count, index_t segments) {
  return static_cast<index_t>(
      std::bit_floor(static_cast<std::uint64_t>(greater(count / segments, 1))));
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
