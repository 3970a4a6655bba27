// The sizes of a pool's blocks.
#pragma once

#include <bit>
#include <cstddef>

#include <weft/base/index.hpp>

namespace weft::detail {

inline constexpr std::size_t block_alignment = cache_line;
inline constexpr std::size_t largest_block = std::size_t{1} << 48;

/// Block sizes are whole cache lines, eight sizes to each doubling: at most an eighth is wasted.
struct size_class {
  std::size_t index;
  std::size_t bytes;

  static constexpr size_class of(std::size_t request) {
    const std::size_t last_line = request == 0 ? 0 : (request - 1) / block_alignment;
    const auto shift = static_cast<std::size_t>(60 - std::countl_zero(last_line | 8U));
    const std::size_t step = last_line >> shift;
    return {8 * shift + step, ((step + 1) << shift) * block_alignment};
  }
};

inline constexpr std::size_t size_classes = size_class::of(largest_block).index + 1;

}  // namespace weft::detail
