// What xsimd lacks, or gets wrong in some release, on AVX-512. native.hpp states the contracts.
#pragma once

#include <weft/simd/native/register.hpp>

#if defined(WEFT_ISA_AVX512)

// g++ 12 warns about the deliberately undefined operand inside its own intrinsics, and without
// optimisation about the masks that their macro forms pass.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#endif

namespace weft::detail::native {
inline namespace WEFT_ISA {

inline constexpr const char* isa_name = "avx512";
inline constexpr bool has_fma = true;
inline constexpr bool has_scale = true;
inline constexpr bool has_lookup = true;
inline constexpr bool has_f16 = true;
inline constexpr bool has_wide_conversions = true;
template <class E>
inline constexpr bool has_masked_loads = true;

template <class T>
using mask_reg = std::conditional_t<sizeof(T) == 4, __mmask16, __mmask8>;

template <int Real, int Integer, class T>
WEFT_INLINE mask_reg<T> compare(reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) return _mm512_cmp_ps_mask(a.data, b.data, Real);
  if constexpr (std::is_same_v<T, double>) return _mm512_cmp_pd_mask(a.data, b.data, Real);
  if constexpr (std::is_same_v<T, i32>) return _mm512_cmp_epi32_mask(a.data, b.data, Integer);
  if constexpr (std::is_same_v<T, u32>) return _mm512_cmp_epu32_mask(a.data, b.data, Integer);
  if constexpr (std::is_same_v<T, i64>) return _mm512_cmp_epi64_mask(a.data, b.data, Integer);
  if constexpr (std::is_same_v<T, u64>) return _mm512_cmp_epu64_mask(a.data, b.data, Integer);
}

template <class T>
WEFT_INLINE mask_reg<T> equal(reg<T> a, reg<T> b) {
  return compare<_CMP_EQ_OQ, _MM_CMPINT_EQ>(a, b);
}
template <class T>
WEFT_INLINE mask_reg<T> unequal(reg<T> a, reg<T> b) {
  return compare<_CMP_NEQ_UQ, _MM_CMPINT_NE>(a, b);
}
template <class T>
WEFT_INLINE mask_reg<T> less(reg<T> a, reg<T> b) {
  return compare<_CMP_LT_OQ, _MM_CMPINT_LT>(a, b);
}
template <class T>
WEFT_INLINE mask_reg<T> less_equal(reg<T> a, reg<T> b) {
  return compare<_CMP_LE_OQ, _MM_CMPINT_LE>(a, b);
}

template <class T>
WEFT_INLINE reg<T> blend(mask_reg<T> m, reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) {
    return _mm512_mask_blend_ps(m, b.data, a.data);
  } else if constexpr (std::is_same_v<T, double>) {
    return _mm512_mask_blend_pd(m, b.data, a.data);
  } else if constexpr (sizeof(T) == 4) {
    return _mm512_mask_blend_epi32(m, b.data, a.data);
  } else {
    return _mm512_mask_blend_epi64(m, b.data, a.data);
  }
}

WEFT_INLINE bool any_lane(unsigned m) { return m != 0; }

template <int Half>
WEFT_INLINE __mmask8 widen_mask(__mmask16 m) {
  return static_cast<__mmask8>(m >> (8 * Half));
}
WEFT_INLINE __mmask16 narrow_mask(__mmask8 low, __mmask8 high) {
  return _mm512_kunpackb(high, low);
}

template <class T>
WEFT_INLINE mask_reg<T> first_lanes(int count) {
  const int lanes = count < 0 ? 0 : count > lanes_of<T> ? lanes_of<T> : count;
  return static_cast<mask_reg<T>>((1U << lanes) - 1);
}

template <class T>
WEFT_INLINE reg<T> multiply_integers(reg<T> a, reg<T> b) {
  if constexpr (sizeof(T) == 4) return _mm512_mullo_epi32(a.data, b.data);
  if constexpr (sizeof(T) == 8) return _mm512_mullo_epi64(a.data, b.data);
}

template <class T>
WEFT_INLINE reg<T> shift_left(reg<T> a, int n) {
  if constexpr (sizeof(T) == 4) return _mm512_slli_epi32(a.data, static_cast<std::uint8_t>(n));
  if constexpr (sizeof(T) == 8) return _mm512_slli_epi64(a.data, static_cast<std::uint8_t>(n));
}

template <class T>
WEFT_INLINE reg<T> shift_right(reg<T> a, int n) {
  const auto count = static_cast<std::uint8_t>(n);
  if constexpr (std::is_same_v<T, i32>) return _mm512_srai_epi32(a.data, count);
  if constexpr (std::is_same_v<T, u32>) return _mm512_srli_epi32(a.data, count);
  if constexpr (std::is_same_v<T, i64>) return _mm512_srai_epi64(a.data, count);
  if constexpr (std::is_same_v<T, u64>) return _mm512_srli_epi64(a.data, count);
}

template <class T>
WEFT_INLINE reg<T> lesser(reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) return _mm512_min_ps(a.data, b.data);
  if constexpr (std::is_same_v<T, double>) return _mm512_min_pd(a.data, b.data);
  if constexpr (std::is_same_v<T, i32>) return _mm512_min_epi32(a.data, b.data);
  if constexpr (std::is_same_v<T, u32>) return _mm512_min_epu32(a.data, b.data);
  if constexpr (std::is_same_v<T, i64>) return _mm512_min_epi64(a.data, b.data);
  if constexpr (std::is_same_v<T, u64>) return _mm512_min_epu64(a.data, b.data);
}

template <class T>
WEFT_INLINE reg<T> greater(reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) return _mm512_max_ps(a.data, b.data);
  if constexpr (std::is_same_v<T, double>) return _mm512_max_pd(a.data, b.data);
  if constexpr (std::is_same_v<T, i32>) return _mm512_max_epi32(a.data, b.data);
  if constexpr (std::is_same_v<T, u32>) return _mm512_max_epu32(a.data, b.data);
  if constexpr (std::is_same_v<T, i64>) return _mm512_max_epi64(a.data, b.data);
  if constexpr (std::is_same_v<T, u64>) return _mm512_max_epu64(a.data, b.data);
}

template <class T>
WEFT_INLINE reg<T> square_root(reg<T> a) {
  if constexpr (sizeof(T) == 4) return _mm512_sqrt_ps(a.data);
  if constexpr (sizeof(T) == 8) return _mm512_sqrt_pd(a.data);
}

template <class T>
WEFT_INLINE reg<T> multiply_add(reg<T> a, reg<T> b, reg<T> c) {
  if constexpr (sizeof(T) == 4) return _mm512_fmadd_ps(a.data, b.data, c.data);
  if constexpr (sizeof(T) == 8) return _mm512_fmadd_pd(a.data, b.data, c.data);
}

template <class T>
WEFT_INLINE reg<T> multiply_deduct(reg<T> a, reg<T> b, reg<T> c) {
  if constexpr (sizeof(T) == 4) return _mm512_fnmadd_ps(a.data, b.data, c.data);
  if constexpr (sizeof(T) == 8) return _mm512_fnmadd_pd(a.data, b.data, c.data);
}

template <rounding Mode, class T>
WEFT_INLINE reg<T> round(reg<T> a) {
  constexpr int mode = static_cast<int>(Mode) | _MM_FROUND_NO_EXC;
  if constexpr (sizeof(T) == 4) return _mm512_roundscale_ps(a.data, mode);
  if constexpr (sizeof(T) == 8) return _mm512_roundscale_pd(a.data, mode);
}

template <class T>
WEFT_INLINE reg<T> scale(reg<T> a, reg<T> n) {
  if constexpr (sizeof(T) == 4) return _mm512_scalef_ps(a.data, n.data);
  if constexpr (sizeof(T) == 8) return _mm512_scalef_pd(a.data, n.data);
}

WEFT_INLINE reg<float> lookup(const float* table, reg<u32> index) {
  return _mm512_permutex2var_ps(_mm512_loadu_ps(table), index.data, _mm512_loadu_ps(table + 16));
}

WEFT_INLINE reg<u32> pick(reg<u32> a, reg<u32> b, reg<u32> index) {
  return _mm512_permutex2var_epi32(a.data, index.data, b.data);
}

template <class U, class T>
WEFT_INLINE reg<U> to_real(reg<T> a) {
  if constexpr (std::is_same_v<T, i32>) return _mm512_cvtepi32_ps(a.data);
  if constexpr (std::is_same_v<T, u32>) return _mm512_cvtepu32_ps(a.data);
  if constexpr (std::is_same_v<T, i64>) return _mm512_cvtepi64_pd(a.data);
  if constexpr (std::is_same_v<T, u64>) return _mm512_cvtepu64_pd(a.data);
}

WEFT_INLINE reg<i32> truncate(reg<float> a) { return _mm512_cvttps_epi32(a.data); }
WEFT_INLINE reg<i64> truncate(reg<double> a) { return _mm512_cvttpd_epi64(a.data); }

template <class U, int Half, class T>
WEFT_INLINE reg<U> widen(reg<T> a) {
  const __m512i whole = as<u32>(a).data;
  const __m256i half =
      Half == 0 ? _mm512_castsi512_si256(whole) : _mm512_extracti64x4_epi64(whole, 1);
  if constexpr (is_real<T>) {
    return _mm512_cvtps_pd(_mm256_castsi256_ps(half));
  } else if constexpr (is_real<U>) {
    return _mm512_cvtepi32_pd(half);
  } else {
    return std::is_signed_v<T> ? _mm512_cvtepi32_epi64(half) : _mm512_cvtepu32_epi64(half);
  }
}

WEFT_INLINE reg<float> narrow(reg<double> low, reg<double> high) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low.data)),
                            _mm512_cvtpd_ps(high.data), 1);
}

WEFT_INLINE reg<u32> narrow(reg<u64> low, reg<u64> high) {
  const __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  return _mm512_permutex2var_epi32(low.data, even, high.data);
}

template <int Bytes>
WEFT_INLINE reg<u32> swap_neighbours(reg<u32> a) {
  if constexpr (Bytes == 32) return _mm512_shuffle_i32x4(a.data, a.data, 0x4E);
  if constexpr (Bytes == 16) return _mm512_shuffle_i32x4(a.data, a.data, 0xB1);
  if constexpr (Bytes == 8) return _mm512_shuffle_epi32(a.data, _MM_PERM_BADC);
  if constexpr (Bytes == 4) return _mm512_shuffle_epi32(a.data, _MM_PERM_CDAB);
}

template <int Bytes, int Half>
WEFT_INLINE reg<u32> unzip(reg<u32> a, reg<u32> b) {
  if constexpr (Bytes == 32) return _mm512_shuffle_i32x4(a.data, b.data, Half ? 0xEE : 0x44);
  if constexpr (Bytes == 16) return _mm512_shuffle_i32x4(a.data, b.data, Half ? 0xDD : 0x88);
}

template <int Mask>
WEFT_INLINE reg<u32> exchange_any(reg<u32> a) {
  const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  return _mm512_permutexvar_epi32(_mm512_xor_si512(lanes, _mm512_set1_epi32(Mask)), a.data);
}

template <class E>
WEFT_INLINE reg<i32> load_widened(const E* p) {
  if constexpr (sizeof(E) == 1) {
    const __m128i raw = _mm_loadu_si128(reinterpret_cast<const __m128i*>(p));
    return std::is_signed_v<E> ? _mm512_cvtepi8_epi32(raw) : _mm512_cvtepu8_epi32(raw);
  } else {
    const __m256i raw = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(p));
    return std::is_signed_v<E> ? _mm512_cvtepi16_epi32(raw) : _mm512_cvtepu16_epi32(raw);
  }
}

template <class E>
WEFT_INLINE void store_narrowed(E* p, reg<i32> a) {
  if constexpr (sizeof(E) == 1) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(p), _mm512_cvtepi32_epi8(a.data));
  } else {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(p), _mm512_cvtepi32_epi16(a.data));
  }
}

WEFT_INLINE reg<float> load_f16(const void* p) {
  return _mm512_cvtph_ps(_mm256_loadu_si256(static_cast<const __m256i*>(p)));
}

WEFT_INLINE void store_f16(void* p, reg<float> a) {
  _mm256_storeu_si256(static_cast<__m256i*>(p), _mm512_cvtps_ph(a.data, _MM_FROUND_TO_NEAREST_INT));
}

template <class E>
WEFT_INLINE auto load_masked(const E* p, int count) {
  if constexpr (sizeof(E) == 1) return _mm_maskz_loadu_epi8(first_lanes<u32>(count), p);
  if constexpr (sizeof(E) == 2) return _mm256_maskz_loadu_epi16(first_lanes<u32>(count), p);
  if constexpr (sizeof(E) == 4) return _mm512_maskz_loadu_epi32(first_lanes<u32>(count), p);
  if constexpr (sizeof(E) == 8) return _mm512_maskz_loadu_epi64(first_lanes<u64>(count), p);
}

/// Keeps the other lanes of `rest`.
template <class E>
WEFT_INLINE reg<u32> load_masked_over(reg<u32> rest, const E* p, int count) {
  if constexpr (sizeof(E) == 4)
    return _mm512_mask_loadu_epi32(rest.data, first_lanes<u32>(count), p);
  if constexpr (sizeof(E) == 8)
    return _mm512_mask_loadu_epi64(rest.data, first_lanes<u64>(count), p);
}

template <class E>
WEFT_INLINE void store_masked(E* p, const void* elements, int count) {
  if constexpr (sizeof(E) == 1) {
    _mm_mask_storeu_epi8(p, first_lanes<u32>(count),
                         _mm_loadu_si128(static_cast<const __m128i*>(elements)));
  } else if constexpr (sizeof(E) == 2) {
    _mm256_mask_storeu_epi16(p, first_lanes<u32>(count),
                             _mm256_loadu_si256(static_cast<const __m256i*>(elements)));
  } else if constexpr (sizeof(E) == 4) {
    _mm512_mask_storeu_epi32(p, first_lanes<u32>(count), _mm512_loadu_si512(elements));
  } else {
    _mm512_mask_storeu_epi64(p, first_lanes<u64>(count), _mm512_loadu_si512(elements));
  }
}

WEFT_INLINE reg<u32> load_bytes(const void* p) { return _mm512_loadu_si512(p); }
WEFT_INLINE void store_bytes(void* p, reg<u32> a) { _mm512_storeu_si512(p, a.data); }
WEFT_INLINE void stream_bytes(void* p, reg<u32> a) {
  _mm512_stream_si512(static_cast<__m512i*>(p), a.data);
}

WEFT_INLINE reg<u32> load_quads(const char* p, std::ptrdiff_t step) {
  __m512i a = _mm512_castsi128_si512(_mm_loadu_si128(reinterpret_cast<const __m128i*>(p)));
  a = _mm512_inserti32x4(a, _mm_loadu_si128(reinterpret_cast<const __m128i*>(p + step)), 1);
  a = _mm512_inserti32x4(a, _mm_loadu_si128(reinterpret_cast<const __m128i*>(p + 2 * step)), 2);
  return _mm512_inserti32x4(a, _mm_loadu_si128(reinterpret_cast<const __m128i*>(p + 3 * step)), 3);
}

WEFT_INLINE void store_quads(char* p, std::ptrdiff_t step, reg<u32> a) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p), _mm512_castsi512_si128(a.data));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p + step), _mm512_extracti32x4_epi32(a.data, 1));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p + 2 * step), _mm512_extracti32x4_epi32(a.data, 2));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p + 3 * step), _mm512_extracti32x4_epi32(a.data, 3));
}

template <int Bytes, int Half>
WEFT_INLINE reg<u32> zip(reg<u32> a, reg<u32> b) {
  if constexpr (Bytes == 1)
    return Half ? _mm512_unpackhi_epi8(a.data, b.data) : _mm512_unpacklo_epi8(a.data, b.data);
  if constexpr (Bytes == 2)
    return Half ? _mm512_unpackhi_epi16(a.data, b.data) : _mm512_unpacklo_epi16(a.data, b.data);
  if constexpr (Bytes == 4)
    return Half ? _mm512_unpackhi_epi32(a.data, b.data) : _mm512_unpacklo_epi32(a.data, b.data);
  if constexpr (Bytes == 8)
    return Half ? _mm512_unpackhi_epi64(a.data, b.data) : _mm512_unpacklo_epi64(a.data, b.data);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::native

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
#endif
