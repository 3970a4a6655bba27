// Transposing a block of memory through registers.
#pragma once

#include <bit>
#include <cstring>
#include <utility>

#include <weft/base/index.hpp>
#include <weft/simd/native/native.hpp>

namespace weft::detail::native {
inline namespace WEFT_ISA {

/// In bytes. Records come a tile at a time, with pauses that stop the processor's own prefetching.
inline constexpr index_t records_ahead = 16384;

/// Moves between `Count` registers of packed records of `Count` fields and one register for each
/// field. Any lane can come from anywhere, so this needs `has_lookup`.
template <int Bytes, int Count, bool ToFields, class = std::make_integer_sequence<int, Count>>
struct regrouper;

template <int Bytes, int Count, bool ToFields, int... I>
struct regrouper<Bytes, Count, ToFields, std::integer_sequence<int, I...>> {
  /// For each 32-bit lane written, which one of those read it takes.
  static constexpr auto sources = [] {
    constexpr int words = Bytes / 4;
    constexpr int length = register_bytes / Bytes;
    list<u32, Count * lanes_of<u32>> result{};
    for (int word = 0; word < Count * lanes_of<u32>; ++word) {
      const int to = word / words;
      const int from =
          ToFields ? to % length * Count + to / length : to % Count * length + to / Count;
      result[word] = static_cast<u32>(from * words + word % words);
    }
    return result;
  }();

  template <class R>
  WEFT_INLINE static R gathered(const R* in, R index) {
    const R low = native::pick(in[0], in[1], index);
    if constexpr (Count == 2) {
      return low;
    } else {
      return native::blend(native::less(index, R(32U)), low,
                           native::pick(in[2], in[Count - 1], index));
    }
  }

  /// Does `tiles` registers of each field. The fields are `stride` bytes apart.
  static void run(const char* src, char* dst, index_t stride, index_t tiles) {
    const reg<u32> index[] = {load_bytes(&sources[I * lanes_of<u32>])...};
    for (index_t at = 0; at < tiles * register_bytes; at += register_bytes) {
      const index_t record[] = {(at * Count + index_t{I} * register_bytes)...};
      if constexpr (ToFields) (native::prefetch(src + record[I], records_ahead), ...);
      const reg<u32> in[] = {load_bytes(src + (ToFields ? record[I] : I * stride + at))...};
      (store_bytes(dst + (ToFields ? I * stride + at : record[I]), gathered(in, index[I])), ...);
    }
  }
};

/// Transposes in tiles of `side` by `length` elements. Each 16 bytes of `side` registers hold one
/// square, so only shuffles within 16 bytes are needed, and loads or stores do the rest.
/// Strides are in bytes.
template <int Bytes, class = std::make_integer_sequence<int, 16 / Bytes>>
struct transposer;

template <int Bytes, int... I>
struct transposer<Bytes, std::integer_sequence<int, I...>> {
  static constexpr index_t side = 16 / Bytes;
  static constexpr index_t length = register_bytes / Bytes;

  /// How many rows, so far apart, are finished together. Short ones stay in cache in any number
  /// that makes the inner loop long.
  static index_t band_of(index_t stride) {
    return magnitude(stride) <= 2 * cache_line ? 64 : cache_line / Bytes;
  }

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
    const index_t band = band_of(src_stride);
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
    const index_t band = band_of(dst_stride);
    for (index_t left = 0; left < cols; left += band) {
      const index_t right = detail::lesser(left + band, cols);
      for (index_t next_row = 0; next_row < rows; next_row += side) {
        const index_t r = detail::lesser(next_row, rows - side);
        for (index_t next_col = left; next_col < right; next_col += length) {
          const index_t c = detail::lesser(next_col, cols - length);
          wide_tile(src + r * src_stride + c * Bytes, src_stride, dst + c * dst_stride + r * Bytes,
                    dst_stride, side);
        }
      }
    }
  }

  /// One square at a time, for blocks that are shorter than a tile both ways.
  static void small_block(const char* src, index_t src_stride, char* dst, index_t dst_stride,
                          index_t rows, index_t cols) {
    for (index_t next_row = 0; next_row < rows; next_row += side) {
      const index_t r = detail::lesser(next_row, rows - side);
      for (index_t next_col = 0; next_col < cols; next_col += side) {
        const index_t c = detail::lesser(next_col, cols - side);
        const squares s = transposed({{load_quads(src + (r + I) * src_stride + c * Bytes, 0)...}});
        (std::memcpy(dst + (c + I) * dst_stride + r * Bytes, &s.rows[I], 16), ...);
      }
    }
  }

  /// Regroups whole registers of 2 to 4 fields, and gives how many of the `records` that covered.
  template <bool ToFields>
  static index_t regroup(const char* src, char* dst, index_t stride, index_t fields,
                         index_t records) {
    if (fields == 2) regrouper<Bytes, 2, ToFields>::run(src, dst, stride, records / length);
    if (fields == 3) regrouper<Bytes, 3, ToFields>::run(src, dst, stride, records / length);
    if (fields == 4) regrouper<Bytes, 4, ToFields>::run(src, dst, stride, records / length);
    return fields >= 2 && fields <= 4 ? records / length * length : 0;
  }

  WEFT_NOINLINE static void run(const char* src, index_t src_stride, char* dst, index_t dst_stride,
                                index_t rows, index_t cols) {
    if constexpr (has_lookup && Bytes >= 4) {
      const index_t top =
          src_stride == cols * Bytes ? regroup<true>(src, dst, dst_stride, cols, rows) : 0;
      const index_t left = top == 0 && dst_stride == rows * Bytes
                               ? regroup<false>(src, dst, src_stride, rows, cols)
                               : 0;
      src += top * src_stride + left * Bytes;
      dst += left * dst_stride + top * Bytes;
      rows -= top;
      cols -= left;
    }
    // With fewer than `side` columns or rows, a tile reaches into those that follow. That is safe
    // where they are packed, and until the last few.
    if (cols > 1 && cols <= side && src_stride == cols * Bytes) {
      for (; (rows - length + 1) * cols >= side; rows -= length) {
        for (index_t at = 0; at < side * register_bytes; at += cache_line)
          native::prefetch(src, records_ahead + at);
        tall_tile(src, src_stride, dst, dst_stride, cols);
        src += length * src_stride;
        dst += length * Bytes;
      }
    }
    if (rows >= side && cols >= side) {
      // Rows that are a large power of two apart evict each other from the cache, so those are the
      // ones to visit a whole line at a time: `wide` does so for the source, `tall` for the result.
      const bool source_collides = src_stride % 1024 == 0 && dst_stride % 1024 != 0;
      if (cols >= length && (rows < length || source_collides))
        return wide(src, src_stride, dst, dst_stride, rows, cols);
      if (rows >= length) return tall(src, src_stride, dst, dst_stride, rows, cols);
      return small_block(src, src_stride, dst, dst_stride, rows, cols);
    }
    if (rows > 1 && rows < side && dst_stride == rows * Bytes) {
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
