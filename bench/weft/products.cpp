// Matrix products in weft.
#include <algorithm>
#include <memory>

#include <weft/core.hpp>
#include <weft/nn/linear.hpp>

#include "entries.hpp"

namespace bench {
namespace {

using weft::view;

/// A transposed operand is a view with its strides exchanged, so one type serves all four cases.
template <class T, std::size_t Rank>
auto operand(const T* data, index batch, index rows, index cols, bool transposed) {
  const index down = transposed ? 1 : cols;
  const index across = transposed ? rows : 1;
  if constexpr (Rank == 2) {
    return weft::strided_view(data, std::array{rows, cols}, std::array{down, across});
  } else {
    return weft::strided_view(data, std::array{batch, rows, cols},
                              std::array{rows * cols, down, across});
  }
}

template <class T, std::size_t Rank>
entry product(const job& j) {
  const auto [batch, m, k, n] = j.shape<4>();
  const auto a = operand<T, Rank>(j.in<T>(0), batch, m, k, j.a_transposed);
  const auto b = operand<T, Rank>(j.in<T>(1), batch, k, n, j.b_transposed);
  return repeat("weft", [a, b, y = view(j.out<T>(), matmul(a, b).shape())] { y = matmul(a, b); });
}

template <index N>
entry fixed_product(const job& j) {
  using matrices = std::array<weft::fixed<float, N, N>, fixed_count>;
  const auto t = std::make_shared<std::array<matrices, 4>>();
  for (std::size_t input = 0; input < 3; ++input) {
    const float* source = j.in(input);
    for (auto& x : (*t)[input]) std::copy_n(std::exchange(source, source + N * N), N * N, x.data());
  }
  return repeat(
      "weft",
      [t] {
        auto& [a, b, c, y] = *t;
        for (std::size_t i = 0; i < y.size(); ++i) {
          if constexpr (N < 16) {
            y[i] = matmul(a[i], b[i]) + c[i];
          } else {
            y[i] = matmul(view(a[i]), view(b[i])) + view(c[i]);
          }
        }
      },
      [t, j] {
        float* out = j.out();
        for (const auto& y : t->back()) out = std::copy(y.begin(), y.end(), out);
      });
}

}  // namespace

entry weft_product(const job& j) {
  const auto [batch, m, k, n] = j.shape<4>();
  if (j.kind == op::product) {
    if (batch > 1) return j.is_double ? product<double, 3>(j) : product<float, 3>(j);
    return j.is_double ? product<double, 2>(j) : product<float, 2>(j);
  }
  const auto x = view(j.in(0), m, k);
  const auto y = view(j.out(), m, n);
  if (j.kind == op::product_epilogue) {
    return repeat(
        "weft", [x, w = view(j.in(1), k, n), bias = view(j.in(2), n),
                 residual = view(j.in(3), m, n), y] { y = gelu(matmul(x, w) + bias) + residual; });
  }
  const auto w = view(j.in(1), n, k);
  if (!j.packed) return repeat("weft", [x, w, y] { y = linear(x, w); });
  return repeat("weft", [x, packed = weft::pack(w), y] { y = linear(x, packed); });
}

entry weft_fixed(const job& j) {
  switch (j.sizes[1]) {
    case 3: return fixed_product<3>(j);
    case 4: return fixed_product<4>(j);
    case 8: return fixed_product<8>(j);
    default: return fixed_product<16>(j);
  }
}

}  // namespace bench
