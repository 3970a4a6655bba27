// The kernel for a few rows times a matrix whose columns are contiguous: vectors run along K.
#pragma once

#include <type_traits>

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>
#include <weft/cpu/product/tile_kernel.hpp>
#include <weft/simd/dispatch/lanes.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace gemm {

/// `a + b`, wrapping if they are integers.
template <class T>
WEFT_INLINE T plus(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    using bits = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<bits>(a) + static_cast<bits>(b));
  } else {
    return a + b;
  }
}

inline constexpr int dot_cols = 4;

/// Computes `Rows` x `dot_cols` dot products at a time, for any `cols`, and for any `rows` unless
/// `Rows` is 1. It follows the contract of `kernel_call` with both depth strides 1 and tiles one
/// column wide, except that it never sweeps, lane `l` sums the products whose `p % width` is `l`,
/// and the lanes are added at the end.
template <class T, class S, int Rows>
struct dot_kernel {
  using arguments = kernel_call<T>;

  template <class Target>
  WEFT_INLINE static void run(const arguments& given) {
    using lanes = typename Target::template lanes<T>;
    // A copy stays in registers. The original would be read again after each store.
    const arguments call = given;
    // Several passes over the same columns share the prefetching of the next ones, which keeps the
    // memory busy throughout.
    const index_t passes = Rows == 1 ? 1 : ceil_div(call.rows, Rows);
    const index_t prefetch_step = ceil_div(lanes::width * size_of<S>, passes);
    const index_t prefetch_share = call.depth / lanes::width * prefetch_step;
    // A tile's columns are far apart, so that each is part of one long stream of neighbouring
    // columns.
    const index_t spacing = ceil_div(call.cols, dot_cols);
    for (index_t col = 0; col < spacing; ++col) {
      for (index_t pass = 0; pass < passes; ++pass) {
        run_tile<lanes>(call, pass * Rows, col, spacing, call.b_lookahead + pass * prefetch_share,
                        prefetch_step);
      }
    }
  }

 private:
  template <class Lanes, bool Whole>
  WEFT_INLINE static void step(typename Lanes::vec (&sums)[Rows][dot_cols], const T* const* a,
                               const S* const* b, index_t p, index_t count) {
    typename Lanes::vec a_parts[Rows];
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      Whole ? Lanes::load(a_parts[r], a[r] + p) : Lanes::load_first(a_parts[r], a[r] + p, count);
    }
    WEFT_UNROLL
    for (int j = 0; j < dot_cols; ++j) {
      typename Lanes::vec b_part;
      Whole ? Lanes::load(b_part, b[j] + p) : Lanes::load_first(b_part, b[j] + p, count);
      WEFT_UNROLL
      for (int r = 0; r < Rows; ++r) Lanes::multiply_add(sums[r][j], a_parts[r], b_part);
    }
  }

  template <class Lanes>
  WEFT_INLINE static void run_tile(const arguments& call, index_t row, index_t col, index_t spacing,
                                   index_t lookahead, index_t prefetch_step) {
    const index_t rows = Rows == 1 ? 1 : lesser(Rows, call.rows - row);
    const index_t depth = call.depth;

    // As in the tile kernel, rows and columns past the last repeat the last.
    const T* a[Rows];
    const S* b[dot_cols];
    typename Lanes::vec sums[Rows][dot_cols];
    WEFT_UNROLL
    for (int j = 0; j < dot_cols; ++j) {
      b[j] = static_cast<const S*>(call.b) +
             lesser(col + j * spacing, call.cols - 1) * call.b_tile_stride;
    }
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      a[r] = call.a + (row + lesser(r, rows - 1)) * call.a_row_stride;
      WEFT_UNROLL
      for (int j = 0; j < dot_cols; ++j) Lanes::zero(sums[r][j]);
    }

    index_t p = 0;
    for (; p + Lanes::width <= depth; p += Lanes::width, lookahead += prefetch_step) {
      step<Lanes, true>(sums, a, b, p, Lanes::width);
      // One row reads in order and at an even pace, which the processor prefetches best by itself.
      if constexpr (Rows == 1) continue;
      WEFT_UNROLL
      for (int j = 0; j < dot_cols; ++j) dispatch::prefetch(dispatch::address_of(b[j]) + lookahead);
    }
    if (p < depth) step<Lanes, false>(sums, a, b, p, depth - p);

    T totals[Rows][dot_cols];
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      Lanes::sum_each(totals[r], sums[r][0], sums[r][1], sums[r][2], sums[r][3]);
    }
    for (index_t r = 0; r < rows; ++r) {
      T* c = call.c + (row + r) * call.c_stride;
      WEFT_UNROLL
      for (int j = 0; j < dot_cols; ++j) {
        const index_t at = col + j * spacing;
        if (at >= call.cols) break;
        c[at] = call.accumulate ? gemm::plus(totals[r][j], c[at]) : totals[r][j];
      }
    }
  }
};

}  // namespace gemm
}  // namespace WEFT_ISA
}  // namespace weft::detail
