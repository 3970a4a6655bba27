// Runs of products with at most four columns and four terms in each sum. B and C are row-major.
// Computing those where they lie, one after another, costs less than transposing them into lanes.
#pragma once

#include <cmath>
#include <cstddef>
#include <utility>

#include <weft/base/table.hpp>
#include <weft/simd/types.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

struct dense_products {
  const std::byte* a;
  const std::byte* b;
  std::byte* c;
  index_t count;
  index_t rows;
  /// The elements from one matrix to the next.
  index_t a_step;
  index_t b_step;
  /// The strides within a matrix of A.
  index_t a_down;
  index_t a_across;
};

using dense_kernel = void (*)(const dense_products&);

template <class T, int K, int N>
void multiply_dense(const dense_products& given) {
  const dense_products p = given;
  T* c = reinterpret_cast<T*>(p.c);
  for (index_t i = 0; i < p.count; ++i) {
    const T* a = reinterpret_cast<const T*>(p.a) + i * p.a_step;
    list<T, K * N> b;
    WEFT_UNROLL
    for (int e = 0; e < K * N; ++e) b[e] = reinterpret_cast<const T*>(p.b)[i * p.b_step + e];
    for (index_t row = 0; row < p.rows; ++row, a += p.a_down, c += N) {
      list<T, N> sums{};
      WEFT_UNROLL
      for (int e = 0; e < K * N; ++e) {
        T& sum = sums[e % N];
        const T left = a[e / N * p.a_across];
        sum = simd::vec<T>::has_fma ? std::fma(left, b[e], sum) : left * b[e] + sum;
      }
      WEFT_UNROLL
      for (int j = 0; j < N; ++j) c[j] = sums[j];
    }
  }
}

/// Null if there is none for these sizes.
template <class T>
dense_kernel dense_kernel_for([[maybe_unused]] index_t k, [[maybe_unused]] index_t n) {
  if constexpr (std::is_floating_point_v<T>) {
    static constexpr auto kernels = []<int... I>(std::integer_sequence<int, I...>) {
      return list<dense_kernel, sizeof...(I)>{{&multiply_dense<T, 1 + I / 4, 1 + I % 4>...}};
    }
    (std::make_integer_sequence<int, 4 * 4>());
    if (k >= 1 && k <= 4 && n >= 1 && n <= 4) return kernels[static_cast<int>((k - 1) * 4 + n - 1)];
  }
  return nullptr;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
