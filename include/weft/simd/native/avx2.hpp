// What xsimd lacks, or gets wrong in some release, on AVX2. native.hpp states the contracts.
#pragma once

#include <weft/simd/native/register.hpp>

#if defined(WEFT_ISA_AVX2)

namespace weft::detail::native {
inline namespace WEFT_ISA {

inline constexpr const char* isa_name = "avx2";
inline constexpr bool has_fma = true;
inline constexpr bool has_scale = false;
inline constexpr bool has_lookup = false;
inline constexpr bool has_wide_conversions = false;
template <class E>
inline constexpr bool has_masked_loads = sizeof(E) >= 4;

template <class T>
using mask_reg = reg<bits_t<T>>;

template <class T>
WEFT_INLINE mask_reg<T> equal(reg<T> a, reg<T> b) {
  return __builtin_bit_cast(__m256i, (a == b).data);
}

template <class T>
WEFT_INLINE mask_reg<T> unequal(reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) {
    return _mm256_castps_si256(_mm256_cmp_ps(a.data, b.data, _CMP_NEQ_UQ));
  } else if constexpr (std::is_same_v<T, double>) {
    return _mm256_castpd_si256(_mm256_cmp_pd(a.data, b.data, _CMP_NEQ_UQ));
  } else {
    return ~native::equal(a, b);
  }
}

template <class T>
WEFT_INLINE mask_reg<T> less(reg<T> a, reg<T> b) {
  if constexpr (is_real<T>) {
    return __builtin_bit_cast(__m256i, (a < b).data);
  } else if constexpr (std::is_unsigned_v<T>) {
    const reg<T> top(T{1} << (8 * sizeof(T) - 1));
    return native::less(as<signed_t<T>>(a ^ top), as<signed_t<T>>(b ^ top));
  } else {
    return sizeof(T) == 4 ? _mm256_cmpgt_epi32(b.data, a.data) : _mm256_cmpgt_epi64(b.data, a.data);
  }
}

template <class T>
WEFT_INLINE mask_reg<T> less_equal(reg<T> a, reg<T> b) {
  if constexpr (is_real<T>) {
    return __builtin_bit_cast(__m256i, (a <= b).data);
  } else {
    return ~native::less(b, a);
  }
}

template <class T>
WEFT_INLINE reg<T> blend(mask_reg<T> m, reg<T> a, reg<T> b) {
  // Seeing through the mask, g++ 12 compares it with zero again.
  const __m256 chosen = opaque(as<float>(m)).data;
  return as<T>(reg<float>(_mm256_blendv_ps(as<float>(b).data, as<float>(a).data, chosen)));
}

template <class T>
WEFT_INLINE bool any_lane(reg<T> m) {
  return _mm256_movemask_ps(as<float>(m).data) != 0;
}

template <class T>
WEFT_INLINE reg<T> multiply_integers(reg<T> a, reg<T> b) {
  if constexpr (sizeof(T) == 4) {
    return _mm256_mullo_epi32(a.data, b.data);
  } else {
    const __m256i cross = _mm256_add_epi64(_mm256_mul_epu32(_mm256_srli_epi64(a.data, 32), b.data),
                                           _mm256_mul_epu32(a.data, _mm256_srli_epi64(b.data, 32)));
    return _mm256_add_epi64(_mm256_mul_epu32(a.data, b.data), _mm256_slli_epi64(cross, 32));
  }
}

template <class T>
WEFT_INLINE reg<T> shift_left(reg<T> a, int n) {
  return a << n;
}

template <class T>
WEFT_INLINE reg<T> shift_right(reg<T> a, int n) {
  if constexpr (std::is_same_v<T, i64>) {
    const reg<u64> negative = native::less(a, reg<i64>(0));
    return as<i64>(((as<u64>(a) ^ negative) >> n) ^ negative);
  } else {
    return a >> n;
  }
}

template <class T>
WEFT_INLINE reg<T> lesser(reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) return _mm256_min_ps(a.data, b.data);
  if constexpr (std::is_same_v<T, double>) return _mm256_min_pd(a.data, b.data);
  if constexpr (std::is_same_v<T, i32>) return _mm256_min_epi32(a.data, b.data);
  if constexpr (std::is_same_v<T, u32>) return _mm256_min_epu32(a.data, b.data);
  if constexpr (!is_real<T> && sizeof(T) == 8) return native::blend(native::less(a, b), a, b);
}

template <class T>
WEFT_INLINE reg<T> greater(reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) return _mm256_max_ps(a.data, b.data);
  if constexpr (std::is_same_v<T, double>) return _mm256_max_pd(a.data, b.data);
  if constexpr (std::is_same_v<T, i32>) return _mm256_max_epi32(a.data, b.data);
  if constexpr (std::is_same_v<T, u32>) return _mm256_max_epu32(a.data, b.data);
  if constexpr (!is_real<T> && sizeof(T) == 8) return native::blend(native::less(b, a), a, b);
}

template <class T>
WEFT_INLINE reg<T> square_root(reg<T> a) {
  return xsimd::sqrt(a);
}

template <class T>
WEFT_INLINE reg<T> multiply_add(reg<T> a, reg<T> b, reg<T> c) {
  if constexpr (sizeof(T) == 4) return _mm256_fmadd_ps(a.data, b.data, c.data);
  if constexpr (sizeof(T) == 8) return _mm256_fmadd_pd(a.data, b.data, c.data);
}

template <class T>
WEFT_INLINE reg<T> multiply_deduct(reg<T> a, reg<T> b, reg<T> c) {
  if constexpr (sizeof(T) == 4) return _mm256_fnmadd_ps(a.data, b.data, c.data);
  if constexpr (sizeof(T) == 8) return _mm256_fnmadd_pd(a.data, b.data, c.data);
}

template <rounding Mode, class T>
WEFT_INLINE reg<T> round(reg<T> a) {
  constexpr int mode = static_cast<int>(Mode) | _MM_FROUND_NO_EXC;
  if constexpr (sizeof(T) == 4) return _mm256_round_ps(a.data, mode);
  if constexpr (sizeof(T) == 8) return _mm256_round_pd(a.data, mode);
}

template <class U>
WEFT_INLINE reg<float> to_real(reg<i32> a) {
  return _mm256_cvtepi32_ps(a.data);
}
WEFT_INLINE reg<i32> truncate(reg<float> a) { return _mm256_cvttps_epi32(a.data); }

template <class U, int Half, class T>
WEFT_INLINE reg<U> widen(reg<T> a) {
  const __m256i whole = as<u32>(a).data;
  const __m128i half =
      Half == 0 ? _mm256_castsi256_si128(whole) : _mm256_extracti128_si256(whole, 1);
  if constexpr (is_real<T>) {
    return _mm256_cvtps_pd(_mm_castsi128_ps(half));
  } else if constexpr (is_real<U>) {
    return _mm256_cvtepi32_pd(half);
  } else {
    return std::is_signed_v<T> ? _mm256_cvtepi32_epi64(half) : _mm256_cvtepu32_epi64(half);
  }
}

WEFT_INLINE reg<float> narrow(reg<double> low, reg<double> high) {
  return _mm256_set_m128(_mm256_cvtpd_ps(high.data), _mm256_cvtpd_ps(low.data));
}

WEFT_INLINE reg<u32> narrow(reg<u64> low, reg<u64> high) {
  const __m256 even = _mm256_shuffle_ps(as<float>(low).data, as<float>(high).data, 0x88);
  return _mm256_permute4x64_epi64(_mm256_castps_si256(even), 0xD8);
}

template <int Bytes>
WEFT_INLINE reg<u32> swap_neighbours(reg<u32> a) {
  if constexpr (Bytes == 16) return _mm256_permute2x128_si256(a.data, a.data, 1);
  if constexpr (Bytes == 8) return _mm256_shuffle_epi32(a.data, 0x4E);
  if constexpr (Bytes == 4) return _mm256_shuffle_epi32(a.data, 0xB1);
}

template <int Bytes, int Half>
WEFT_INLINE reg<u32> unzip(reg<u32> a, reg<u32> b) {
  return _mm256_permute2x128_si256(a.data, b.data, Half ? 0x31 : 0x20);
}

template <int Mask>
WEFT_INLINE reg<u32> exchange_any(reg<u32> a) {
  const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  return _mm256_permutevar8x32_epi32(a.data, _mm256_xor_si256(lanes, _mm256_set1_epi32(Mask)));
}

template <class E>
WEFT_INLINE reg<i32> load_widened(const E* p) {
  if constexpr (sizeof(E) == 1) {
    const __m128i raw = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(p));
    return std::is_signed_v<E> ? _mm256_cvtepi8_epi32(raw) : _mm256_cvtepu8_epi32(raw);
  } else {
    const __m128i raw = _mm_loadu_si128(reinterpret_cast<const __m128i*>(p));
    return std::is_signed_v<E> ? _mm256_cvtepi16_epi32(raw) : _mm256_cvtepu16_epi32(raw);
  }
}

template <class E>
WEFT_INLINE void store_narrowed(E* p, reg<i32> a) {
  const __m256i picks = _mm256_set1_epi64x(sizeof(E) == 1 ? 0x0C080400 : 0x0D0C090805040100);
  const __m256i packed = _mm256_shuffle_epi8(a.data, picks);
  const __m128i low = _mm256_castsi256_si128(packed);
  const __m128i high = _mm256_extracti128_si256(packed, 1);
  if constexpr (sizeof(E) == 1) {
    _mm_storel_epi64(reinterpret_cast<__m128i*>(p), _mm_unpacklo_epi32(low, high));
  } else {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(p), _mm_unpacklo_epi64(low, high));
  }
}

#if defined(__F16C__) || defined(_MSC_VER)
inline constexpr bool has_f16 = true;

WEFT_INLINE reg<float> load_f16(const void* p) {
  return _mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i*>(p)));
}

WEFT_INLINE void store_f16(void* p, reg<float> a) {
  _mm_storeu_si128(static_cast<__m128i*>(p), _mm256_cvtps_ph(a.data, _MM_FROUND_TO_NEAREST_INT));
}
#else
inline constexpr bool has_f16 = false;
#endif

WEFT_INLINE reg<u32> load_bytes(const void* p) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(p));
}
WEFT_INLINE void store_bytes(void* p, reg<u32> a) {
  _mm256_storeu_si256(static_cast<__m256i*>(p), a.data);
}
WEFT_INLINE void stream_bytes(void* p, reg<u32> a) {
  _mm256_stream_si256(static_cast<__m256i*>(p), a.data);
}

template <class T>
WEFT_INLINE mask_reg<T> first_lanes(int count) {
  const __m256i lane = sizeof(T) == 4 ? _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)
                                      : _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3);
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), lane);
}

template <class E>
WEFT_INLINE __m256i load_masked(const E* p, int count) {
  return _mm256_maskload_epi32(reinterpret_cast<const int*>(p), first_lanes<E>(count).data);
}

/// Keeps the other lanes of `rest`.
template <class E>
WEFT_INLINE reg<u32> load_masked_over(reg<u32> rest, const E* p, int count) {
  const __m256i real = first_lanes<E>(count).data;
  return _mm256_or_si256(_mm256_maskload_epi32(reinterpret_cast<const int*>(p), real),
                         _mm256_andnot_si256(real, rest.data));
}

WEFT_INLINE reg<u32> load_quads(const char* p, std::ptrdiff_t step) {
  return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(p + step),
                             reinterpret_cast<const __m128i*>(p));
}

WEFT_INLINE void store_quads(char* p, std::ptrdiff_t step, reg<u32> a) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p), _mm256_castsi256_si128(a.data));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p + step), _mm256_extracti128_si256(a.data, 1));
}

template <int Bytes, int Half>
WEFT_INLINE reg<u32> zip(reg<u32> a, reg<u32> b) {
  if constexpr (Bytes == 1)
    return Half ? _mm256_unpackhi_epi8(a.data, b.data) : _mm256_unpacklo_epi8(a.data, b.data);
  if constexpr (Bytes == 2)
    return Half ? _mm256_unpackhi_epi16(a.data, b.data) : _mm256_unpacklo_epi16(a.data, b.data);
  if constexpr (Bytes == 4)
    return Half ? _mm256_unpackhi_epi32(a.data, b.data) : _mm256_unpacklo_epi32(a.data, b.data);
  if constexpr (Bytes == 8)
    return Half ? _mm256_unpackhi_epi64(a.data, b.data) : _mm256_unpacklo_epi64(a.data, b.data);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::native

#endif
