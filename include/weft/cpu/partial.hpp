// The partial results of a fold, in registers and in memory.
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
