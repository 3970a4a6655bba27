// Products of two `bf16` operands on dot-product instructions. Two neighbours along K are packed
// into the place of one `float`, and the engine runs a product that is half as deep.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/cpu/copy.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace gemm {

inline constexpr index_t pair_run = 16;

/// Makes `pair_run` pairs out of two runs of `bf16`s.
WEFT_INLINE void interleave(const std::byte* __restrict first, const std::byte* __restrict second,
                            std::byte* __restrict to) {
  for (index_t i = 0; i < pair_run; ++i) {
    std::memcpy(to + 4 * i, first + 2 * i, 2);
    std::memcpy(to + 4 * i + 2, second + 2 * i, 2);
  }
}

/// `outer` is a side along M or N, and `depth` one along K. Their `from` strides count `bf16`s, and
/// their `to` strides pairs. After an odd depth comes a zero.
WEFT_NOINLINE inline void pack_pairs(const void* from, void* to, side outer, side depth) {
  const auto* source = static_cast<const std::byte*>(from);
  auto* target = static_cast<std::byte*>(to);
  const index_t pairs = depth.count / 2;
  if (depth.from == 1 && outer.from % 2 == 0 && reinterpret_cast<std::uintptr_t>(from) % 4 == 0) {
    copy_box<4>(source, target, {{outer.count, outer.from / 2, outer.to}, {pairs, 1, depth.to}});
  } else if (outer.from == 1 && outer.to == 1 && outer.count % pair_run == 0) {
    for (index_t p = 0; p < pairs; ++p) {
      for (index_t i = 0; i < outer.count; i += pair_run) {
        const std::byte* const run = source + 2 * (2 * p * depth.from + i);
        interleave(run, run + 2 * depth.from, target + 4 * (p * depth.to + i));
      }
    }
  } else {
    box halves({outer.count, outer.from, 2 * outer.to}, {pairs, 2 * depth.from, 2 * depth.to});
    halves.add({2, depth.from, 1});
    copy_box<2>(source, target, halves);
  }
  for (index_t i = 0; depth.count % 2 == 1 && i < outer.count; ++i) {
    std::uint16_t last[2]{};
    std::memcpy(last, source + 2 * (i * outer.from + 2 * pairs * depth.from), 2);
    std::memcpy(target + 4 * (i * outer.to + pairs * depth.to), last, 4);
  }
}

}  // namespace gemm
}  // namespace WEFT_ISA
}  // namespace weft::detail
