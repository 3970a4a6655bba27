// Copies a two-dimensional block between any two layouts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/base/index.hpp>
#include <weft/simd/memory.hpp>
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
WEFT_NOINLINE void copy_run(const std::byte* from, index_t from_step, std::byte* to,
                            index_t to_step, index_t count) {
  for (index_t i = 0; i < count; ++i) {
    std::memmove(to + i * to_step * Bytes, from + i * from_step * Bytes, Bytes);
  }
}

/// With `streams`, whole cache lines bypass the cache.
WEFT_NOINLINE inline void copy_bytes(const std::byte* from, std::byte* to, index_t count,
                                     bool streams) {
  constexpr int lanes = cache_line / size_of<std::int32_t>;
  index_t done = 0;
  if (streams && reinterpret_cast<std::uintptr_t>(to) % cache_line == 0) {
    for (; done + cache_line <= count; done += cache_line) {
      simd::vec<std::int32_t, lanes> line;
      std::memcpy(static_cast<void*>(&line), from + done, sizeof line);
      simd::stream(reinterpret_cast<std::int32_t*>(to + done), line);
    }
  }
  if (done < count) std::memcpy(to + done, from + done, static_cast<std::size_t>(count - done));
}

/// The processor does not foresee reads from many short rows, so they are asked for a band ahead.
template <int Bytes>
void transpose_bands(const std::byte* from, index_t from_down, std::byte* to, index_t to_down,
                     index_t rows, index_t cols) {
  constexpr index_t band = cache_line / Bytes;
  index_t r = 0;
  for (; from_down * Bytes > 4 * cache_line && cols >= band && r + 2 * band <= rows; r += band) {
    for (index_t next = r + band; next < r + 2 * band; ++next) {
      for (index_t c = 0; c < lesser(cols, 4 * band); c += band) {
        simd::prefetch(from + (next * from_down + c) * Bytes);
      }
    }
    simd::transpose_block<Bytes>(from + r * from_down * Bytes, from_down, to + r * Bytes, to_down,
                                 band, cols);
  }
  simd::transpose_block<Bytes>(from + r * from_down * Bytes, from_down, to + r * Bytes, to_down,
                               rows - r, cols);
}

/// The blocks are the same memory or do not overlap.
template <int Bytes>
WEFT_ENGINE void copy_block(block_at<const std::byte> from, block_at<std::byte> to, index_t rows,
                            index_t cols) {
  if (rows == 0 || cols == 0) return;
  const bool is_flat = rows == 1 || cols == 1;
  if (from.across == 1 && to.across == 1 && (cols * Bytes >= 32 || rows == 1)) {
    for (index_t r = 0; r < rows; ++r) {
      std::memmove(to.data + r * to.down * Bytes, from.data + r * from.down * Bytes,
                   static_cast<std::size_t>(cols * Bytes));
    }
  } else if (!is_flat && from.down == 1 && to.across == 1) {
    transpose_bands<Bytes>(from.data, from.across, to.data, to.down, cols, rows);
  } else if (!is_flat && from.across == 1 && to.down == 1) {
    transpose_bands<Bytes>(from.data, from.down, to.data, to.across, rows, cols);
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
WEFT_PREBUILT(copy_block<1>);
WEFT_PREBUILT(copy_block<2>);
WEFT_PREBUILT(copy_block<4>);
WEFT_PREBUILT(copy_block<8>);

}  // namespace WEFT_ISA
}  // namespace weft::detail
