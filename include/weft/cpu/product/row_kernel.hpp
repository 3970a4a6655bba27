// The kernel for one row times a matrix that comes from memory.
#pragma once

#include <weft/cpu/product/packed_weights.hpp>
#include <weft/cpu/product/tile_kernel.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace gemm {

/// One core gets more from memory by reading a few long runs at once than by any prefetching.
inline constexpr int memory_streams = 4;

/// Follows the contract of `kernel_call` for one row, and whole tiles as wide as a packed panel. It
/// never prefetches. Each stream takes neighbouring tiles, and the streams take turns.
template <class T, class S>
struct row_kernel {
  using arguments = kernel_call<T>;

  template <class Target>
  WEFT_INLINE static void run(const arguments& given) {
    using lanes = typename Target::template lanes<T>;
    const arguments call = given;
    const index_t spacing = ceil_div(call.cols / panel, memory_streams) * panel;
    for (index_t first = 0; first < spacing; first += panel) {
      alignas(cache_line) T sums[memory_streams][panel] = {};
      for (index_t p = 0; p < call.depth; p += turn) {
        // The processor follows a stream by its load instructions, so each needs its own.
        WEFT_UNROLL
        for (int s = 0; s < memory_streams; ++s) {
          const index_t col = first + s * spacing;
          if (col < call.cols) add_rows<lanes>(call, col, p, lesser(p + turn, call.depth), sums[s]);
        }
      }
      for (index_t col = first, s = 0; col < call.cols; col += spacing, ++s)
        write<lanes>(sums[s], call.c + col, call.accumulate);
    }
  }

 private:
  static constexpr index_t panel = packed_panel_cols;
  /// The rows of a stream's turn.
  static constexpr index_t turn = 16;

  template <class Lanes>
  WEFT_INLINE static void add_rows(const arguments& call, index_t col, index_t first, index_t last,
                                   T* kept) {
    // Enough sums to hide the latency of each.
    constexpr index_t vectors = lesser(8, panel / Lanes::width);
    const S* const b = static_cast<const S*>(call.b) + col / panel * call.b_tile_stride;
    for (index_t at = 0; at < panel; at += vectors * Lanes::width) {
      typename Lanes::vec sums[vectors];
      WEFT_UNROLL
      for (index_t v = 0; v < vectors; ++v) Lanes::load(sums[v], kept + at + v * Lanes::width);
      for (index_t p = first; p < last; ++p) {
        typename Lanes::vec a_value;
        Lanes::splat(a_value, call.a + p * call.a_depth_stride);
        WEFT_UNROLL
        for (index_t v = 0; v < vectors; ++v) {
          typename Lanes::vec b_part;
          Lanes::load(b_part, b + p * call.b_depth_stride + at + v * Lanes::width);
          Lanes::multiply_add(sums[v], a_value, b_part);
        }
      }
      WEFT_UNROLL
      for (index_t v = 0; v < vectors; ++v) Lanes::store(kept + at + v * Lanes::width, sums[v]);
    }
  }

  template <class Lanes>
  WEFT_INLINE static void write(const T* sums, T* c, bool accumulate) {
    for (index_t at = 0; at < panel; at += Lanes::width) {
      typename Lanes::vec sum, earlier;
      Lanes::load(sum, sums + at);
      if (accumulate) {
        Lanes::load(earlier, c + at);
        Lanes::add(sum, earlier);
      }
      Lanes::store(c + at, sum);
    }
  }
};

}  // namespace gemm
}  // namespace WEFT_ISA
}  // namespace weft::detail
