// A product that is too small to repay the product engine's set-up.
#pragma once

#include <weft/bind/views.hpp>
#include <weft/cpu/compute.hpp>
#include <weft/cpu/stage.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Beyond this, the product engine repays its set-up.
inline constexpr index_t longest_small_dot = 4096;
/// A longer sum would need more running totals to stay accurate.
inline constexpr index_t longest_plain_dot = 256;

template <class T>
WEFT_NOINLINE WEFT_FLATTEN T small_dot(const T* a, index_t a_step, const T* b, index_t b_step,
                                       index_t count) {
  constexpr int lanes = simd::width<T>;
  if (count > longest_plain_dot) {
    const index_t half = round_up(count / 2, longest_plain_dot / 2);
    return small_dot(a, a_step, b, b_step, half) +
           small_dot(a + half * a_step, a_step, b + half * b_step, b_step, count - half);
  }
  if (a_step == 1 && b_step == 1 && count >= 4) {
    simd::vec<T> sums(0);
    index_t i = 0;
    if (count >= 4 * lanes) {
      simd::vec<T, 4 * lanes> group(0);
      for (; i + 4 * lanes <= count; i += 4 * lanes)
        group = simd::fma(simd::load<4 * lanes>(a + i), simd::load<4 * lanes>(b + i), group);
      sums = (simd::part<lanes, 0>(group) + simd::part<lanes, 1>(group)) +
             (simd::part<lanes, 2>(group) + simd::part<lanes, 3>(group));
    }
    for (; i < count; i += lanes) {
      const int some = static_cast<int>(lesser(count - i, lanes));
      sums = simd::fma(simd::load_partial(a + i, some), simd::load_partial(b + i, some), sums);
    }
    return simd::fold_lanes(sums, [](const auto& x, const auto& y) { return x + y; });
  }
  list<T, 4> sums{};
  index_t i = 0;
  for (; i + 4 <= count; i += 4) {
    WEFT_UNROLL
    for (int j = 0; j < 4; ++j) sums[j] += a[(i + j) * a_step] * b[(i + j) * b_step];
  }
  for (; i < count; ++i) sums[0] += a[i * a_step] * b[i * b_step];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// A `small_function`, for one pair of floating matrices.
template <class T>
WEFT_FLATTEN WEFT_ENGINE bool small_product(table<const small_operand> operands,
                                            const layout& result, std::byte* out) {
  constexpr int lanes = simd::width<T>;
  const small_operand& left = operands[0];
  const small_operand& right = operands[1];
  const index_t m = result.shape[result.rank - 2];
  const index_t n = result.shape[result.rank - 1];
  const index_t k = left.shape[left.rank - 1];
  const index_t a_down = left.strides[left.rank - 2];
  const index_t a_across = left.strides[left.rank - 1];
  const index_t b_down = right.strides[right.rank - 2];
  const index_t b_across = right.strides[right.rank - 1];
  const bool has_rows = n > 1 && b_across == 1;
  const index_t steps = has_rows
                            ? m * ceil_div(n, lanes) * (k + 4)
                            : m * n * (8 + (a_across == 1 && b_down == 1 ? ceil_div(k, lanes) : k));
  if (result.count() != m * n || k > (has_rows ? longest_plain_dot : longest_small_dot) ||
      static_cast<double>(steps) > tuning.set_up_cycles / 3)
    return false;

  const T* a = reinterpret_cast<const T*>(left.first);
  const T* const b = reinterpret_cast<const T*>(right.first);
  T* c = reinterpret_cast<T*>(out);
  for (index_t i = 0; i < m; ++i, a += a_down, c += n) {
    for (index_t j = 0; j < n && !has_rows; ++j)
      c[j] = small_dot(a, a_across, b + j * b_across, b_down, k);
    for (index_t j = 0; j < n && has_rows; j += lanes) {
      const int some = static_cast<int>(lesser(n - j, lanes));
      simd::vec<T> sums(0);
      for (index_t d = 0; d < k; ++d)
        sums = simd::fma(simd::load_partial(b + d * b_down + j, some), a[d * a_across], sums);
      simd::store_partial(c + j, sums, some);
    }
  }
  return true;
}
WEFT_PREBUILT(small_product<float>);
WEFT_PREBUILT(small_product<double>);

}  // namespace WEFT_ISA
}  // namespace weft::detail
