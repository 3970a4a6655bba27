// Keeps hidden values out of attention's results. A hidden key has weight 0, and 0 times NaN or
// infinity is NaN. So a task whose result is not finite runs again, *carefully*: it takes such
// values out of the product, and adds each only for the queries that see it.
#pragma once

#include <cmath>

#include <weft/nn/cpu/online_softmax.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// False for NaN too. It compares bits, and so raises no floating-point flag.
template <class V>
WEFT_INLINE auto is_finite_lane(const V& x) {
  constexpr auto exponent = math::format_of<V>::exponent_mask;
  return (simd::to_bits(x) & exponent) != exponent;
}

template <class T>
bool are_finite(const T* values, index_t count) {
  constexpr int lanes = simd::width<T>;
  auto holds = is_finite_lane(simd::vec<T>(T{0}));
  index_t i = 0;
  for (; i + lanes <= count; i += lanes) holds = holds & is_finite_lane(simd::load(values + i));
  if (i < count) {
    holds = holds & is_finite_lane(simd::load_partial(values + i, static_cast<int>(count - i)));
  }
  return simd::all(holds);
}

/// Numbers for each query, and for each key or each column of the values.
template <class T>
struct by_query {
  T* data;
  index_t query_stride, other_stride;

  T& operator()(index_t query, index_t other) const {
    return data[query * query_stride + other * other_stride];
  }
};

/// Replaces what is not finite in `keys` rows of `dim` values by 0, after adding it to the `sums`
/// of the queries that see it. `scores` is a copy of `weights` from before they were weighed.
template <class T>
WEFT_NOINLINE void add_non_finite(T* values, index_t keys, index_t dim, index_t queries,
                                  const T* scores, by_query<T> weights, by_query<T> sums) {
  const by_query<const T> score{scores, weights.query_stride, weights.other_stride};
  for (index_t key = 0; key < keys; ++key, values += dim) {
    if (are_finite(values, dim)) continue;
    for (index_t query = 0; query < queries; ++query) {
      if (score(query, key) == online_softmax<T>::hidden) continue;
      for (index_t d = 0; d < dim; ++d) {
        if (!std::isfinite(values[d])) sums(query, d) += weights(query, key) * values[d];
      }
    }
    for (index_t d = 0; d < dim; ++d) {
      if (!std::isfinite(values[d])) values[d] = 0;
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
