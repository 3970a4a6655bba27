// What a caller tells the product engine, and what it is told back.
#pragma once

#include <type_traits>

#include <weft/base/config.hpp>
#include <weft/base/element.hpp>
#include <weft/base/function_ref.hpp>
#include <weft/base/index.hpp>
#include <weft/cpu/product/kernel_table.hpp>
#include <weft/cpu/product/packed_weights.hpp>

namespace weft::detail {

/// Finished sums of the accumulator type: `rows` x `cols` of them, from (`row`, `col`) of the
/// result whose row-major index in the batch is `batch`. Rows of `sums` are `stride` elements
/// apart.
struct product_block {
  index_t batch, row, col, rows, cols;
  const void* sums;
  index_t stride;
};

inline namespace WEFT_ISA {

/// A batch of matrices of any stored type, converted to `T` as they are read. It borrows.
template <class T>
struct product_operand {
  const void* data = nullptr;
  index_t row_stride = 0;
  index_t col_stride = 0;
  const index_t* batch_strides = nullptr;         ///< null: one matrix serves the whole batch
  index_t packed_rows = 0;                        ///< k, if in the layout of packed_weights.hpp
  const gemm::kernel_table<T>* tables = nullptr;  ///< for the stored type, by target

  /// Strides count elements, and may be negative or 0.
  template <element S>
  static product_operand of(const S* data, index_t row_stride, index_t col_stride,
                            const index_t* batch_strides) {
    return {data, row_stride, col_stride, batch_strides, 0, gemm::tables_for<T, S>()};
  }

  /// A matrix of packed weights, with `k` rows. It can only be the right-hand operand.
  template <floating_element S>
  static product_operand of_packed(const void* packed, index_t k) {
    return {packed, packed_panel_cols, 1, nullptr, k, gemm::tables_for<T, S>()};
  }
};

/// For each index of a batch, an `m` x `k` matrix times a `k` x `n` one. Any size may be 0.
template <class T>
struct product_problem {
  int batch_rank = 0;
  const index_t* batch_shape = nullptr;
  index_t m = 0, n = 0, k = 0;
  product_operand<T> a, b;

  /// Has unit column stride, overlaps no operand, and may be used for partial sums. If it is null,
  /// each block finishes all of K in scratch.
  T* c = nullptr;
  index_t c_row_stride = 0;
  const index_t* c_batch_strides = nullptr;

  /// Is called once for each finished block while that is in cache, also when `k` is 0, and then
  /// it alone stores the result: `sums` may or may not point into `c`. If it is empty, `c` receives
  /// the result. `slot` is below the job's `workers()`, and no other running call has it.
  function_ref<void(const product_block&, int slot)> epilogue;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
