// What xsimd lacks, or gets wrong in some release, on SSE2. native.hpp states the contracts.
#pragma once

#include <cstring>

#include <weft/simd/native/register.hpp>

#if defined(WEFT_ISA_SSE2)

namespace weft::detail::native {
inline namespace WEFT_ISA {

inline constexpr const char* isa_name = "sse2";
inline constexpr bool has_fma = false;
inline constexpr bool has_scale = false;
inline constexpr bool has_lookup = false;
inline constexpr bool has_f16 = false;
inline constexpr bool has_wide_conversions = false;
template <class E>
inline constexpr bool has_masked_loads = false;

template <class T>
using mask_reg = reg<bits_t<T>>;

template <class T>
WEFT_INLINE mask_reg<T> equal(reg<T> a, reg<T> b) {
  return __builtin_bit_cast(__m128i, (a == b).data);
}

template <class T>
WEFT_INLINE mask_reg<T> unequal(reg<T> a, reg<T> b) {
  if constexpr (is_real<T>) {
    return __builtin_bit_cast(__m128i, (a != b).data);
  } else {
    return ~native::equal(a, b);
  }
}

/// All ones in the 64-bit lanes whose top bit is set.
WEFT_INLINE reg<u64> spread_top_bit(__m128i a) {
  return _mm_shuffle_epi32(_mm_srai_epi32(a, 31), 0xF5);
}

template <class T>
WEFT_INLINE mask_reg<T> less(reg<T> a, reg<T> b) {
  if constexpr (is_real<T> || std::is_same_v<T, i32>) {
    return __builtin_bit_cast(__m128i, (a < b).data);
  } else if constexpr (std::is_unsigned_v<T>) {
    const reg<T> top(T{1} << (8 * sizeof(T) - 1));
    return native::less(as<signed_t<T>>(a ^ top), as<signed_t<T>>(b ^ top));
  } else {
    // The sign of the difference, corrected where it overflowed.
    const reg<T> difference = a - b;
    return spread_top_bit((difference ^ ((a ^ b) & (difference ^ a))).data);
  }
}

template <class T>
WEFT_INLINE mask_reg<T> less_equal(reg<T> a, reg<T> b) {
  if constexpr (is_real<T>) {
    return __builtin_bit_cast(__m128i, (a <= b).data);
  } else {
    return ~native::less(b, a);
  }
}

template <class T>
WEFT_INLINE reg<T> blend(mask_reg<T> m, reg<T> a, reg<T> b) {
  return as<T>(reg<u32>(_mm_or_si128(_mm_and_si128(m.data, as<u32>(a).data),
                                     _mm_andnot_si128(m.data, as<u32>(b).data))));
}

template <class T>
WEFT_INLINE bool any_lane(reg<T> m) {
  return _mm_movemask_epi8(m.data) != 0;
}

template <class T>
WEFT_INLINE mask_reg<T> first_lanes(int count) {
  const __m128i lane = sizeof(T) == 4 ? _mm_setr_epi32(0, 1, 2, 3) : _mm_setr_epi32(0, 0, 1, 1);
  return _mm_cmpgt_epi32(_mm_set1_epi32(count), lane);
}

template <class T>
WEFT_INLINE reg<T> multiply_integers(reg<T> a, reg<T> b) {
  const __m128i even = _mm_mul_epu32(a.data, b.data);
  const __m128i a_odd = _mm_srli_epi64(a.data, 32);
  const __m128i b_odd = _mm_srli_epi64(b.data, 32);
  if constexpr (sizeof(T) == 4) {
    return _mm_unpacklo_epi32(_mm_shuffle_epi32(even, 0x08),
                              _mm_shuffle_epi32(_mm_mul_epu32(a_odd, b_odd), 0x08));
  } else {
    const __m128i cross = _mm_add_epi64(_mm_mul_epu32(a_odd, b.data), _mm_mul_epu32(a.data, b_odd));
    return _mm_add_epi64(even, _mm_slli_epi64(cross, 32));
  }
}

template <class T>
WEFT_INLINE reg<T> shift_left(reg<T> a, int n) {
  return a << n;
}

template <class T>
WEFT_INLINE reg<T> shift_right(reg<T> a, int n) {
  if constexpr (std::is_same_v<T, i64>) {
    const reg<u64> negative = spread_top_bit(a.data);
    return as<i64>(((as<u64>(a) ^ negative) >> n) ^ negative);
  } else {
    return a >> n;
  }
}

template <class T>
WEFT_INLINE reg<T> lesser(reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) return _mm_min_ps(a.data, b.data);
  if constexpr (std::is_same_v<T, double>) return _mm_min_pd(a.data, b.data);
  if constexpr (!is_real<T>) return native::blend(native::less(a, b), a, b);
}

template <class T>
WEFT_INLINE reg<T> greater(reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) return _mm_max_ps(a.data, b.data);
  if constexpr (std::is_same_v<T, double>) return _mm_max_pd(a.data, b.data);
  if constexpr (!is_real<T>) return native::blend(native::less(b, a), a, b);
}

template <class T>
WEFT_INLINE reg<T> square_root(reg<T> a) {
  return xsimd::sqrt(a);
}

template <class T>
WEFT_INLINE reg<T> multiply_add(reg<T> a, reg<T> b, reg<T> c) {
  return native::opaque(a * b) + c;
}
template <class T>
WEFT_INLINE reg<T> multiply_deduct(reg<T> a, reg<T> b, reg<T> c) {
  return c - native::opaque(a * b);
}

template <rounding Mode, class T>
WEFT_INLINE reg<T> round(reg<T> a) {
  using bits = bits_t<T>;
  const reg<bits> sign = as<bits>(a) & reg<bits>(bits{1} << (8 * sizeof(T) - 1));
  const reg<T> size = as<T>(as<bits>(a) ^ sign);
  // Adding the power of two from which all values are whole rounds the fraction away.
  const reg<T> whole(static_cast<T>(sizeof(T) == 4 ? 0x1p23 : 0x1p52));
  const reg<bits> one = as<bits>(reg<T>(T{1}));
  reg<T> result = native::opaque(native::opaque(size + whole) - whole);
  if constexpr (Mode == rounding::toward_zero) {
    result = result - as<T>(native::less(size, result) & one);
  } else if constexpr (Mode != rounding::nearest) {
    result = as<T>(as<bits>(result) | sign);
    if constexpr (Mode == rounding::down) result = result - as<T>(native::less(a, result) & one);
    if constexpr (Mode == rounding::up) result = result + as<T>(native::less(result, a) & one);
  }
  return native::blend(native::less(size, whole), as<T>(as<bits>(result) | sign), a);
}

template <class U>
WEFT_INLINE reg<float> to_real(reg<i32> a) {
  return _mm_cvtepi32_ps(a.data);
}
WEFT_INLINE reg<i32> truncate(reg<float> a) { return _mm_cvttps_epi32(a.data); }

template <int Bytes, int Half>
WEFT_INLINE reg<u32> zip(reg<u32> a, reg<u32> b) {
  if constexpr (Bytes == 1)
    return Half ? _mm_unpackhi_epi8(a.data, b.data) : _mm_unpacklo_epi8(a.data, b.data);
  if constexpr (Bytes == 2)
    return Half ? _mm_unpackhi_epi16(a.data, b.data) : _mm_unpacklo_epi16(a.data, b.data);
  if constexpr (Bytes == 4)
    return Half ? _mm_unpackhi_epi32(a.data, b.data) : _mm_unpacklo_epi32(a.data, b.data);
  if constexpr (Bytes == 8)
    return Half ? _mm_unpackhi_epi64(a.data, b.data) : _mm_unpacklo_epi64(a.data, b.data);
}

template <class U, int Half, class T>
WEFT_INLINE reg<U> widen(reg<T> a) {
  const reg<u32> whole = as<u32>(a);
  if constexpr (is_real<U>) {
    const __m128i half = Half == 0 ? whole.data : _mm_unpackhi_epi64(whole.data, whole.data);
    return is_real<T> ? _mm_cvtps_pd(_mm_castsi128_ps(half)) : _mm_cvtepi32_pd(half);
  } else {
    return zip<4, Half>(whole,
                        std::is_signed_v<T> ? _mm_srai_epi32(whole.data, 31) : _mm_setzero_si128())
        .data;
  }
}

WEFT_INLINE reg<float> narrow(reg<double> low, reg<double> high) {
  return _mm_movelh_ps(_mm_cvtpd_ps(low.data), _mm_cvtpd_ps(high.data));
}

WEFT_INLINE reg<u32> narrow(reg<u64> low, reg<u64> high) {
  return _mm_castps_si128(_mm_shuffle_ps(as<float>(low).data, as<float>(high).data, 0x88));
}

template <int Bytes>
WEFT_INLINE reg<u32> swap_neighbours(reg<u32> a) {
  return _mm_shuffle_epi32(a.data, Bytes == 8 ? 0x4E : 0xB1);
}

template <class E>
WEFT_INLINE reg<i32> load_widened(const E* p) {
  __m128i raw;
  if constexpr (sizeof(E) == 1) {
    int four = 0;
    std::memcpy(&four, p, 4);
    raw = _mm_unpacklo_epi8(_mm_cvtsi32_si128(four), _mm_cvtsi32_si128(four));
  } else {
    raw = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(p));
  }
  raw = _mm_unpacklo_epi16(raw, raw);
  constexpr int spare = sizeof(E) == 1 ? 24 : 16;
  return std::is_signed_v<E> ? _mm_srai_epi32(raw, spare) : _mm_srli_epi32(raw, spare);
}

template <class E>
WEFT_INLINE void store_narrowed(E* p, reg<i32> a) {
  // Packing saturates, so the values are first wrapped into range.
  constexpr int spare = sizeof(E) == 1 ? 24 : 16;
  const __m128i wrapped = _mm_srai_epi32(_mm_slli_epi32(a.data, spare), spare);
  const __m128i words = _mm_packs_epi32(wrapped, wrapped);
  if constexpr (sizeof(E) == 1) {
    const int four = _mm_cvtsi128_si32(_mm_packs_epi16(words, words));
    std::memcpy(p, &four, 4);
  } else {
    _mm_storel_epi64(reinterpret_cast<__m128i*>(p), words);
  }
}

WEFT_INLINE reg<u32> load_bytes(const void* p) {
  return _mm_loadu_si128(static_cast<const __m128i*>(p));
}
WEFT_INLINE void store_bytes(void* p, reg<u32> a) {
  _mm_storeu_si128(static_cast<__m128i*>(p), a.data);
}
WEFT_INLINE void stream_bytes(void* p, reg<u32> a) {
  _mm_stream_si128(static_cast<__m128i*>(p), a.data);
}
WEFT_INLINE reg<u32> load_quads(const char* p, std::ptrdiff_t /*step*/) { return load_bytes(p); }
WEFT_INLINE void store_quads(char* p, std::ptrdiff_t /*step*/, reg<u32> a) { store_bytes(p, a); }

}  // namespace WEFT_ISA
}  // namespace weft::detail::native

#endif
