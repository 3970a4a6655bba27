// A register full of 8- or 16-bit integers, with the few operations that need no wider lanes.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <weft/simd/arrange.hpp>
#include <weft/simd/memory.hpp>

namespace weft::simd {
inline namespace WEFT_ISA {

/// It is built on the compiler's own vectors.
inline constexpr bool has_packed = detail::native::can_arrange;

#if defined(__GNUC__)

template <class T>
struct packed {
  using value_type = T;
  /// It has no comparisons.
  using mask_type = void;
  static constexpr int lanes = detail::native::lanes_of<T>;
  /// Unsigned lanes wrap.
  using bits = detail::native::bundle<std::make_unsigned_t<T>, lanes>;
  using values = detail::native::bundle<T, lanes>;

  bits raw;

  WEFT_INLINE packed(T value) : raw(bits{} + static_cast<std::make_unsigned_t<T>>(value)) {}
  WEFT_INLINE explicit packed(bits all) : raw(all) {}

  WEFT_INLINE static packed load(const T* p) {
    bits all;
    std::memcpy(&all, p, sizeof all);
    return packed(all);
  }

  WEFT_INLINE void store(T* p) const { std::memcpy(p, &raw, sizeof raw); }

  /// Fewer than `lanes` elements.
  WEFT_INLINE static packed load(const T* p, int count) {
#if defined(WEFT_ISA_AVX512)
    return packed(__builtin_bit_cast(bits, _mm512_maskz_loadu_epi8(first_bytes(count), p)));
#else
    return packed(__builtin_bit_cast(bits, detail::native::load_few<lanes>(p, count).data));
#endif
  }

  WEFT_INLINE void store(T* p, int count) const {
#if defined(WEFT_ISA_AVX512)
    _mm512_mask_storeu_epi8(p, first_bytes(count), __builtin_bit_cast(__m512i, raw));
#else
    detail::native::copy_few<sizeof(bits) / 2, sizeof(T)>(
        p, &raw, static_cast<std::size_t>(count) * sizeof(T));
#endif
  }

  WEFT_INLINE friend packed operator+(packed a, packed b) { return packed(a.raw + b.raw); }
  WEFT_INLINE friend packed operator-(packed a, packed b) { return packed(a.raw - b.raw); }
  WEFT_INLINE friend packed operator*(packed a, packed b) { return packed(a.raw * b.raw); }
  WEFT_INLINE friend packed operator&(packed a, packed b) { return packed(a.raw & b.raw); }
  WEFT_INLINE friend packed operator|(packed a, packed b) { return packed(a.raw | b.raw); }
  WEFT_INLINE friend packed operator^(packed a, packed b) { return packed(a.raw ^ b.raw); }
  WEFT_INLINE friend packed operator~(packed a) { return packed(~a.raw); }

  WEFT_INLINE static packed minimum(packed a, packed b) {
    const values x = a.numbers();
    const values y = b.numbers();
    return packed(__builtin_bit_cast(bits, y < x ? y : x));
  }

  WEFT_INLINE static packed maximum(packed a, packed b) {
    const values x = a.numbers();
    const values y = b.numbers();
    return packed(__builtin_bit_cast(bits, x < y ? y : x));
  }

  /// Rounds down. It multiplies by the divisor's reciprocal in lanes of twice the width, rounded up
  /// if that is near enough, and else rounded down and applied to one more than the dividend.
  WEFT_INLINE packed floor_divided(T positive) const {
    using Wide = std::conditional_t<sizeof(T) == 1, std::uint16_t, std::uint32_t>;
    using pairs = detail::native::bundle<Wide, lanes / 2>;
    constexpr int size = 8 * sizeof(T);
    const auto divisor = static_cast<std::uint32_t>(positive);
    const int shift = 31 - std::countl_zero(divisor | 1);
    const std::uint32_t one = 1U << (size + shift);
    const std::uint32_t below = (one - 1) / divisor;
    const bool rounds_up = (below + 1) * divisor - one <= 1U << shift;
    const auto factor = static_cast<Wide>(below + (rounds_up ? 1 : 0));
    const auto addend = static_cast<Wide>(rounds_up ? 0 : below);
    // A negative number is divided as its complement.
    const auto flip =
        std::is_signed_v<T> ? __builtin_bit_cast(bits, numbers() >> (size - 1)) : bits{};
    const auto both = __builtin_bit_cast(pairs, raw ^ flip);
    const pairs even = ((both & Wide{(1U << size) - 1}) * factor + addend) >> (size + shift);
    const pairs odd = ((both >> size) * factor + addend) >> (size + shift);
    return packed(__builtin_bit_cast(bits, even | odd << size) ^ flip);
  }

 private:
  WEFT_INLINE values numbers() const { return __builtin_bit_cast(values, raw); }

  WEFT_INLINE static std::uint64_t first_bytes(int count) {
    return (std::uint64_t{1} << count * static_cast<int>(sizeof(T))) - 1;
  }
};

#else

template <class T>
struct packed;

#endif

}  // namespace WEFT_ISA
}  // namespace weft::simd
