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

}  // namespace weft::detail
