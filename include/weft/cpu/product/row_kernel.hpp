// The kernel for one row times a matrix that comes from memory.
#pragma once

#include <weft/cpu/product/packed_weights.hpp>
#include <weft/cpu/product/tile_kernel.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace gemm {

/// One core gets more from memory by reading in several places at once than by any prefetching.
inline constexpr int memory_streams = 4;

/// Enough sums to hide the latency of each, but no more than a packed panel.
constexpr index_t row_kernel_cols(index_t lanes) { return lesser(8 * lanes, packed_panel_cols); }

/// Follows the contract of `kernel_call` for one row, and contiguous rows of B whose length is a
/// multiple of `row_kernel_cols`. It never prefetches, and takes a product from each quarter of the
/// depth in turn.
template <class T, class S>
struct row_kernel {
  using arguments = kernel_call<T>;

  template <class Target>
  WEFT_INLINE static void run(const arguments& call) {
    using lanes = typename Target::template lanes<T>;
    constexpr index_t cols = row_kernel_cols(lanes::width);
    for (index_t col = 0; col < call.cols; col += cols)
      run_tile<lanes, cols / lanes::width>(call, col);
  }

 private:
  template <class Lanes, int Vectors>
  WEFT_INLINE static void step(typename Lanes::vec (&sums)[Vectors], const arguments& call,
                               index_t col, index_t p) {
    typename Lanes::vec a_value;
    Lanes::splat(a_value, call.a + p * call.a_depth_stride);
    const S* b = static_cast<const S*>(call.b) + p * call.b_depth_stride + col;
    WEFT_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      typename Lanes::vec b_part;
      Lanes::load(b_part, b + v * Lanes::width);
      Lanes::multiply_add(sums[v], a_value, b_part);
    }
  }

  template <class Lanes, int Vectors>
  WEFT_INLINE static void run_tile(const arguments& call, index_t col) {
    typename Lanes::vec sums[Vectors];
    WEFT_UNROLL
    for (int v = 0; v < Vectors; ++v) Lanes::zero(sums[v]);
    const index_t share = call.depth / memory_streams;
    for (index_t p = 0; p < share; ++p) {
      for (index_t at = p; at < memory_streams * share; at += share) {
        step<Lanes, Vectors>(sums, call, col, at);
      }
    }
    for (index_t p = memory_streams * share; p < call.depth; ++p) {
      step<Lanes, Vectors>(sums, call, col, p);
    }
    WEFT_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      T* const c = call.c + col + v * Lanes::width;
      if (call.accumulate) {
        typename Lanes::vec earlier;
        Lanes::load(earlier, c);
        Lanes::add(sums[v], earlier);
      }
      Lanes::store(c, sums[v]);
    }
  }
};

}  // namespace gemm
}  // namespace WEFT_ISA
}  // namespace weft::detail
