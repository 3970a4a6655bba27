// The kernels of one accumulator type and one stored type, for each instruction set.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>
#include <weft/cpu/product/bf16_pairs.hpp>
#include <weft/cpu/product/dot_kernel.hpp>
#include <weft/cpu/product/pack_kernel.hpp>
#include <weft/cpu/product/packed_weights.hpp>
#include <weft/cpu/product/row_kernel.hpp>
#include <weft/cpu/product/tile_kernel.hpp>
#include <weft/simd/dispatch/bf16_dots.hpp>
#include <weft/simd/dispatch/targets.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace gemm {

/// A full tile has six rows and an eighth of the registers in each. That leaves room for one row of
/// B and a value of A, and the six offsets into A still fit the general registers.
inline constexpr int tile_rows = 6;
inline constexpr int max_tile_vectors = 4;
constexpr int tile_vectors_for(int registers) { return registers / 8; }
constexpr int dot_rows_for(int registers) { return registers >= 32 ? 4 : 3; }

/// A division would show in the time of a small product.
constexpr index_t over_power_of_two(index_t count, index_t divisor) {
  return count >> std::countr_zero(static_cast<std::uint64_t>(divisor));
}

/// What scheduling needs to know of a set of kernels.
struct kernel_traits {
  isa_level level;
  index_t lanes;         ///< sums in a vector
  index_t tile_cols;     ///< the width of a full tile
  index_t sum_bytes;     ///< the size of the accumulator type
  index_t stored_bytes;  ///< the size of the stored type
  bool stores_sums;      ///< whether those are one type
  bool loads_directly;   ///< whether the kernels can read the stored type without packing
  bool is_integer;
};

template <class T>
struct kernel_table : kernel_traits {
  using kernel = void (*)(const kernel_call<T>&);

  pack_function<T> pack = nullptr;
  // These read B in the stored type, and are null unless `loads_directly`.
  kernel tiles[tile_rows / 2][max_tile_vectors] = {};  ///< for 2, 4 and 6 rows, by vectors
  kernel one_row = nullptr;                            ///< null for integers
  kernel dot_one_row = nullptr;
  kernel dot_rows = nullptr;

  /// For `bf16`, it may give the kernels of bf16_pairs.hpp, or null if this CPU lacks them.
  const kernel_table* (*paired)() = nullptr;
  /// For those: packs two elements along K into the place of each `T`.
  void (*pack_pairs)(const void* from, void* to, side outer, side depth) = nullptr;
};

template <class T, class S, class Target, int... I>
constexpr void add_tiles(kernel_table<T>& table, std::integer_sequence<int, I...>) {
  constexpr int vectors = tile_vectors_for(Target::registers);
  ((table.tiles[I / vectors][I % vectors] =
        &Target::template enter<tile_kernel<T, S, 2 * (I / vectors + 1), I % vectors + 1>>),
   ...);
}

template <class T, class S, class Target>
constexpr pack_function<T> packer_on() {
  if constexpr (loads_directly<T, S>) {
    return &Target::shuffling_target::template enter<pack_kernel<T, S>>;
  } else {
    return &pack_elements<T, S>;
  }
}

/// `Target` is one whose `lanes<float>::multiply_add` takes pairs of `bf16`.
template <class Target>
constexpr kernel_table<float> make_paired_table() {
  constexpr index_t lanes = Target::template lanes<float>::width;
  constexpr int vectors = tile_vectors_for(Target::registers);
  kernel_table<float> table{{Target::level, lanes, lanes * vectors, 4, 4, false, false, false}};
  table.pack = packer_on<float, float, Target>();
  add_tiles<float, float, Target>(table,
                                  std::make_integer_sequence<int, tile_rows / 2 * vectors>{});
  table.pack_pairs = &pack_pairs;
  return table;
}

template <class Target>
const kernel_table<float>* paired_if_chosen() {
  static constexpr kernel_table<float> table = make_paired_table<Target>();
  return Target::is_chosen() ? &table : nullptr;
}

template <class T, class S, class Target>
constexpr kernel_table<T> make_table() {
  constexpr index_t lanes = Target::template lanes<T>::width;
  constexpr int vectors = tile_vectors_for(Target::registers);
  kernel_table<T> table{{Target::level, lanes, lanes * vectors, size_of<T>, size_of<S>,
                         std::is_same_v<T, S>, loads_directly<T, S>, std::is_integral_v<T>}};
  table.pack = packer_on<T, S, Target>();
  if constexpr (loads_directly<T, S>) {
    add_tiles<T, S, Target>(table, std::make_integer_sequence<int, tile_rows / 2 * vectors>{});
    if constexpr (floating_element<T>) table.one_row = &Target::template enter<row_kernel<T, S>>;
    table.dot_one_row = &Target::template enter<dot_kernel<T, S, 1>>;
    table.dot_rows = &Target::template enter<dot_kernel<T, S, dot_rows_for(Target::registers)>>;
  }
#if defined(WEFT_HAS_BF16_DOTS)
  if constexpr (std::is_same_v<T, float> && std::is_same_v<S, bf16> &&
                Target::level == isa_level::avx512)
    table.paired = &paired_if_chosen<dispatch::bf16_dot_target>;
#endif
  return table;
}

template <class T, class S, class... Targets>
constexpr list<kernel_table<T>, sizeof...(Targets)> make_tables(dispatch::target_list<Targets...>) {
  return {{make_table<T, S, Targets>()...}};
}

template <class T, class S, class... Targets>
constexpr list<pack_function<T>, sizeof...(Targets)> make_packers(
    dispatch::target_list<Targets...>) {
  return {{packer_on<T, S, Targets>()...}};
}

/// One table for each compiled target, in the order of `dispatch::target_index`.
template <class T, class S>
WEFT_ENGINE const kernel_table<T>* tables_for() {
  static constexpr auto tables = make_tables<T, S>(dispatch::compiled_targets{});
  return tables.items;
}
WEFT_PREBUILT(tables_for<float, float>);
WEFT_PREBUILT(tables_for<float, f16>);
WEFT_PREBUILT(tables_for<float, bf16>);
WEFT_PREBUILT(tables_for<double, double>);

template <class T, class S = T>
const kernel_table<T>& kernels_for(isa_level level) {
  return tables_for<T, S>()[dispatch::target_index(level)];
}

/// For an operand that is only ever packed, so that no other kernel is compiled for it.
template <class T, class S>
WEFT_ENGINE pack_function<T> packer_for(isa_level level) {
  static constexpr auto packers = make_packers<T, S>(dispatch::compiled_targets{});
  return packers[dispatch::target_index(level)];
}
WEFT_PREBUILT(packer_for<float, float>);
WEFT_PREBUILT(packer_for<float, f16>);
WEFT_PREBUILT(packer_for<float, bf16>);
WEFT_PREBUILT(packer_for<double, double>);

/// A call on rows of a panel of packed weights, with sums of that width, which still lacks its A
/// and its C. Between them, its tiles prefetch the rows that follow.
template <class T>
kernel_call<T> call_on_panel(const kernel_table<T>& table, index_t rows, index_t cols,
                             index_t depth, const void* b) {
  kernel_call<T> call{};
  call.rows = rows;
  call.cols = cols;
  call.depth = depth;
  call.a_depth_stride = 1;
  call.b = b;
  call.b_depth_stride = call.c_stride = packed_panel_cols;
  call.b_tile_stride = table.tile_cols;
  call.b_lookahead = depth * packed_panel_cols * table.stored_bytes;
  call.sweep_step = ceil_div(table.tile_cols * table.stored_bytes, ceil_div(rows, tile_rows));
  return call;
}

/// Runs the `cols` columns of `call` that start at `b` and `c`, on tiles of `vectors` vectors.
template <class T>
WEFT_INLINE void multiply_tile_columns(const kernel_table<T>& table, const kernel_call<T>& call,
                                       const void* b, T* c, index_t cols, index_t vectors) {
  const auto swept_before = [&](index_t row) {
    return row / tile_rows * over_power_of_two(cols, table.tile_cols) * call.depth *
           call.sweep_step;
  };
  // Built field by field: copying a struct that was just written stalls on store forwarding.
  const auto part = [&](index_t row, index_t rows) {
    return kernel_call<T>{rows,
                          cols,
                          call.depth,
                          call.a + row * call.a_row_stride,
                          call.a_row_stride,
                          call.a_depth_stride,
                          b,
                          call.b_depth_stride,
                          call.b_tile_stride,
                          call.b_lookahead + swept_before(row),
                          c + row * call.c_stride,
                          call.c_stride,
                          call.accumulate,
                          call.sweep_step,
                          call.a_offsets != nullptr ? call.a_offsets + row : nullptr,
                          call.a_run_offsets,
                          call.a_run};
  };
  // Two rows left over would make a weak tile, so the last eight go as four and four.
  const index_t left_over = call.rows % tile_rows;
  const bool borrows = call.rows > tile_rows && (left_over == 1 || left_over == 2);
  const index_t short_rows = borrows ? left_over + tile_rows : left_over == 5 ? 0 : left_over;
  const index_t full_rows = call.rows - short_rows;
  if (full_rows > 0) table.tiles[2][vectors - 1](part(0, full_rows));
  if (short_rows > 0) table.tiles[short_rows > 2 ? 1 : 0][vectors - 1](part(full_rows, short_rows));
}

/// Runs a `kernel_call` of any size on the tiles that fit it. B's tiles are `tile_cols` wide.
template <class T>
WEFT_NOINLINE void multiply_tiles(const kernel_table<T>& table, const kernel_call<T>& call) {
  const index_t full_tiles = over_power_of_two(call.cols, table.tile_cols);
  const index_t full_cols = full_tiles * table.tile_cols;
  const index_t edge_cols = call.cols - full_cols;
  if (full_cols > 0) {
    multiply_tile_columns(table, call, call.b, call.c, full_cols,
                          over_power_of_two(table.tile_cols, table.lanes));
  }
  if (edge_cols > 0) {
    const index_t skipped = full_tiles * call.b_tile_stride * table.stored_bytes;
    multiply_tile_columns(table, call, static_cast<const char*>(call.b) + skipped,
                          call.c + full_cols, edge_cols,
                          over_power_of_two(edge_cols + table.lanes - 1, table.lanes));
  }
}

}  // namespace gemm
}  // namespace WEFT_ISA
}  // namespace weft::detail
