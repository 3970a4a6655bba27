// The loops that copy two sides of a box. copy.hpp chooses among them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/cpu/box.hpp>
#include <weft/simd/arrange.hpp>
#include <weft/simd/memory.hpp>
#include <weft/simd/shuffle.hpp>
#include <weft/simd/transpose.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Whether the target starts a few bytes later in its page than the source does. A Zen 3 then runs
/// the string instruction of `memcpy` at a tenth of its speed.
WEFT_INLINE bool lies_just_after(const std::byte* from, const std::byte* to) {
  const auto apart = reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
  return (apart - 1) % 4096 < 31;
}

/// `memcpy`, without the call that would cost more than a short run.
WEFT_INLINE void copy_run(const std::byte* from, std::byte* to, index_t bytes) {
  constexpr index_t whole = native::register_bytes;
  if (bytes < whole) {
    native::copy_few<whole / 2, 1>(to, from, static_cast<std::size_t>(bytes));
  } else if (bytes <= 16 * whole || lies_just_after(from, to)) {
    for (index_t at = 0; at < bytes - whole; at += whole)
      native::store_bytes(to + at, native::load_bytes(from + at));
    native::store_bytes(to + bytes - whole, native::load_bytes(from + bytes - whole));
  } else {
    std::memcpy(to, from, static_cast<std::size_t>(bytes));
  }
}

/// With `streams`, whole cache lines bypass the cache.
WEFT_NOINLINE inline void copy_bytes(const std::byte* from, std::byte* to, index_t count,
                                     bool streams) {
  index_t done = 0;
  if (streams && reinterpret_cast<std::uintptr_t>(to) % cache_line == 0) {
    for (; done + cache_line <= count; done += cache_line)
      simd::stream_line(from + done, to + done);
  }
  if (done < count) copy_run(from + done, to + done, count - done);
}

/// A run of `bytes` at each place of two sides, whose steps count bytes. A run of up to twice
/// `Piece` is two moves that overlap.
template <index_t Piece = native::register_bytes>
WEFT_NOINLINE void copy_runs(const std::byte* from, std::byte* to, side sheets, side rows,
                             index_t bytes) {
  if constexpr (Piece > 1) {
    if (bytes <= Piece) return copy_runs<Piece / 2>(from, to, sheets, rows, bytes);
  }
  for (index_t s = 0; s < sheets.count; ++s) {
    const std::byte* source = from + s * sheets.from;
    std::byte* target = to + s * sheets.to;
    for (index_t r = 0; r < rows.count; ++r) {
      if constexpr (Piece == native::register_bytes) {
        copy_run(source + r * rows.from, target + r * rows.to, bytes);
      } else {
        std::memcpy(target + r * rows.to, source + r * rows.from, Piece);
        std::memcpy(target + r * rows.to + bytes - Piece, source + r * rows.from + bytes - Piece,
                    Piece);
      }
    }
  }
}

template <int Bytes>
struct copy_kernels {
  /// Rows of at least a register, each of which repeats one element.
  static void fill(const std::byte* from, std::byte* to, side rows, side cols) {
    constexpr index_t whole = native::register_bytes;
    constexpr std::uint64_t ones = ~std::uint64_t{0} / (~std::uint64_t{0} >> (64 - 8 * Bytes));
    const index_t last = cols.count * Bytes - whole;
    for (index_t r = 0; r < rows.count; ++r) {
      std::uint64_t element = 0;
      std::memcpy(&element, from + r * rows.from * Bytes, Bytes);
      const auto lanes = native::as<std::uint32_t>(native::reg<std::uint64_t>(element * ones));
      std::byte* const row = to + r * rows.to * Bytes;
      for (index_t at = 0; at < last; at += whole) native::store_bytes(row + at, lanes);
      native::store_bytes(row + last, lanes);
    }
  }

  /// Rows of at least a register, which go backward in the source.
  static void reverse(const std::byte* from, std::byte* to, side rows, side cols) {
    if constexpr (native::can_arrange) {
      using T = std::conditional_t<(Bytes > 2),
                                   std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>,
                                   std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>>;
      constexpr index_t whole = native::register_bytes;
      const index_t last = cols.count * Bytes - whole;
      for (index_t r = 0; r < rows.count; ++r) {
        const std::byte* const source = from + (r * rows.from + 1) * Bytes - whole;
        std::byte* const row = to + r * rows.to * Bytes;
        // Forward through the source, which is the side that may have to come from memory.
        for (index_t at = last; at > 0; at -= whole)
          native::reverse_register<T>(source - at, row + at);
        native::reverse_register<T>(source, row);
      }
    } else {
      one_by_one(from, to, rows, cols);
    }
  }

  static void one_by_one(const std::byte* from, std::byte* to, side rows, side cols) {
    for (index_t r = 0; r < rows.count; ++r) {
      const std::byte* const source = from + r * rows.from * Bytes;
      std::byte* const target = to + r * rows.to * Bytes;
      WEFT_UNROLL_BY_4
      for (index_t c = 0; c < cols.count; ++c)
        std::memcpy(target + c * cols.to * Bytes, source + c * cols.from * Bytes, Bytes);
    }
  }

  /// `rows` is contiguous in the source, and `cols` in the target. The processor does not foresee
  /// reads from many short runs, so they are asked for a band ahead.
  static void transpose(const std::byte* from, std::byte* to, side rows, side cols) {
    constexpr index_t band = cache_line / Bytes;
    const bool is_scattered = cols.from * Bytes > 4 * cache_line && rows.count >= band;
    index_t c = 0;
    for (; is_scattered && c + 2 * band <= cols.count; c += band) {
      for (index_t next = c + band; next < c + 2 * band; ++next) {
        for (index_t r = 0; r < lesser(rows.count, 4 * band); r += band)
          simd::prefetch(from + (next * cols.from + r) * Bytes);
      }
      simd::transpose_block<Bytes>(from + c * cols.from * Bytes, cols.from, to + c * Bytes, rows.to,
                                   band, rows.count);
    }
    simd::transpose_block<Bytes>(from + c * cols.from * Bytes, cols.from, to + c * Bytes, rows.to,
                                 cols.count - c, rows.count);
  }
};

/// Applies a pattern of lanes of `Bytes` at each place of two sides, whose steps count lanes.
template <int Bytes>
void shuffle_along(const native::shuffle_pattern& pattern, const std::byte* from, std::byte* to,
                   side rows, side cols) {
  using shuffler = native::shuffler<Bytes>;
  const shuffler lanes(pattern);
  for (index_t r = 0; r < rows.count; ++r) {
    const std::byte* const source = from + r * rows.from * Bytes;
    std::byte* const target = to + r * rows.to * Bytes;
    index_t c = 0;
    if constexpr (!shuffler::has_cheap_masks) {
      // Steps that follow each other overwrite what the one before put beyond its own lanes.
      const index_t written = std::popcount(pattern.written);
      for (const index_t end = cols.count - (shuffler::writes - 1) / written; c < end; ++c)
        lanes.fill(source + c * cols.from * Bytes, target + c * cols.to * Bytes);
    }
    for (; c < cols.count; ++c)
      lanes.move(source + c * cols.from * Bytes, target + c * cols.to * Bytes);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
