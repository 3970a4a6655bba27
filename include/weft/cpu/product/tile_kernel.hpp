// The micro-kernel: a tile of sums in registers, grown by one outer product for each step of K.
#pragma once

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>
#include <weft/simd/dispatch/lanes.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace gemm {

/// Asks for `c = a * b`, or `c += a * b`. Strides count elements and may have any sign.
///
///   a(i, p) = a[i * a_row_stride + p * a_depth_stride]
///   b(p, j) = b[j / w * b_tile_stride + p * b_depth_stride + j % w]    w is the width of a tile
///   c(i, j) = c[i * c_stride + j]
///
/// - `rows`, `cols` and `depth` are at least 1, and `c` overlaps neither operand.
/// - Nothing needs alignment or padding: only those elements are read or written.
/// - A sum starts from zero, takes its products in the order of `p`, and is then added to `c`. So
///   its bits do not depend on the tile that it falls in.
template <class T>
struct kernel_call {
  index_t rows, cols, depth;
  const T* a;
  index_t a_row_stride, a_depth_stride;
  const void* b;  ///< of the kernel's stored type
  index_t b_depth_stride, b_tile_stride;
  index_t b_lookahead;  ///< bytes from each line of `b` that is read to a line to prefetch
  T* c;
  index_t c_stride;
  bool accumulate;
  /// If not 0, prefetches do not follow the reads. They sweep on from `b_lookahead` by this many
  /// bytes for each step of each tile, which keeps them in order when tiles interleave in memory.
  index_t sweep_step = 0;
  /// If set, `a_offsets[i]` stands for `i * a_row_stride`, and that stride is 0.
  const index_t* a_offsets = nullptr;
  /// If set, a row of `a` is made of runs of `a_run` steps, which start at these offsets. `depth`
  /// is a whole number of runs.
  const index_t* a_run_offsets = nullptr;
  index_t a_run = 0;
};

/// Covers `c` with tiles of `Rows` rows and `Vectors` vectors. `cols` is either a whole number of
/// such tiles, or one tile whose last vector is not empty.
///
/// Edges cost no extra code. Rows past the last repeat the last, and a short last vector moves left
/// until it is full. What is computed twice is then stored twice, with the same value.
template <class T, class S, int Rows, int Vectors>
struct tile_kernel {
  using arguments = kernel_call<T>;

  template <class Target>
  WEFT_INLINE static void run(const arguments& call) {
    using lanes = typename Target::template lanes<T>;
    const index_t width = lesser(call.cols, Vectors * lanes::width);
    const bool sweeps = call.sweep_step != 0;
    const index_t ahead_step = sweeps ? call.sweep_step : call.b_depth_stride * size_of<S>;
    const index_t next_tile = sweeps ? call.depth * ahead_step : call.b_tile_stride * size_of<S>;
    const index_t first_ahead = dispatch::address_of(call.b) + call.b_lookahead;
    index_t ahead = first_ahead;
    for (index_t row = 0; row < call.rows; row += Rows) {
      row_offsets at;
      WEFT_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const index_t i = lesser(row + r, call.rows - 1);
        at.a[r] = call.a_offsets != nullptr ? call.a_offsets[i] : i * call.a_row_stride;
        at.c[r] = i * call.c_stride;
      }
      if (!sweeps) ahead = first_ahead;
      for (index_t col = 0, b = 0; col < call.cols; col += width, b += call.b_tile_stride) {
        run_tile<lanes>(call, at, static_cast<const S*>(call.b) + b, call.c + col, width, ahead,
                        ahead_step);
        ahead += next_tile;
      }
    }
  }

 private:
  struct row_offsets {
    index_t a[Rows];
    index_t c[Rows];
  };

  /// A tile of one vector has no room to move it, so it is masked instead.
  template <class Lanes, class Element>
  WEFT_INLINE static void load(typename Lanes::vec& to, const Element* row, int v, index_t width) {
    if constexpr (Vectors == 1) {
      Lanes::load_first(to, row, width);
    } else {
      Lanes::load(to, row + (v == Vectors - 1 ? width - Lanes::width : v * Lanes::width));
    }
  }

  template <class Lanes>
  WEFT_INLINE static void store(T* row, const typename Lanes::vec& from, int v, index_t width) {
    if constexpr (Vectors == 1) {
      Lanes::store_first(row, from, width);
    } else {
      Lanes::store(row + (v == Vectors - 1 ? width - Lanes::width : v * Lanes::width), from);
    }
  }

  template <class Lanes>
  WEFT_INLINE static void run_tile(const arguments& call, const row_offsets& at, const S* b, T* c,
                                   index_t width, index_t ahead, index_t ahead_step) {
    using vec = typename Lanes::vec;
    const index_t a_step = call.a_depth_stride;
    const index_t b_step = call.b_depth_stride;

    vec sums[Rows][Vectors];
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      prefetch_row<Lanes, T>(dispatch::address_of(c + at.c[r]));
      WEFT_UNROLL
      for (int v = 0; v < Vectors; ++v) Lanes::zero(sums[r][v]);
    }

    const bool has_runs = call.a_run_offsets != nullptr;
    const index_t length = has_runs ? call.a_run : call.depth;
    for (index_t done = length, run = 0;; done += length, b += b_step) {
      const T* a = call.a + (has_runs ? call.a_run_offsets[run++] : 0);
      for (index_t left = length;; a += a_step, b += b_step) {
        vec b_row[Vectors];
        WEFT_UNROLL
        for (int v = 0; v < Vectors; ++v) load<Lanes>(b_row[v], b, v, width);
        prefetch_row<Lanes, S>(ahead);
        ahead += ahead_step;
        WEFT_UNROLL
        for (int r = 0; r < Rows; ++r) {
          vec a_value;
          Lanes::splat(a_value, a + at.a[r]);
          WEFT_UNROLL
          for (int v = 0; v < Vectors; ++v) Lanes::multiply_add(sums[r][v], a_value, b_row[v]);
        }
        if (--left == 0) break;
      }
      if (done == call.depth) break;
    }

    // Every load comes before any store, because repeated rows and a moved vector overlap.
    if (call.accumulate) {
      WEFT_UNROLL
      for (int r = 0; r < Rows; ++r) {
        WEFT_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          vec earlier;
          load<Lanes>(earlier, c + at.c[r], v, width);
          Lanes::add(sums[r][v], earlier);
        }
      }
    }
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      WEFT_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        store<Lanes>(c + at.c[r], sums[r][v], v, width);
      }
    }
  }

  template <class Lanes, class Element>
  WEFT_INLINE static void prefetch_row(index_t address) {
    WEFT_UNROLL
    for (index_t at = 0; at < Vectors * Lanes::width * size_of<Element>; at += cache_line) {
      dispatch::prefetch(address + at);
    }
  }
};

}  // namespace gemm
}  // namespace WEFT_ISA
}  // namespace weft::detail
