// Reads the codes and the scales of quantized weights into vectors.
#pragma once

#include <cstdint>

#include <weft/cpu/product/kernel_table.hpp>
#include <weft/nn/cpu/quantized_layout.hpp>
#include <weft/simd/dispatch/pairs.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// For each output of a panel. `second` has the offsets, or the scales of a group's second half.
struct alignas(cache_line) group_scales {
  float first[packed_panel_cols];
  float second[packed_panel_cols];
};

/// For one group of one panel, whose codes have `Bits` bits.
template <class Target, int Bits>
class code_reader {
 public:
  using pairs = dispatch::pair_lanes<Target>;
  using floats = typename Target::template lanes<float>;

  WEFT_INLINE code_reader(quantized_format format, const std::byte* panel, index_t group)
      : format_(format),
        block_(panel +
               gemm::over_power_of_two(group, format.block_groups()) * format.block_bytes()),
        group_(group & (format.block_groups() - 1)),
        codes_(reinterpret_cast<const code_words*>(block_ + format.codes_at(group_))) {}

  /// The codes of inputs `2 * p` and `2 * p + 1`, for the outputs from `col` on.
  WEFT_INLINE void read_pair(typename pairs::vec& to, int p, index_t col) const {
    const int skipped = p * Bits % 16;
    pairs::load(to, codes_[p * Bits / 16][col]);
    if (skipped > 0) pairs::shift_right(to, skipped);
    if (skipped + Bits > 16) join_next(to, codes_[p * Bits / 16 + 1][col], skipped);
    if (skipped + Bits != 16) pairs::keep_low(to, Bits);
  }

  WEFT_INLINE void read_scales(group_scales& to) const {
    if (Bits < 8 && format_.factor_bits > 0) return read_factors(to);
    if (format_.real == dtype::bf16) return widen<bf16>(0, to.first);
    widen<f16>(0, to.first);
    if (Bits < 6 && format_.has_offsets) widen<f16>(format_.offsets_at, to.second);
  }

 private:
  WEFT_INLINE static void join_next(typename pairs::vec& to, const void* next, int skipped) {
    typename pairs::vec rest;
    pairs::load(rest, next);
    pairs::shift_in(to, rest, 16 - skipped);
  }

  template <class Real>
  WEFT_INLINE void widen(index_t offset, float* to) const {
    WEFT_UNROLL
    for (index_t col = 0; col < packed_panel_cols; col += floats::width) {
      typename floats::vec values;
      floats::load(values, reinterpret_cast<const Real*>(block_ + offset) + col);
      floats::store(to + col, values);
    }
  }

  WEFT_INLINE void read_factors(group_scales& to) const {
    const int at = static_cast<int>(group_) * format_.factor_bits;
    const auto* words =
        reinterpret_cast<const code_words*>(block_ + format_.factors_at()) + at / 16;
    // A dot product with (1, 0) or (0, 1) widens one integer of a pair.
    static constexpr std::int16_t picks[] = {1, 0, 1};
    const auto* scales = reinterpret_cast<const f16*>(block_);
    const f16* const multiplied[] = {scales,
                                     scales + (format_.has_offsets ? packed_panel_cols : 0)};
    for (index_t col = 0; col < packed_panel_cols; col += floats::width) {
      typename pairs::vec both;
      pairs::load(both, words[0][col]);
      pairs::shift_right(both, at % 16);
      if (at % 16 + format_.factor_bits > 16) join_next(both, words[1][col], at % 16);
      pairs::keep_low(both, format_.factor_bits);
      pairs::subtract(both, format_.zero_factor());
      WEFT_UNROLL
      for (int i = 0; i < 2; ++i) {
        typename pairs::vec pick, factors;
        typename floats::vec common, scaled;
        pairs::splat(pick, picks + i);
        pairs::fill(factors, 0);
        pairs::add_products(factors, both, pick);
        floats::load(common, multiplied[i] + col);
        pairs::scale(scaled, factors, common);
        floats::store((i == 0 ? to.first : to.second) + col, scaled);
      }
    }
  }

  quantized_format format_;
  const std::byte* block_;
  index_t group_;  // within the block
  const code_words* codes_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
