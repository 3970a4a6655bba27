// Copies a two-dimensional block between any two layouts.
#pragma once

#include <cstddef>
#include <cstring>

#include <weft/base/index.hpp>
#include <weft/simd/transpose.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Strides count elements: `down` to the next row, and `across` to the next column.
template <class Byte>
struct block_at {
  Byte* data;
  index_t down;
  index_t across;
};

using copy_function = void (*)(block_at<const std::byte> from, block_at<std::byte> to, index_t rows,
                               index_t cols);

template <int Bytes>
void copy_run(const std::byte* from, index_t from_step, std::byte* to, index_t to_step,
              index_t count) {
  for (index_t i = 0; i < count; ++i) {
    std::memmove(to + i * to_step * Bytes, from + i * from_step * Bytes, Bytes);
  }
}

/// The blocks are the same memory or do not overlap.
template <int Bytes>
void copy_block(block_at<const std::byte> from, block_at<std::byte> to, index_t rows,
                index_t cols) {
  if (rows == 0 || cols == 0) return;
  const bool is_flat = rows == 1 || cols == 1;
  if (from.across == 1 && to.across == 1 && (cols * Bytes >= 32 || rows == 1)) {
    for (index_t r = 0; r < rows; ++r) {
      std::memmove(to.data + r * to.down * Bytes, from.data + r * from.down * Bytes,
                   static_cast<std::size_t>(cols * Bytes));
    }
  } else if (!is_flat && from.down == 1 && to.across == 1) {
    simd::transpose_block<Bytes>(from.data, from.across, to.data, to.down, cols, rows);
  } else if (!is_flat && from.across == 1 && to.down == 1) {
    simd::transpose_block<Bytes>(from.data, from.down, to.data, to.across, rows, cols);
  } else if (cols < 8 && rows > cols) {
    for (index_t c = 0; c < cols; ++c) {
      copy_run<Bytes>(from.data + c * from.across * Bytes, from.down,
                      to.data + c * to.across * Bytes, to.down, rows);
    }
  } else {
    for (index_t r = 0; r < rows; ++r) {
      copy_run<Bytes>(from.data + r * from.down * Bytes, from.across, to.data + r * to.down * Bytes,
                      to.across, cols);
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
