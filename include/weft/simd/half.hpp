// The 16-bit floating formats in 32-bit lanes, from primitives alone.
#pragma once

#include <cstdint>

#include <weft/base/half.hpp>
#include <weft/simd/primitives.hpp>

namespace weft::detail::math {
inline namespace WEFT_ISA {

/// The `float`s that the low 16 bits of unsigned lanes encode as `Half`.
template <class Half, class U>
WEFT_INLINE simd::rebind_t<U, float> decode(const U& bits) {
  using V = simd::rebind_t<U, float>;
  if constexpr (std::is_same_v<Half, bf16>) {
    return V::from_bits(bits << 16);
  } else {
    constexpr std::uint32_t rebias = (127U - 15U) << 23;
    const auto size = simd::bit_cast<std::int32_t>(bits & 0x7FFFU);
    const U normal = (U::from_bits(size) << 13) + rebias;
    const U subnormal = simd::to_bits(simd::convert<float>(size) * 0x1p-24F);
    const U result =
        simd::select(size < 0x400, subnormal, simd::select(size < 0x7C00, normal, normal + rebias));
    return V::from_bits(result | ((bits & 0x8000U) << 16));
  }
}

/// The bits of the `Half` nearest to each lane, ties to even. A NaN stays one.
template <class Half, class V>
WEFT_INLINE simd::rebind_t<V, std::uint32_t> encode(const V& x) {
  using U = simd::rebind_t<V, std::uint32_t>;
  const U bits = simd::to_bits(x);
  if constexpr (std::is_same_v<Half, bf16>) {
    return simd::select(x != x, bits | 0x400000U, bits + 0x7FFFU + ((bits >> 16) & 1U)) >> 16;
  } else {
    const V size = simd::at_most(simd::abs(x), 65536.0F);
    const U odd = (bits >> 13) & 1U;
    const U normal = (simd::to_bits(size) + (0xFFFU - ((127U - 15U) << 23)) + odd) >> 13;
    // The last place of 0.5 is the spacing of the subnormals.
    const U subnormal = simd::to_bits(size + 0.5F) & 0x7FFU;
    const U number = simd::select(size < 0x1p-14F, subnormal, normal);
    return simd::select(x != x, ((bits >> 13) & 0x3FFU) | 0x7E00U, number) |
           ((bits >> 16) & 0x8000U);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::math
