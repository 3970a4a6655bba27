// The kernels against their contracts. This file needs no oneTBB, so it also runs under emulation.
// Operands are small integers, whose sums are exact in every type, and buffers have no slack.
#include <cstdint>
#include <vector>

#include <weft/cpu/product/kernel_table.hpp>

#include "support/catch.hpp"

namespace {

using weft::index_t;
using weft::detail::isa_level;
namespace gemm = weft::detail::gemm;

template <class S>
std::vector<S> small_integers(index_t count, index_t seed) {
  std::vector<S> values;
  values.reserve(static_cast<std::size_t>(count));
  for (index_t i = 0; i < count; ++i)
    values.push_back(static_cast<S>((i * i + seed * i) % 23 - 11));
  return values;
}

template <class T, class S>
void check_multiply(const gemm::kernel_table<T>& table, bool dots, index_t m, index_t n,
                    index_t k) {
  const auto a = small_integers<T>(m * k, 3);
  const auto b = small_integers<S>(k * n, 5);
  const bool accumulate = (m + n) % 2 == 0;
  auto c = small_integers<T>(m * (n + 1), 7);
  auto expected = c;
  for (index_t i = 0; i < m * n; ++i) {
    T& sum = expected.data()[i / n * (n + 1) + i % n];
    if (!accumulate) sum = 0;
    for (index_t p = 0; p < k; ++p) {
      sum +=
          a.data()[i / n * k + p] * static_cast<T>(b.data()[dots ? i % n * k + p : p * n + i % n]);
    }
  }
  const gemm::kernel_call<T> call{
      m,  n,        k,     a.data(),  k, 1, b.data(), dots ? 1 : n, dots ? k : table.tile_cols,
      64, c.data(), n + 1, accumulate};
  if (dots) {
    (m == 1 ? table.dot_one_row : table.dot_rows)(call);
  } else {
    gemm::multiply_tiles(table, call);
  }
  CAPTURE(dots, m, n, k);
  REQUIRE(c == expected);
}

template <class T, class S>
void check_pack(const gemm::kernel_table<T>& table, bool transposed, index_t rows, index_t cols) {
  constexpr index_t panel = 16;
  const auto from = small_integers<S>(rows * cols, 3);
  std::vector<T> to(static_cast<std::size_t>(rows * weft::detail::round_up(cols, panel)), 99);
  auto expected = to;
  const index_t row_stride = transposed ? 1 : cols;
  const index_t col_stride = transposed ? rows : 1;
  for (index_t i = 0; i < rows; ++i) {
    for (index_t j = 0; j < cols; ++j) {
      expected.data()[(j / panel * rows + i) * panel + j % panel] =
          static_cast<T>(from.data()[i * row_stride + j * col_stride]);
    }
  }
  table.pack(
      {rows, cols, from.data(), row_stride, col_stride, to.data(), panel, panel, rows * panel});
  CAPTURE(transposed, rows, cols);
  REQUIRE(to == expected);
}

template <class T, class S = T>
void check_kernels() {
  const int widest = static_cast<int>(weft::detail::cpu_isa());
  for (int level = static_cast<int>(weft::detail::build_isa); level <= widest; ++level) {
    const auto& table = gemm::kernels_for<T, S>(static_cast<isa_level>(level));
    CAPTURE(level);
    for (index_t m = 1; m <= 9; ++m) {
      for (index_t n = 1; n <= 2 * table.tile_cols + 1; ++n) {
        check_multiply<T, S>(table, false, m, n, 3);
        check_multiply<T, S>(table, true, m, 1 + n % 9, n);
        check_pack<T, S>(table, n % 3 > 0, 2 * m - 1, n);
      }
    }
  }
}

}  // namespace

TEST_CASE("engine kernels: float") { check_kernels<float>(); }
TEST_CASE("engine kernels: double") { check_kernels<double>(); }
TEST_CASE("engine kernels: int32") { check_kernels<std::int32_t>(); }
TEST_CASE("engine kernels: 16-bit floats") {
  check_kernels<float, weft::f16>();
  check_kernels<float, weft::bf16>();
}
