// Rounds weights to codes, and activations to 16-bit integers, a group at a time.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include <weft/nn/cpu/quantized_layout.hpp>
#include <weft/simd/simd.hpp>

namespace weft::detail {

struct rounded_group {
  std::int16_t steps[quantized_group];
  float scale;
  /// Of the rounded values, for weights that have offsets.
  float sum;
  /// Of the steps of each half, for codes whose zero is not 0.
  std::int32_t half_sums[2];
};

inline namespace WEFT_ISA {

using group_values = simd::vec<float, quantized_group>;

/// NaN if the group holds one.
WEFT_INLINE float largest_of(const group_values& x) {
  return simd::fold_lanes(x, [](auto a, auto b) { return simd::maximum(a, b); });
}

WEFT_INLINE void round_activations(const float* from, rounded_group& to) {
  constexpr float most = 32767;
  constexpr int half = quantized_group / 2;
  const float largest = largest_of(simd::abs(simd::load<quantized_group>(from)));
  if (!std::isfinite(largest)) [[unlikely]] {
    to = {{}, std::numeric_limits<float>::quiet_NaN(), 0, {}};
    return;
  }
  // Adding this leaves the nearest integer in the low bits.
  constexpr float shifter = 0x1.8p23F;
  WEFT_UNROLL
  for (index_t part = 0; part < 2; ++part) {
    // In this order nothing overflows.
    const auto exact = simd::load<half>(from + part * half) / (largest == 0 ? 1 : largest) * most;
    const auto steps = simd::to_bits(exact + shifter) - std::bit_cast<std::uint32_t>(shifter);
    simd::store(to.steps + part * half, simd::convert<std::int32_t>(steps));
    to.half_sums[part] =
        static_cast<std::int32_t>(simd::fold_lanes(steps, [](auto a, auto b) { return a + b; }));
  }
  to.scale = largest / most;
  to.sum = static_cast<float>(to.half_sums[0] + to.half_sums[1]) * to.scale;
}

/// The scale's size is rounded up first, so that it adds no error.
WEFT_INLINE void round_weights(const float* from, quantized_format format, coded_run& to) {
  const group_values x = simd::load<quantized_group>(from);
  const auto zero = static_cast<float>(format.zero());
  const float above = largest_of(x);
  const float below = largest_of(-x);
  const float largest = above < below ? below : above;
  float exact = largest / (zero - 1);
  // There is one more code below zero than above, which is worth having when they are so few. The
  // sign of the scale gives it to the largest weight.
  const bool uses_all = format.bits < 8;
  if (uses_all) {
    const float opposite = (above < below ? above : below) / (zero - 0.5F);
    exact = opposite > largest / zero ? opposite : largest / zero;
  }
  bf16 scale = std::isfinite(largest) ? exact : std::numeric_limits<float>::quiet_NaN();
  if (scale < exact) ++scale.bits;
  const float step = scale.bits == 0 ? 1 : uses_all && above > below ? -scale : +scale;
  to.scale = step < 0 ? bf16(step).bits : scale.bits;
  const group_values steps = simd::at_most(simd::at_least(simd::round(x / step), -zero), zero - 1);
  simd::store(to.codes, simd::convert<std::int32_t>(steps + zero));
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
