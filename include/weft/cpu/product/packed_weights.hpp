// The layout of a right-hand operand that is packed once and used many times.
//
// A k x n matrix is cut into panels of `packed_panel_cols` columns. Each panel is row-major and
// follows the one before; zeros fill the last. No compiler flag or CPU changes this.
#pragma once

#include <weft/base/element.hpp>
#include <weft/base/index.hpp>

namespace weft::detail {

/// A whole number of tiles on every instruction set.
inline constexpr index_t packed_panel_cols = 64;

/// Where element (row, col) of a packed matrix of `k` rows lies, in elements.
constexpr index_t packed_offset(index_t row, index_t col, index_t k) {
  return (col / packed_panel_cols * k + row) * packed_panel_cols + col % packed_panel_cols;
}

template <floating_element S>
constexpr index_t packed_bytes(index_t k, index_t n) {
  return k * round_up(n, packed_panel_cols) * size_of<S>;
}

/// Writes `packed_bytes<S>(k, n)` bytes to `out`, which is best aligned to a cache line.
template <floating_element S>
void pack_weights(const S* data, index_t row_stride, index_t col_stride, index_t k, index_t n,
                  void* out) {
  S* to = static_cast<S*>(out);
  for (index_t first = 0; first < n; first += packed_panel_cols) {
    for (index_t row = 0; row < k; ++row) {
      for (index_t col = first; col < first + packed_panel_cols; ++col) {
        *to++ = col < n ? data[row * row_stride + col * col_stride] : S{};
      }
    }
  }
}

}  // namespace weft::detail
