// Softmax over keys that arrive a block at a time. For each query it keeps the largest score so
// far, and the sum of the weights relative to that.
#pragma once

#include <cstddef>
#include <limits>
#include <type_traits>

#include <weft/base/index.hpp>
#include <weft/simd/simd.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Every row of scores, and every array of statistics, has room for whole vectors.
template <class T>
struct online_softmax {
  using vec = simd::vec<T>;
  static constexpr int lanes = simd::width<T>;
  static constexpr T hidden = -std::numeric_limits<T>::infinity();

  /// Turns one vector of queries' scores, which run down `keys` rows, into weights. Returns the
  /// factor for what earlier keys gave.
  WEFT_FLATTEN static vec absorb_columns(T* scores, index_t stride, index_t keys, T* largest,
                                         T* total) {
    const vec before = simd::load(largest);
    vec tops[chains] = {before, before, before, before};
    for_each_chained(keys, [&](index_t key, int chain) {
      tops[chain] = simd::at_least(simd::load(scores + key * stride), tops[chain]);
    });
    const vec top = simd::maximum(simd::maximum(tops[0], tops[1]), simd::maximum(tops[2], tops[3]));
    const vec shift = shift_for(top);
    vec sums[chains] = {T{0}, T{0}, T{0}, T{0}};
    for_each_chained(keys, [&](index_t key, int chain) {
      sums[chain] = sums[chain] + weigh(scores + key * stride, shift);
    });
    const vec factor = weight_of(before - shift);
    simd::store(largest, top);
    simd::store(total,
                simd::fma(simd::load(total), factor, (sums[0] + sums[1]) + (sums[2] + sums[3])));
    return factor;
  }

  /// The same for the `keys` scores in one query's row, which `hidden` pads to whole vectors.
  WEFT_FLATTEN static T absorb_row(T* scores, index_t keys, T& largest, T& total) {
    vec tops(largest);
    for (index_t key = 0; key < keys; key += lanes) {
      tops = simd::maximum(simd::load(scores + key), tops);
    }
    const T top = simd::fold_lanes(tops, [](vec a, vec b) { return simd::maximum(a, b); });
    const vec shift = shift_for(top);
    vec sums(T{0});
    for (index_t key = 0; key < keys; key += lanes) sums = sums + weigh(scores + key, shift);
    const T factor = simd::lane(weight_of(vec(largest) - shift), 0);
    largest = top;
    total = total * factor + simd::fold_lanes(sums, [](vec a, vec b) { return a + b; });
    return factor;
  }

  /// A query that sees no key gives zeros.
  WEFT_INLINE static vec finish(const vec& sum, const vec& total) {
    const auto sees = total != T{0};
    return simd::zero_unless(sees, sum / simd::select(sees, total, T{1}));
  }

 private:
  /// Independent running values, which hide the latency of each.
  static constexpr int chains = 4;

  template <class Step>
  WEFT_INLINE static void for_each_chained(index_t count, Step step) {
    index_t i = 0;
    for (; i + chains <= count; i += chains) {
      WEFT_UNROLL
      for (int chain = 0; chain < chains; ++chain) step(i + chain, chain);
    }
    for (; i < count; ++i) step(i, 0);
  }

  /// While every key is hidden, subtracting the largest score would give NaN.
  WEFT_INLINE static vec shift_for(const vec& top) {
    return simd::select(top == hidden, vec(T{0}), top);
  }

  /// `exp` of what is not above 0, with 0 for subnormal results, which some CPUs multiply a hundred
  /// times more slowly.
  WEFT_INLINE static vec weight_of(const vec& x) {
    constexpr T least = sizeof(T) == 4 ? -87 : -708;
    return simd::select(x < least, vec(T{0}), math::exp_in_range(simd::at_least(x, least)));
  }

  WEFT_INLINE static vec weigh(T* scores, const vec& shift) {
    const vec weights = weight_of(simd::load(scores) - shift);
    simd::store(scores, weights);
    return weights;
  }
};

/// Applies `count` elements of a mask, or one element `count` times, to a row of scores.
template <class T, class Mask>
WEFT_ENGINE void apply_mask(T* scores, const std::byte* memory, index_t count, bool repeats) {
  using vec = simd::vec<T>;
  constexpr int lanes = online_softmax<T>::lanes;
  constexpr T hidden = online_softmax<T>::hidden;
  const auto* mask = reinterpret_cast<const Mask*>(memory);
  for (index_t i = 0; i < count; i += lanes) {
    constexpr int width = static_cast<int>(greater(lanes, simd::width<lane_t<Mask>>));
    const int some = static_cast<int>(lesser(count - i, lanes));
    const auto given = simd::part<lanes, 0>(simd::convert<T>(
        repeats ? simd::splat<width>(*mask) : simd::load_partial<width>(mask + i, some)));
    const vec score = simd::load(scores + i);
    if constexpr (std::is_same_v<Mask, bool>) {
      simd::store(scores + i, simd::select(given == T{0}, vec(hidden), score));
    } else {
      // Minus infinity hides a key whatever its score, as `false` does.
      simd::store(scores + i, simd::select(given == hidden, vec(T{0}), score) + given);
    }
  }
}
WEFT_PREBUILT(apply_mask<float, bool>);
WEFT_PREBUILT(apply_mask<float, float>);

}  // namespace WEFT_ISA
}  // namespace weft::detail
