// Transposing a block of memory through registers.
#pragma once

#include <cstring>
#include <utility>

#include <weft/base/index.hpp>
#include <weft/simd/native/native.hpp>

namespace weft::detail::native {
inline namespace WEFT_ISA {

/// Transposes in tiles of `side` by `length` elements. Each 16 bytes of `side` registers hold one
/// square, so only shuffles within 16 bytes are needed, and loads or stores do the rest.
/// Strides are in bytes.
template <int Bytes, class = std::make_integer_sequence<int, 16 / Bytes>>
struct transposer;

template <int Bytes, int... I>
struct transposer<Bytes, std::integer_sequence<int, I...>> {
  static constexpr index_t side = 16 / Bytes;
  static constexpr index_t length = register_bytes / Bytes;

  struct squares {
    reg<u32> rows[sizeof...(I)];
  };

  /// Each round of zips moves one bit of the row index into the column index.
  template <int Rounds = std::countr_zero(sizeof...(I))>
  WEFT_INLINE static squares transposed(const squares& s) {
    if constexpr (Rounds == 0) {
      return s;
    } else {
      return transposed<Rounds - 1>(
          {{zip<Bytes, I % 2>(s.rows[I / 2], s.rows[I / 2 + side / 2])...}});
    }
  }

  /// Reads `length` rows of `side` elements, and writes the first `cols` of the columns.
  WEFT_INLINE static void tall_tile(const char* src, index_t src_stride, char* dst,
                                    index_t dst_stride, index_t cols) {
    const squares s = transposed({{load_quads(src + I * src_stride, side * src_stride)...}});
    ((I < cols ? store_bytes(dst + I * dst_stride, s.rows[I]) : void()), ...);
  }

  /// Reads `rows` rows of `length` elements, and writes `side` elements for each column, in order.
  WEFT_INLINE static void wide_tile(const char* src, index_t src_stride, char* dst,
                                    index_t dst_stride, index_t rows) {
    const squares s = transposed({{load_bytes(src + (I < rows ? I : 0) * src_stride)...}});
    if (rows == side) {
      (store_quads(dst + I * dst_stride, side * dst_stride, s.rows[I]), ...);
      return;
    }
    // Each column spills into the next, which must therefore be written after it.
    alignas(register_bytes) char stage[sizeof(squares)];
    (store_bytes(stage + I * register_bytes, s.rows[I]), ...);
    WEFT_UNROLL
    for (index_t quad = 0; quad < register_bytes / 16; ++quad) {
      (std::memcpy(dst + (quad * side + I) * dst_stride, stage + I * register_bytes + quad * 16,
                   16),
       ...);
    }
  }

  static void one_by_one(const char* src, index_t src_stride, char* dst, index_t dst_stride,
                         index_t rows, index_t cols) {
    if (rows < cols) {
      for (index_t r = 0; r < rows; ++r)
        copy_strided(src + r * src_stride, Bytes, dst + r * Bytes, dst_stride, cols);
    } else {
      for (index_t c = 0; c < cols; ++c)
        copy_strided(src + c * Bytes, src_stride, dst + c * dst_stride, Bytes, rows);
    }
  }

  WEFT_INLINE static void copy_strided(const char* src, index_t src_step, char* dst,
                                       index_t dst_step, index_t count) {
    for (index_t i = 0; i < count; ++i) std::memcpy(dst + i * dst_step, src + i * src_step, Bytes);
  }

  /// Needs a whole tile each way. The last tiles overlap their neighbours, in place of edge cases.
  static void tall(const char* src, index_t src_stride, char* dst, index_t dst_stride, index_t rows,
                   index_t cols) {
    constexpr index_t band = detail::greater(length, cache_line / Bytes);
    for (index_t top = 0; top < rows; top += band) {
      const index_t bottom = detail::lesser(top + band, rows);
      for (index_t next_col = 0; next_col < cols; next_col += side) {
        const index_t c = detail::lesser(next_col, cols - side);
        for (index_t next_row = top; next_row < bottom; next_row += length) {
          const index_t r = detail::lesser(next_row, rows - length);
          tall_tile(src + r * src_stride + c * Bytes, src_stride, dst + c * dst_stride + r * Bytes,
                    dst_stride, side);
        }
      }
    }
  }

  static void wide(const char* src, index_t src_stride, char* dst, index_t dst_stride, index_t rows,
                   index_t cols) {
    for (index_t next_col = 0; next_col < cols; next_col += length) {
      const index_t c = detail::lesser(next_col, cols - length);
      for (index_t next_row = 0; next_row < rows; next_row += side) {
        const index_t r = detail::lesser(next_row, rows - side);
        wide_tile(src + r * src_stride + c * Bytes, src_stride, dst + c * dst_stride + r * Bytes,
                  dst_stride, side);
      }
    }
  }

  WEFT_NOINLINE static void run(const char* src, index_t src_stride, char* dst, index_t dst_stride,
                                index_t rows, index_t cols) {
    if (rows >= length && cols >= side) return tall(src, src_stride, dst, dst_stride, rows, cols);
    if (rows >= side && cols >= length) return wide(src, src_stride, dst, dst_stride, rows, cols);
    // With fewer than `side` columns or rows, a tile reaches into those that follow. That is safe
    // where they are packed, and until the last few.
    if (cols > 1 && cols < side && src_stride == cols * Bytes) {
      for (; (rows - length + 1) * cols >= side; rows -= length) {
        tall_tile(src, src_stride, dst, dst_stride, cols);
        src += length * src_stride;
        dst += length * Bytes;
      }
    } else if (rows > 1 && rows < side && dst_stride == rows * Bytes) {
      for (; (cols - length + 1) * rows >= side; cols -= length) {
        wide_tile(src, src_stride, dst, dst_stride, rows);
        src += length * Bytes;
        dst += length * dst_stride;
      }
    }
    one_by_one(src, src_stride, dst, dst_stride, rows, cols);
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::native

namespace weft::simd {
inline namespace WEFT_ISA {

/// `dst[c * dst_stride + r] = src[r * src_stride + c]` for elements of 1, 2, 4 or 8 bytes.
/// Strides count elements and may be negative. Only the elements are touched, and the two blocks
/// must not overlap.
template <int Bytes>
WEFT_INLINE void transpose_block(const void* src, index_t src_stride, void* dst, index_t dst_stride,
                                 index_t rows, index_t cols) {
  detail::native::transposer<Bytes>::run(static_cast<const char*>(src), src_stride * Bytes,
                                         static_cast<char*>(dst), dst_stride * Bytes, rows, cols);
}

}  // namespace WEFT_ISA
}  // namespace weft::simd
