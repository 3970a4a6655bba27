// Moving a few elements that lie close together, in any order, with one permutation.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/base/index.hpp>
#include <weft/simd/memory.hpp>

namespace weft::detail::native {
inline namespace WEFT_ISA {

/// Lane `i` of the target takes lane `source[i]`. The masks have a bit for each lane that is used.
struct shuffle_pattern {
  alignas(32) std::uint8_t source[32]{};
  std::uint32_t read = 0;
  std::uint32_t written = 0;
};

/// Moves lanes of `Bytes` bytes, from a window of `reads` lanes to one of `writes`. It writes only
/// those of its pattern. Unless `has_cheap_masks`, that is slow, and it can also fill the window.
/// From the first lane that the pattern reads to the last there must be `least_span`.
template <int Bytes>
struct shuffler {
  static constexpr int least_span = 0;
  static constexpr int reads = 0;
  static constexpr int writes = 0;
  static constexpr bool has_cheap_masks = false;
};

#if defined(WEFT_ISA_AVX512)

// g++ 12 warns about the deliberately undefined operand inside its own intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

template <int Bytes>
requires(Bytes <= 2) struct shuffler<Bytes> {
  static constexpr int least_span = 0;
  static constexpr int reads = 32;
  static constexpr int writes = 32;
  static constexpr bool has_cheap_masks = true;

  __m512i source;
  __mmask32 read;
  __mmask32 written;

  WEFT_INLINE explicit shuffler(const shuffle_pattern& p)
      : source(_mm512_cvtepu8_epi16(_mm256_load_si256(reinterpret_cast<const __m256i*>(p.source)))),
        read(p.read),
        written(p.written) {}

  WEFT_INLINE void move(const void* from, void* to) const {
    if constexpr (Bytes == 2) {
      const __m512i lanes = _mm512_maskz_loadu_epi16(read, from);
      _mm512_mask_storeu_epi16(to, written, _mm512_permutexvar_epi16(source, lanes));
    } else {
      const __m512i lanes = _mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(read, from));
      _mm256_mask_storeu_epi8(to, written,
                              _mm512_cvtepi16_epi8(_mm512_permutexvar_epi16(source, lanes)));
    }
  }
};

template <>
struct shuffler<4> {
  static constexpr int least_span = 0;
  static constexpr int reads = 32;
  static constexpr int writes = 16;
  static constexpr bool has_cheap_masks = true;

  __m512i source;
  __mmask16 low;
  __mmask16 high;
  __mmask16 written;
  bool is_wide;

  WEFT_INLINE explicit shuffler(const shuffle_pattern& p)
      : source(_mm512_cvtepu8_epi32(_mm_load_si128(reinterpret_cast<const __m128i*>(p.source)))),
        low(static_cast<__mmask16>(p.read)),
        high(static_cast<__mmask16>(p.read >> 16)),
        written(static_cast<__mmask16>(p.written)),
        is_wide(p.read >> 16 != 0) {}

  WEFT_INLINE void move(const void* from, void* to) const {
    const __m512i first = _mm512_maskz_loadu_epi32(low, from);
    const __m512i second =
        is_wide ? _mm512_maskz_loadu_epi32(high, static_cast<const char*>(from) + 64) : first;
    _mm512_mask_storeu_epi32(to, written, _mm512_permutex2var_epi32(first, source, second));
  }
};

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

#elif defined(WEFT_ISA_AVX2)

/// No load can be masked, so it also reads what lies between the lanes of its pattern, and drops
/// that. The lanes that it writes are neighbours.
template <int Bytes>
requires(Bytes <= 2) struct shuffler<Bytes> {
  static constexpr int least_span = 16 / Bytes;
  static constexpr int reads = 32 / Bytes;
  static constexpr int writes = 16 / Bytes;
  static constexpr bool has_cheap_masks = false;

  /// For the first 16 bytes that are read, and for the last 16, which start at `later`.
  __m128i low;
  __m128i high;
  int later;
  std::size_t written;

  WEFT_INLINE explicit shuffler(const shuffle_pattern& p)
      : low(_mm_load_si128(reinterpret_cast<const __m128i*>(p.source))),
        later((32 - std::countl_zero(p.read)) * Bytes - 16),
        written(static_cast<std::size_t>(std::popcount(p.written)) * Bytes) {
    if constexpr (Bytes == 2) {
      low = _mm_add_epi8(low, low);
      low = _mm_unpacklo_epi8(low, _mm_add_epi8(low, _mm_set1_epi8(1)));
    }
    // A negative index gives 0.
    const __m128i is_high = _mm_cmpgt_epi8(low, _mm_set1_epi8(15));
    high = _mm_blendv_epi8(_mm_set1_epi8(-1),
                           _mm_sub_epi8(low, _mm_set1_epi8(static_cast<char>(later))), is_high);
    low = _mm_or_si128(low, is_high);
  }

  WEFT_INLINE void move(const void* from, void* to) const {
    const __m128i lanes = picked(from);
    copy_few<16, Bytes>(to, &lanes, written);
  }

  WEFT_INLINE void fill(const void* from, void* to) const {
    _mm_storeu_si128(static_cast<__m128i*>(to), picked(from));
  }

 private:
  WEFT_INLINE __m128i picked(const void* from) const {
    const char* const bytes = static_cast<const char*>(from);
    return _mm_or_si128(shuffled(bytes, low), shuffled(bytes + later, high));
  }

  /// Another thread may be writing the bytes that are dropped. That is harmless to the processor,
  /// but would be a data race if the compiler saw the load.
  WEFT_INLINE static __m128i shuffled(const char* bytes, __m128i order) {
#if defined(__GNUC__)
    __m128i loaded;
    __asm__("vmovdqu {%1, %0|%0, %1}"
            : "=x"(loaded)
            : "m"(*reinterpret_cast<const __m128i_u*>(bytes)));
#else
    const __m128i loaded = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
#endif
    return _mm_shuffle_epi8(loaded, order);
  }
};

template <>
struct shuffler<4> {
  static constexpr int least_span = 0;
  static constexpr int reads = 16;
  static constexpr int writes = 8;
  /// AMD's processors take a dozen cycles over a masked store.
  static constexpr bool has_cheap_masks = false;

  __m256i source;
  __m256i low;
  __m256i high;
  __m256i written;
  bool is_wide;

  WEFT_INLINE explicit shuffler(const shuffle_pattern& p)
      : source(_mm256_cvtepu8_epi32(_mm_load_si128(reinterpret_cast<const __m128i*>(p.source)))),
        low(mask_of(p.read)),
        high(mask_of(p.read >> 8)),
        written(mask_of(p.written)),
        is_wide(p.read >> 8 != 0) {}

  WEFT_INLINE void move(const void* from, void* to) const {
    _mm256_maskstore_epi32(static_cast<int*>(to), written, picked(from));
  }

  WEFT_INLINE void fill(const void* from, void* to) const { store_bytes(to, picked(from)); }

 private:
  WEFT_INLINE static __m256i mask_of(std::uint32_t bits) {
    return _mm256_sllv_epi32(_mm256_set1_epi32(static_cast<int>(bits)),
                             _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
  }

  WEFT_INLINE __m256i picked(const void* from) const {
    const int* lanes = static_cast<const int*>(from);
    const __m256i first = _mm256_permutevar8x32_epi32(_mm256_maskload_epi32(lanes, low), source);
    if (!is_wide) return first;
    return _mm256_blendv_epi8(
        first, _mm256_permutevar8x32_epi32(_mm256_maskload_epi32(lanes + 8, high), source),
        _mm256_cmpgt_epi32(source, _mm256_set1_epi32(7)));
  }
};

#endif

}  // namespace WEFT_ISA
}  // namespace weft::detail::native
