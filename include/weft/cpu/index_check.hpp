// Checks a list of indices a vector at a time.
#pragma once

#include <string_view>

#include <weft/expr/slice.hpp>
#include <weft/simd/vec.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// The position that a checked index stands for, along an axis of `size`.
template <class Index>
WEFT_INLINE index_t position_of(Index index, index_t size) {
  const auto at = static_cast<index_t>(index);
  return at + (size & at >> 63);
}

/// Throws for the first of `count` indices that does not lie within an `axis` of `size`.
template <class Index>
void check_index_list(std::string_view operation, const Index* indices, index_t count, int axis,
                      index_t size, bool allows_negative) {
  constexpr int lanes = 2 * simd::width<float>;
  index_t checked = 0;
  if (count >= lanes) {
    auto low = simd::load<lanes>(indices + count - lanes);
    auto high = low;
    for (index_t i = 0; i + lanes <= count; i += lanes) {
      low = simd::minimum(low, simd::load<lanes>(indices + i));
      high = simd::maximum(high, simd::load<lanes>(indices + i));
    }
    const auto least = simd::fold_lanes(low, [](auto a, auto b) { return simd::minimum(a, b); });
    const auto most = simd::fold_lanes(high, [](auto a, auto b) { return simd::maximum(a, b); });
    if (to_index(least) >= (allows_negative ? -size : 0) && to_index(most) < size) checked = count;
  }
  for (; checked < count; ++checked)
    checked_index(operation, to_index(indices[checked]), axis, size, allows_negative);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
