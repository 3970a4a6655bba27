// The tile functions of a fold: down columns, and the pair of those with fold_rows.hpp's.
#pragma once

#include <cstdint>

#include <weft/cpu/fold_rows.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <int N, bool Partial>
using column_spot = spot<N, Partial, folding::down_columns>;

template <class Fold, class Program, int N, bool Partial>
WEFT_LAYER void fold_strip(const tile& t, const inputs_for<Program>& in,
                           column_spot<N, Partial> at) {
  using T = compute_t<typename Program::value_type>;
  partial<Fold, T, N> total;
  while (at.row < t.rows) {
    partial<Fold, T, N> run;
    for (const index_t end = lesser(t.rows, at.row + run_length); at.row < end; ++at.row) {
      absorb<Program>(run, in, at, static_cast<std::int32_t>(at.row));
    }
    total.merge(run);
  }
  total.write_lanes(t, at);
}

/// Gives one result for each column.
template <class Fold, class Program>
WEFT_FLATTEN WEFT_NOINLINE void fold_columns(const tile& given) {
  constexpr int group = group_lanes<Program>;
  const tile t = given;
  const inputs_for<Program> in(t);
  index_t col = 0;
  for (; col + group <= t.cols; col += group) {
    fold_strip<Fold, Program>(t, in,
                              column_spot<group, false>{0, col, group, t.streams ? t.rows : 0});
  }
  for (; col < t.cols; col += base_lanes) {
    const int count = static_cast<int>(lesser(t.cols - col, base_lanes));
    fold_strip<Fold, Program>(t, in, column_spot<base_lanes, true>{0, col, count});
  }
}

/// A sample of each row, from its first two elements alone.
template <class Program>
WEFT_FLATTEN void sample_rows(const tile& given) {
  static_assert(folds::sample::size == 2);
  using T = compute_t<typename Program::value_type>;
  const tile t = given;
  inputs_for<Program> in(given);
  T* out = reinterpret_cast<T*>(t.out.data);
  const int count = static_cast<int>(lesser(t.cols, 2));
  for (index_t row = 0; row < t.rows; ++row) {
    if (row > 0) in.next_row();
    if (count == 0) {
      out[row] = folds::sample::start<T>;
      continue;
    }
    const auto values = compute_as<Program, T>(in, spot<base_lanes, true>{0, 0, count});
    const T first = simd::lane(values, 0);
    const T second = simd::lane(values, 1);  // A copy of the first, if there is no other.
    out[row] = std::abs(second) < std::abs(first) ? second : first;
  }
}

/// A sample of each column, from its first rows alone.
template <class Program>
void sample_columns(const tile& given) {
  tile t = given;
  t.rows = lesser(t.rows, folds::sample::size);
  fold_columns<folds::sample, Program>(t);
}

/// The two tile functions of a fold.
template <class Fold, class Program>
struct fold_functions {
  static constexpr tile_function rows = &fold_rows<Fold, Program>;
  static constexpr tile_function columns = &fold_columns<Fold, Program>;
};

template <class Program>
struct fold_functions<folds::sample, Program> {
  static constexpr tile_function rows = &sample_rows<Program>;
  static constexpr tile_function columns = &sample_columns<Program>;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
