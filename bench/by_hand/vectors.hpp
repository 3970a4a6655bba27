// The widest vectors of the target, as the compiler offers them. Loops take whole vectors only.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include <weft/simd/simd.hpp>

#include "../work.hpp"

namespace bench::by_hand {

namespace simd = weft::simd;

template <class T>
inline constexpr index lanes_of = simd::width<T>;
inline constexpr index lanes = lanes_of<float>;
inline constexpr index line_floats = 16;

template <class T>
struct vector_of {
  using type [[gnu::vector_size(lanes * sizeof(float))]] = T;
};
template <class T>
using vec_of = typename vector_of<T>::type;
using vec = vec_of<float>;

template <class T>
requires std::is_arithmetic_v<T> WEFT_INLINE auto load(const T* from) {
  vec_of<T> x;
  std::memcpy(&x, from, sizeof x);
  return x;
}

template <class T>
WEFT_INLINE void store(T* to, vec_of<T> x) {
  std::memcpy(to, &x, sizeof x);
}

template <class T>
WEFT_INLINE vec_of<T> splat(T x) {
  return x - vec_of<T>{};
}

WEFT_INLINE vec greater(vec a, vec b) { return a > b ? a : b; }

/// Calls `f(i)` for each `i` below `N`, in straight-line code.
template <index N, class F>
WEFT_INLINE void each(F f) {
  WEFT_UNROLL
  for (index i = 0; i < N; ++i) f(i);
}

/// For what only weft's vectors have: the maths, and stores that bypass the cache.
WEFT_INLINE simd::vec<float> to_weft(vec x) { return simd::load(reinterpret_cast<float*>(&x)); }
WEFT_INLINE vec from_weft(const simd::vec<float>& x) {
  vec result;
  simd::store(reinterpret_cast<float*>(&result), x);
  return result;
}
WEFT_INLINE vec load(const weft::bf16* from) { return from_weft(simd::load(from)); }
WEFT_INLINE vec exp(vec x) { return from_weft(simd::exp(to_weft(x))); }
WEFT_INLINE vec rsqrt(vec x) { return 1 / from_weft(simd::sqrt(to_weft(x))); }

/// The sums of neighbouring lanes: first those of `a`, and then those of `b`.
template <std::size_t... I>
WEFT_INLINE vec add_neighbours(vec a, vec b, std::index_sequence<I...> /*lanes*/) {
  return __builtin_shufflevector(a, b, 2 * I...) + __builtin_shufflevector(a, b, 2 * I + 1 ...);
}

/// Lays `N` vectors end to end, and sums each `N` lanes of that.
template <index N, class F>
WEFT_INLINE vec totals(F vector_at, index first = 0) {
  if constexpr (N == 1) {
    return vector_at(first);
  } else {
    const vec low = totals<N / 2>(vector_at, first);
    return add_neighbours(low, totals<N / 2>(vector_at, first + N / 2),
                          std::make_index_sequence<lanes>());
  }
}

WEFT_INLINE float total(vec x) {
  return simd::fold_lanes(to_weft(x), [](const auto& a, const auto& b) { return a + b; });
}

WEFT_INLINE float largest(vec x) {
  return simd::fold_lanes(to_weft(x),
                          [](const auto& a, const auto& b) { return simd::select(a > b, a, b); });
}

}  // namespace bench::by_hand
