// The tile functions of a fold: down columns, and the pair of those with fold_rows.hpp's.
#pragma once

#include <cstdint>

#include <weft/cpu/fold_rows.hpp>
#include <weft/cpu/scratch.hpp>
#include <weft/cpu/whole_vectors.hpp>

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

/// Adds `count` totals of runs, which are whole vectors, to the results, and starts them again.
template <class Fold, class T>
WEFT_NOINLINE WEFT_FLATTEN void end_runs(lane_t<T>* runs, T* results, index_t count,
                                         bool is_first) {
  const simd::vec<lane_t<T>, base_lanes> start(Fold::template start<T>);
  for (index_t i = 0; i < count; i += base_lanes) {
    const auto earlier = is_first ? start : simd::load<base_lanes>(results + i);
    simd::store(results + i, Fold::apply(earlier, simd::load<base_lanes>(runs + i)));
    simd::store(runs + i, start);
  }
}

/// Gives the results of `fold_strip` for the first `cols` columns, which are whole groups. It keeps
/// the runs in memory, and so reads each operand in order, which the processor prefetches best by
/// itself.
template <class Fold, class Program>
WEFT_LAYER void fold_row_by_row(const tile& t, const inputs_for<Program>& in, index_t cols) {
  using T = compute_t<typename Program::value_type>;
  constexpr int group = group_lanes<Program>;
  constexpr index_t most = 8192 / size_of<lane_t<T>>;
  alignas(cache_line) lane_t<T> runs[most];
  fill_elements<lane_t<T>>(runs, lesser(cols, most), Fold::template start<T>);
  for (index_t first = 0; first < cols; first += most) {
    const index_t count = lesser(most, cols - first);
    for (index_t row = 0; row < t.rows; ++row) {
      for (index_t i = 0; i < count; i += group) {
        partial<Fold, T, group> run{simd::load<group>(runs + i)};
        absorb<Program>(run, in, column_spot<group, false>{row, first + i}, 0);
        simd::store(runs + i, run.value);
      }
      if (row % run_length == run_length - 1 || row == t.rows - 1)
        end_runs<Fold>(runs, reinterpret_cast<T*>(t.out.data) + first, count, row < run_length);
    }
  }
}

/// Gives one result for each column.
template <class Fold, class Program>
WEFT_FLATTEN WEFT_NOINLINE void fold_columns(const tile& given) {
  constexpr int group = group_lanes<Program>;
  const tile t = given;
  const inputs_for<Program> in(t);
  index_t col = 0;
  if constexpr (!Fold::finds_index && !std::is_same_v<Fold, folds::sample> &&
                is_cheap_map(Program::cost, Program::operands)) {
    if (t.streams && t.cols >= 3 * group && t.rows > 0) {
      col = t.cols - t.cols % group;
      if (repeats_just<Program>(t, 0)) {
        inputs_for<Program> dense = in;
        dense.assume_repeating(0);
        fold_row_by_row<Fold, Program>(t, dense, col);
      } else {
        fold_row_by_row<Fold, Program>(t, in, col);
      }
    }
  }
  for (; col + group <= t.cols; col += group) {
    fold_strip<Fold, Program>(t, in,
                              column_spot<group, false>{0, col, group, t.streams ? t.rows : 0});
  }
  for (; col < t.cols; col += base_lanes) {
    const int count = static_cast<int>(lesser(t.cols - col, base_lanes));
    fold_strip<Fold, Program>(t, in, column_spot<base_lanes, true>{0, col, count});
  }
}

/// A sample of each row from `top` to `end`, from its first two elements alone.
template <class Program>
WEFT_NOINLINE WEFT_FLATTEN void sample_some_rows(const tile& t, index_t top, index_t end) {
  static_assert(folds::sample::size == 2);
  using T = compute_t<typename Program::value_type>;
  const inputs_for<Program> in(t);
  T* out = reinterpret_cast<T*>(t.out.data);
  const int count = static_cast<int>(lesser(t.cols, 2));
  for (index_t row = top; row < end; ++row) {
    if (count == 0) {
      out[row] = folds::sample::start<T>;
      continue;
    }
    const auto values = compute_as<Program, T>(in, spot<base_lanes, true>{row, 0, count});
    const T first = simd::lane(values, 0);
    const T second = simd::lane(values, 1);  // A copy of the first, if there is no other.
    out[row] = std::abs(second) < std::abs(first) ? second : first;
  }
}

template <class Program>
void sample_rows(const tile& t) {
  sample_some_rows<Program>(t, 0, t.rows);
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
