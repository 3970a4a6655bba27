// A matrix times its own transpose. Only the upper half is computed, and then mirrored.
#pragma once

#include <weft/cpu/product/kernel_table.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace gemm {

/// As `multiply_tiles`, but it may leave out what lies below the diagonal. The call's first
/// row meets the diagonal in column `diagonal`, which may be negative.
template <class T>
WEFT_NOINLINE void multiply_upper(const kernel_table<T>& table, const kernel_call<T>& call,
                                  index_t diagonal) {
  // Further down, every row starts at least a tile to the right.
  const index_t step = round_up(table.tile_cols, tile_rows);
  for (index_t row = 0; row < call.rows && diagonal + row < call.cols; row += step) {
    const index_t tiles = greater(diagonal + row, 0) / table.tile_cols;
    kernel_call<T> part = call;
    part.rows = lesser(step, call.rows - row);
    part.cols -= tiles * table.tile_cols;
    part.a += row * call.a_row_stride;
    part.b = static_cast<const char*>(call.b) + tiles * call.b_tile_stride * table.stored_bytes;
    part.c += row * call.c_stride + tiles * table.tile_cols;
    multiply_tiles(table, part);
  }
}

/// Fills what lies left of the diagonal in the rows from `first` to `last`.
template <class T>
WEFT_NOINLINE void mirror_rows(const kernel_table<T>& table, T* c, index_t stride, index_t first,
                               index_t last) {
  constexpr index_t step = 16;
  for (index_t row = first; row < last; row += step) {
    const index_t rows = lesser(step, last - row);
    if (row > 0) table.pack({rows, row, c + row, 1, stride, c + row * stride, stride, row, 0});
    for (index_t i = row; i < row + rows; ++i) {
      for (index_t j = row; j < i; ++j) c[i * stride + j] = c[j * stride + i];
    }
  }
}

}  // namespace gemm
}  // namespace WEFT_ISA
}  // namespace weft::detail
