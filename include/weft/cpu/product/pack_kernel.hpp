// Packing: copying part of an operand into the layout and type that a kernel reads fastest.
#pragma once

#include <type_traits>

#include <weft/base/config.hpp>
#include <weft/base/element.hpp>
#include <weft/base/index.hpp>
#include <weft/simd/dispatch/lanes.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace gemm {

/// Whether vectors of `T` can be loaded straight from elements of type `S`.
template <class T, class S>
inline constexpr bool loads_directly = std::is_same_v<T, S> ||
                                       (std::is_same_v<T, float> && half_element<S>);

/// Asks for a matrix to be converted to `T` and cut into panels of `panel_cols` columns:
///
///   to[j / panel_cols * panel_stride + i * to_stride + j % panel_cols]
///       = from[i * row_stride + j * col_stride]
///
/// No other element is read or written. One wide panel makes it a plain row-major copy.
template <class T>
struct pack_call {
  index_t rows, cols;
  const void* from;  ///< of the kernel's stored type
  index_t row_stride, col_stride;
  T* to;
  index_t to_stride, panel_cols, panel_stride;
};

template <class T>
using pack_function = void (*)(const pack_call<T>&);

/// Packs one element at a time: any strides, any conversion.
template <class T, class S>
WEFT_NOINLINE void pack_elements(const pack_call<T>& call) {
  for (index_t col = 0, panel = 0; col < call.cols; col += call.panel_cols, ++panel) {
    const index_t cols = lesser(call.panel_cols, call.cols - col);
    for (index_t i = 0; i < call.rows; ++i) {
      const S* from =
          static_cast<const S*>(call.from) + i * call.row_stride + col * call.col_stride;
      T* to = call.to + panel * call.panel_stride + i * call.to_stride;
      const index_t step = call.col_stride;
      index_t j = 0;
      // Compilers make vectors of a fixed count.
      for (constexpr int chunk = 16; step == 1 && j + chunk <= cols; j += chunk) {
        list<S, chunk> stored;
        std::memcpy(&stored, from + j, sizeof stored);
        for (int k = 0; k < chunk; ++k) to[j + k] = static_cast<T>(stored[k]);
      }
      WEFT_UNROLL_BY_4
      for (; j < cols; ++j) to[j] = static_cast<T>(from[j * step]);
    }
  }
}

/// Packs a vector at a time if rows or columns are contiguous. As in the tile kernel, a short last
/// vector moves back until it is full.
template <class T, class S>
struct pack_kernel {
  using arguments = pack_call<T>;

  template <class Target>
  WEFT_INLINE static void run(const arguments& call) {
    using lanes = typename Target::template lanes<T>;
    if (call.col_stride == 1) return copy_rows<lanes>(call);
    if constexpr (std::is_floating_point_v<T>) {
      if (call.row_stride == 1 && call.rows >= lanes::width) return transpose_columns<lanes>(call);
    }
    pack_elements<T, S>(call);
  }

 private:
  /// Goes through all the panels a row at a time, so that the source is read in long runs.
  template <class Lanes>
  WEFT_INLINE static void copy_rows(const arguments call) {
    const index_t lookahead = 6 * call.row_stride * size_of<S>;
    for (index_t i = 0; i < call.rows; ++i) {
      for (index_t col = 0, panel = 0; col < call.cols; col += call.panel_cols, ++panel) {
        copy_run<Lanes>(static_cast<const S*>(call.from) + i * call.row_stride + col,
                        call.to + panel * call.panel_stride + i * call.to_stride,
                        lesser(call.panel_cols, call.cols - col), lookahead);
      }
    }
  }

  template <class Lanes>
  WEFT_INLINE static void copy_run(const S* from, T* to, index_t count, index_t lookahead) {
    typename Lanes::vec first;
    typename Lanes::vec second;
    index_t j = 0;
    for (; j + 2 * Lanes::width <= count; j += 2 * Lanes::width) {
      dispatch::prefetch(dispatch::address_of(from + j) + lookahead);
      Lanes::load(first, from + j);
      Lanes::load(second, from + j + Lanes::width);
      Lanes::store(to + j, first);
      Lanes::store(to + j + Lanes::width, second);
    }
    for (; j < count; j += Lanes::width) {
      Lanes::load_first(first, from + j, lesser(Lanes::width, count - j));
      Lanes::store_first(to + j, first, lesser(Lanes::width, count - j));
    }
  }

  template <class Lanes>
  WEFT_INLINE static void transpose_columns(const arguments call) {
    constexpr index_t side = Lanes::width;
    const index_t lookahead = side * call.col_stride * size_of<S>;
    for (index_t col = 0, panel = 0; col < call.cols; col += call.panel_cols, ++panel) {
      const index_t cols = lesser(call.panel_cols, call.cols - col);
      const S* from = static_cast<const S*>(call.from) + col * call.col_stride;
      T* to = call.to + panel * call.panel_stride;
      if (cols < side) {
        pack_elements<T, S>(
            {call.rows, cols, from, 1, call.col_stride, to, call.to_stride, cols, 0});
        continue;
      }
      for (index_t next_col = 0; next_col < cols; next_col += side) {
        const index_t j = lesser(next_col, cols - side);
        for (index_t next_row = 0; next_row < call.rows; next_row += side) {
          const index_t i = lesser(next_row, call.rows - side);
          transpose_square<Lanes>(from + j * call.col_stride + i, call.col_stride,
                                  to + i * call.to_stride + j, call.to_stride, lookahead);
        }
      }
    }
  }

  template <class Lanes>
  WEFT_INLINE static void transpose_square(const S* from, index_t from_stride, T* to,
                                           index_t to_stride, index_t lookahead) {
    typename Lanes::vec square[Lanes::width];
    WEFT_UNROLL
    for (int i = 0; i < Lanes::width; ++i) {
      Lanes::load(square[i], from + i * from_stride);
      dispatch::prefetch(dispatch::address_of(from + i * from_stride) + lookahead);
    }
    Lanes::transpose(square);
    WEFT_UNROLL
    for (int i = 0; i < Lanes::width; ++i) Lanes::store(to + i * to_stride, square[i]);
  }
};

}  // namespace gemm
}  // namespace WEFT_ISA
}  // namespace weft::detail
