// The tile functions that fold a program's values, along rows or down columns.
//
// No running total takes more than a few dozen values: lanes, then runs, then tiles combine as a
// tree, which makes sums as accurate as pairwise summation.
#pragma once

#include <cstdint>
#include <limits>

#include <weft/cpu/compute.hpp>
#include <weft/ops/folds.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// How many vectors are folded one after another.
inline constexpr index_t run_length = 16;

template <int N, bool Partial>
using row_spot = spot<N, Partial, folding::along_rows>;
template <int N, bool Partial>
using column_spot = spot<N, Partial, folding::down_columns>;

/// `N` partial results over elements of type `T`.
template <class Fold, class T, int N, bool = Fold::finds_index>
struct partial {
  using lanes = simd::vec<lane_t<T>, N>;
  lanes value{Fold::template start<T>};

  /// Takes elements that come after all so far. `index` counts from the tile's first.
  template <class Index>
  WEFT_LAYER void absorb(const lanes& elements, const Index& /*index*/) {
    value = Fold::apply(value, elements);
  }

  WEFT_LAYER void merge(const partial& other) { value = Fold::apply(value, other.value); }

  template <int M, int I>
  WEFT_LAYER partial<Fold, T, M> part() const {
    return {simd::part<M, I>(value)};
  }

  /// Writes each lane's result.
  template <class Spot>
  WEFT_LAYER void write_lanes(const tile& t, Spot at) const {
    at.store(reinterpret_cast<T*>(t.out.data) + at.col, value);
  }

  /// Writes the result of all lanes together.
  WEFT_LAYER void write_total(const tile& t, index_t row) const {
    const auto total =
        simd::fold_lanes(value, [](const auto& a, const auto& b) { return Fold::apply(a, b); });
    reinterpret_cast<T*>(t.out.data)[row] = static_cast<T>(total);
  }
};

template <class Fold, class T, int N>
struct partial<Fold, T, N, true> {
  using lanes = simd::vec<lane_t<T>, N>;
  using indices = simd::vec<std::int32_t, N>;
  lanes value{Fold::template start<T>};
  indices index{0};

  template <class Mask>
  WEFT_LAYER void take(const Mask& where, const lanes& values, const indices& at) {
    value = simd::select(where, values, value);
    index = simd::select(where, at, index);
  }

  WEFT_LAYER void absorb(const lanes& elements, const indices& at) {
    take(Fold::beats(elements, value), elements, at);
  }

  WEFT_LAYER void merge(const partial& other) {
    const auto is_earlier = simd::mask_cast<lane_t<T>>(other.index < index);
    const auto ties = ~Fold::beats(value, other.value);
    take(Fold::beats(other.value, value) | (ties & is_earlier), other.value, other.index);
  }

  template <int M, int I>
  WEFT_LAYER partial<Fold, T, M> part() const {
    return {simd::part<M, I>(value), simd::part<M, I>(index)};
  }

  template <class Spot>
  WEFT_LAYER void write_lanes(const tile& t, Spot at) const {
    at.store(reinterpret_cast<index_t*>(t.out.data) + at.col,
             simd::convert<index_t>(index) + t.first);
    at.store(reinterpret_cast<T*>(t.out.data + t.out.row_stride) + at.col, value);
  }

  WEFT_LAYER void write_total(const tile& t, index_t row) const {
    const auto best =
        simd::fold_lanes(value, [](const auto& a, const auto& b) { return Fold::apply(a, b); });
    const indices winners = simd::select(Fold::beats(lanes(best), value),
                                         indices(std::numeric_limits<std::int32_t>::max()), index);
    reinterpret_cast<index_t*>(t.out.data)[row] =
        t.first +
        simd::fold_lanes(winners, [](const auto& a, const auto& b) { return simd::minimum(a, b); });
    reinterpret_cast<T*>(t.out.data + t.out.row_stride)[row] = static_cast<T>(best);
  }
};

/// Folds a group of vectors into one.
template <class Fold, class T, int N>
WEFT_LAYER partial<Fold, T, base_lanes> narrowed(const partial<Fold, T, N>& group) {
  if constexpr (N == base_lanes) {
    return group;
  } else {
    auto half = group.template part<N / 2, 0>();
    half.merge(group.template part<N / 2, 1>());
    return narrowed(half);
  }
}

template <int N>
WEFT_LAYER simd::vec<std::int32_t, N> columns_from(index_t col) {
  return simd::iota<std::int32_t, N>() + static_cast<std::int32_t>(col);
}

/// The factors of a term that `Fold` multiplies and adds with one instruction, if it does.
template <class Fold, class Term>
struct factors {
  static constexpr bool are_fused = false;
  using first = Term;
  using second = Term;
};

template <class... A, class First, class Second>
struct factors<folds::sum_of_products, apply_term<map_op<ops::multiply, A...>, 0, First, Second>> {
  static constexpr bool are_fused = true;
  using first = First;
  using second = Second;
};

template <class A, class Term>
struct factors<folds::sum_of_products, apply_term<map_op<ops::square, A>, 0, Term>>
    : factors<folds::sum_of_products, apply_term<map_op<ops::multiply, A, A>, 0, Term, Term>> {};

/// Gives the elements of a program at a spot to a partial result.
template <class Program, class Fold, class T, int N, class Spot, class Index>
WEFT_LAYER void absorb(partial<Fold, T, N>& into, const inputs_for<Program>& in, Spot at,
                       const Index& index) {
  using product = factors<Fold, typename Program::term>;
  if constexpr (!product::are_fused) {
    into.absorb(compute_as<Program, T>(in, at), index);
  } else if constexpr (std::is_same_v<typename product::first, typename product::second>) {
    const auto factor = computation<typename product::first>::run(inputs_at<Program>(in, at), at);
    into.value = simd::fma(factor, factor, into.value);
  } else {
    const auto& both = inputs_at<Program>(in, at);
    const auto first = computation<typename product::first>::run(both, at);
    into.value = simd::fma(first, computation<typename product::second>::run(both, at), into.value);
  }
}

/// Writes the results of `count` rows, from row `first` on.
template <class Fold, class T>
WEFT_NOINLINE WEFT_FLATTEN void write_totals(const tile& t,
                                             const partial<Fold, T, base_lanes>* totals,
                                             index_t first, index_t count) {
  index_t done = 0;
  if constexpr (!Fold::finds_index) {
    constexpr int lanes = simd::width<lane_t<T>>;
    for (; done + lanes <= count; done += lanes) {
      const auto results =
          native::fold_lanes_of_each([&](int i) { return totals[done + i].value; },
                                   [](const auto& a, const auto& b) { return Fold::apply(a, b); });
      simd::store(reinterpret_cast<T*>(t.out.data) + first + done, results);
    }
  }
  for (; done < count; ++done) totals[done].write_total(t, first + done);
}

/// One fold on its way along the rows of a tile. `Place` is its place among its siblings.
template <class Fold, class Program, int Place = 0>
struct row_fold {
  using T = compute_t<typename Program::value_type>;
  static constexpr int group = group_lanes<Program>;
  static constexpr int place = Place;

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

  WEFT_LAYER row_fold(const tile& given, void* room)
      : t(given), in(given), totals(static_cast<total*>(room)) {}

  /// Spares the loop its branches, which would keep the siblings' values from sharing registers.
  WEFT_LAYER row_fold& advancing() {
    WEFT_UNROLL
    for (int k = 0; k < Program::operands; ++k) in.operands[k].advances = true;
    return *this;
  }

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
    const auto values = compute_as<Program, T>(in, row_spot<base_lanes, true>{top + row, col, count});
    const auto real = simd::first_lanes<lane_t<T>, base_lanes>(count);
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
/// It takes a *batch* of `base_lanes` rows at a time: first their whole groups, then their tails,
/// which share their masks, and then the lanes of them all together.
template <int Group, class... Folds>
WEFT_LAYER void sweep_rows(const tile& first, Folds&&... folds) {
  // Narrow groups take longer runs, so that the runs of a tile stay few.
  constexpr index_t run_elements = run_length * Group * (Group < max_unroll * base_lanes ? 2 : 1);
  const index_t rows = first.rows;
  const index_t cols = first.cols;
  const index_t grouped = cols / Group * Group;

  prefetcher upcoming(first);
  for (index_t top = 0; top < rows; top += base_lanes) {
    const index_t batch = lesser(rows - top, base_lanes);
    index_t row = 0;
    do {
      for (index_t col = 0; col < grouped;) {
        const index_t end = lesser(grouped, col + run_elements);
        for (index_t at = col; at < end; at += Group) {
          upcoming.advance<Group>();
          (folds.take_group(top + row, at), ...);
        }
        (folds.end_run(), ...);
        col = end;
      }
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
  sweep_rows<group_lanes<Program>>(t, row_fold<Fold, Program>(t, room.bytes));
}

/// A `siblings_function`, for `row_fold`s. Each takes its elements in the order of `fold_rows`.
template <class... Folds>
WEFT_FLATTEN void fold_siblings(const tile* const* tiles) {
  sweep_rows<(Folds::group | ...)>(
      *tiles[0], Folds(*tiles[Folds::place], typename Folds::room().bytes).advancing()...);
}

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
WEFT_FLATTEN void fold_columns(const tile& given) {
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

/// A `merge_function`. The planes have room for whole vectors.
template <class Fold, class T>
WEFT_FLATTEN WEFT_ENGINE void merge_partials(std::byte* into, const std::byte* later, index_t plane,
                                             index_t count) {
  const index_t values_at = Fold::finds_index ? plane : 0;
  T* values = reinterpret_cast<T*>(into + values_at);
  const T* later_values = reinterpret_cast<const T*>(later + values_at);
  for (index_t i = 0; i < count; i += base_lanes) {
    const spot<base_lanes, true> at{0, i, static_cast<int>(lesser(count - i, base_lanes))};
    const auto a = at.load(values + i);
    const auto b = at.load(later_values + i);
    if constexpr (Fold::finds_index) {
      index_t* indices = reinterpret_cast<index_t*>(into) + i;
      const auto challengers = at.load(reinterpret_cast<const index_t*>(later) + i);
      const auto wins = Fold::beats(b, a);
      simd::store(indices, simd::select(wins, challengers, at.load(indices)));
      simd::store(values + i, simd::select(wins, b, a));
    } else {
      simd::store(values + i, Fold::apply(a, b));
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
