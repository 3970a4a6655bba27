// The tile function that folds along rows, and its loop, which siblings and row chains share.
#pragma once

#include <new>

#include <weft/cpu/partial.hpp>
#include <weft/cpu/whole_vectors.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <int N, bool Partial>
using row_spot = spot<N, Partial, folding::along_rows>;

/// Narrow groups take longer runs, so that the runs of a tile stay few.
template <int Group>
inline constexpr index_t run_elements = (Group < max_unroll * base_lanes ? 2 : 1) *
                                        (run_length * Group);

/// Writes the results of `count` rows, from row `first` on.
template <class Fold, class T>
WEFT_NOINLINE WEFT_FLATTEN void write_totals(const tile& t,
                                             const partial<Fold, T, base_lanes>* totals,
                                             index_t first, index_t count) {
  index_t done = 0;
  if constexpr (!Fold::finds_index && !complex_element<T>) {
    constexpr int lanes = simd::width<lane_t<T>>;
    for (; done + lanes <= count; done += lanes) {
      const auto results = native::fold_lanes_of_each(
          [&](int i) { return totals[done + i].value; },
          [](const auto& a, const auto& b) { return Fold::apply(a, b); });
      simd::store(reinterpret_cast<T*>(t.out.data) + first + done, results);
    }
  }
  for (; done < count; ++done) totals[done].write_total(t, first + done);
}

/// One fold on its way along the rows of a tile.
template <class Fold, class Program>
struct row_fold {
  using T = compute_t<typename Program::value_type>;
  static constexpr int group = group_lanes<Program>;

  using total = partial<Fold, T, base_lanes>;

  const tile& t;
  inputs_for<Program> in;
  partial<Fold, T, group> run{};
  total runs{};
  /// One for each row of the batch.
  total* totals;
  /// For a fold that finds an index in long rows: the extreme of this row so far.
  bool is_long = t.cols >= 16 * group;
  lane_t<T> best = Fold::template start<T>;

  WEFT_LAYER row_fold(const tile& given, std::byte* bytes)
      : t(given), in(given), totals(reinterpret_cast<total*>(bytes)) {}

  WEFT_LAYER void take_group(index_t row, index_t col) {
    const row_spot<group, false> at{row, col};
    if constexpr (Fold::finds_index) {
      const auto values = compute_as<Program, T>(in, at);
      if (is_long) {
        // Few groups of a long row hold a new extreme, and one comparison dismisses the others.
        if (!simd::any(Fold::may_beat(values, decltype(values)(best)))) [[likely]]
          return;
        best = simd::fold_lanes(Fold::apply(values, decltype(values)(best)),
                                [](const auto& a, const auto& b) { return Fold::apply(a, b); });
      }
      run.absorb(values, columns_from<group>(col));
    } else {
      absorb<Program>(run, in, at, 0);
    }
  }

  WEFT_LAYER void end_run() {
    runs.merge(narrowed(run));
    run = {};
  }

  WEFT_LAYER void end_groups(index_t row) {
    ::new (totals + row) total(runs);
    runs = {};
    best = Fold::template start<T>;
  }

  WEFT_LAYER void take_some(index_t top, index_t row, index_t col, int count) {
    const auto values =
        compute_as<Program, T>(in, row_spot<base_lanes, true>{top + row, col, count});
    const auto real = decltype(values)::mask_type::first(count);
    totals[row].absorb(simd::select(real, values, Fold::template start<T>),
                       columns_from<base_lanes>(col));
  }

  WEFT_LAYER void write(index_t first, index_t count) const {
    count == 1 ? totals->write_total(t, first) : write_totals(t, totals, first, count);
  }

  struct room {
    alignas(total) std::byte bytes[base_lanes * sizeof(total)];
    WEFT_LAYER room() {}  // NOLINT(modernize-use-equals-default): it is left unset
  };
};

/// Gives one result for each row, for each of some `row_fold`s whose groups have `Group` lanes.
/// It takes a *batch* of `most_rows` rows at a time, which is at most `base_lanes`: first their
/// whole groups, then their tails, which share their masks, and then the lanes of them all
/// together.
template <int Group, bool Prefetches = true, class... Folds>
WEFT_LAYER void sweep_rows(const tile& first, index_t most_rows, Folds&&... folds) {
  const index_t rows = first.rows;
  const index_t cols = first.cols;
  const index_t grouped = cols / Group * Group;

  prefetcher upcoming(first);
  for (index_t top = 0; top < rows; top += most_rows) {
    const index_t batch = lesser(rows - top, most_rows);
    index_t row = 0;
    do {
      for (index_t col = 0; col < grouped;) {
        if constexpr (Prefetches) upcoming.advance<Group>();
        (folds.take_group(top + row, col), ...);
        col += Group;
        if (col % run_elements<Group> == 0) [[unlikely]]
          (folds.end_run(), ...);
      }
      if (grouped % run_elements<Group> != 0) (folds.end_run(), ...);
      (folds.end_groups(row), ...);
    } while (++row < batch);
    for (index_t col = grouped; col < cols; col += base_lanes) {
      const auto count = static_cast<int>(lesser(cols - col, base_lanes));
      row = 0;
      do {
        (folds.take_some(top, row, col, count), ...);
      } while (++row < batch);
    }
    (folds.write(top, batch), ...);
  }
}

template <class Fold, class Program>
WEFT_FLATTEN void fold_rows(const tile& t) {
  typename row_fold<Fold, Program>::room room;
  row_fold<Fold, Program> fold(t, room.bytes);
  if constexpr (!Fold::finds_index && is_cheap_map(Program::cost, Program::operands)) {
    if (repeats_just<Program>(t, 0) && prefetcher(t).next == 0) {
      fold.in.assume_repeating(0);
      return sweep_rows<group_lanes<Program>, false>(t, base_lanes, fold);
    }
  }
  sweep_rows<group_lanes<Program>>(t, base_lanes, fold);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
