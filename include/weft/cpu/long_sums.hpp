// Keeps long sums accurate. A running sum loses more of each term the larger it grows, so kernels
// move theirs into totals of type `double` now and then, and go on from zero.
#pragma once

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>
#include <weft/ops/folds.hpp>
#include <weft/simd/vec.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class T>
struct sum_block {
  T* sums;
  index_t rows, cols, stride;
};

/// Adds the sums to `totals`, which has `rows * cols` elements, and clears them. The last call
/// leaves the totals in the sums instead.
template <class T>
WEFT_NOINLINE void bank_sums(const sum_block<T>& block, double* totals, bool is_first,
                             bool is_last) {
  constexpr int lanes = simd::width<T>;
  for (index_t row = 0; row < block.rows; ++row) {
    for (index_t col = 0; col < block.cols; col += lanes) {
      const int some = static_cast<int>(lesser(block.cols - col, lanes));
      T* const sums = block.sums + row * block.stride + col;
      double* const kept = totals + row * block.cols + col;
      auto total = simd::convert<double>(simd::load_partial(sums, some));
      if (!is_first) total = total + simd::load_partial<lanes>(kept, some);
      simd::store_partial(kept, total, some);
      simd::store_partial(sums, is_last ? simd::convert<T>(total) : simd::vec<T>(T{0}), some);
    }
  }
}

/// Banks one block as often as it needs. Up to `most_additions`, it never touches `totals`.
template <class T>
class long_sums {
 public:
  long_sums(const sum_block<T>& block, double* totals) : block_(block), totals_(totals) {}

  /// Announces an addition to the block.
  void before_adding() {
    if (additions_ > 0 && additions_ % built_tuning.most_additions == 0) [[unlikely]] {
      bank_sums(block_, totals_, additions_ == built_tuning.most_additions, false);
    }
    ++additions_;
  }

  /// Multiplies what is banked of one sum.
  void scale(index_t row, index_t col, T factor) { totals_[row * block_.cols + col] *= factor; }
  bool has_banked() const { return additions_ > built_tuning.most_additions; }

  void finish() {
    if (has_banked()) bank_sums(block_, totals_, false, true);
  }

 private:
  sum_block<T> block_;
  double* totals_;
  index_t additions_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
