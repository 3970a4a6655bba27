// The layout of 8-bit weights, which no compiler flag or CPU changes.
//
// The outputs are cut into panels of 64, and the inputs into groups of 32; zeros fill the last of
// each. A *block* holds one group of one panel, and a panel's blocks follow one another.
#pragma once

#include <cstdint>

#include <weft/base/half.hpp>
#include <weft/cpu/product/packed_weights.hpp>

namespace weft::detail {

inline constexpr index_t quantized_group = 32;

struct quantized_block {
  bf16 scales[packed_panel_cols];
  /// Two neighbouring inputs lie side by side, as the dot-product instructions take them.
  std::int8_t pairs[quantized_group / 2][packed_panel_cols][2];

  float value(index_t input, index_t output) const {
    const std::int8_t steps = pairs[input / 2][output][input % 2];
    return static_cast<float>(steps) * scales[output];
  }
};

constexpr index_t quantized_groups(index_t inputs) { return ceil_div(inputs, quantized_group); }

constexpr index_t quantized_blocks(index_t outputs, index_t inputs) {
  return ceil_div(outputs, packed_panel_cols) * quantized_groups(inputs);
}

}  // namespace weft::detail
