// The AVX-512 target (F, BW, DQ and VL). lanes.hpp states the contract.
#pragma once

#include <weft/base/config.hpp>

#if !defined(WEFT_ISA_NEON)

#include <immintrin.h>

#include <weft/base/half.hpp>
#include <weft/simd/dispatch/avx2.hpp>
#include <weft/simd/dispatch/cpu_features.hpp>
#include <weft/simd/dispatch/lanes.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace dispatch {

template <class T>
struct avx512_lanes : integer_lanes<T, 64> {};

// Some intrinsics appear in their zero-masked form with every bit set. That is the same
// instruction, and g++ 12 warns of an uninitialised value inside the plain form.
template <>
struct avx512_lanes<float> {
  using vec = __m512;
  static constexpr index_t width = 16;

  WEFT_TARGET_AVX512 static void zero(vec& v) { v = _mm512_setzero_ps(); }
  WEFT_TARGET_AVX512 static void splat(vec& v, const float* p) { v = _mm512_set1_ps(*p); }
  WEFT_TARGET_AVX512 static void load(vec& v, const float* p) {
    vec loaded = _mm512_loadu_ps(p);
    WEFT_IN_REGISTER(loaded);
    v = loaded;
  }
  template <class Format>
  WEFT_TARGET_AVX512 static void load(vec& v, const half<Format>* p) {
    v = widen(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(p)), Format{});
  }
  WEFT_TARGET_AVX512 static void store(float* p, const vec& v) { _mm512_storeu_ps(p, v); }
  WEFT_TARGET_AVX512 static void load_first(vec& v, const float* p, index_t n) {
    v = _mm512_maskz_loadu_ps(first(n), p);
  }
  template <class Format>
  WEFT_TARGET_AVX512 static void load_first(vec& v, const half<Format>* p, index_t n) {
    v = widen(_mm256_maskz_loadu_epi16(first(n), p), Format{});
  }
  WEFT_TARGET_AVX512 static void store_first(float* p, const vec& v, index_t n) {
    _mm512_mask_storeu_ps(p, first(n), v);
  }
  WEFT_TARGET_AVX512 static void add(vec& sum, const vec& v) { sum = _mm512_add_ps(sum, v); }
  WEFT_TARGET_AVX512 static void multiply_add(vec& sum, const vec& a, const vec& b) {
    sum = _mm512_fmadd_ps(a, b, sum);
  }
  WEFT_TARGET_AVX512 static void sum_each(float* p, const vec& a, const vec& b, const vec& c,
                                          const vec& d) {
    avx2_lanes<float>::sum_each(p, fold(a), fold(b), fold(c), fold(d));
  }

 private:
  static constexpr __mmask16 every = 0xFFFF;

  static __mmask16 first(index_t n) { return static_cast<__mmask16>((1U << n) - 1); }
  WEFT_TARGET_AVX512 static vec widen(const __m256i& bits, binary16) {
    return _mm512_maskz_cvtph_ps(every, bits);
  }
  WEFT_TARGET_AVX512 static vec widen(const __m256i& bits, brain16) {
    return _mm512_castsi512_ps(
        _mm512_maskz_slli_epi32(every, _mm512_maskz_cvtepu16_epi32(every, bits), 16));
  }
  WEFT_TARGET_AVX512 static __m256 fold(const vec& v) {
    return _mm256_add_ps(_mm512_extractf32x8_ps(v, 0), _mm512_extractf32x8_ps(v, 1));
  }
};

template <>
struct avx512_lanes<double> {
  using vec = __m512d;
  static constexpr index_t width = 8;

  WEFT_TARGET_AVX512 static void zero(vec& v) { v = _mm512_setzero_pd(); }
  WEFT_TARGET_AVX512 static void splat(vec& v, const double* p) { v = _mm512_set1_pd(*p); }
  WEFT_TARGET_AVX512 static void load(vec& v, const double* p) {
    vec loaded = _mm512_loadu_pd(p);
    WEFT_IN_REGISTER(loaded);
    v = loaded;
  }
  WEFT_TARGET_AVX512 static void store(double* p, const vec& v) { _mm512_storeu_pd(p, v); }
  WEFT_TARGET_AVX512 static void load_first(vec& v, const double* p, index_t n) {
    v = _mm512_maskz_loadu_pd(first(n), p);
  }
  WEFT_TARGET_AVX512 static void store_first(double* p, const vec& v, index_t n) {
    _mm512_mask_storeu_pd(p, first(n), v);
  }
  WEFT_TARGET_AVX512 static void add(vec& sum, const vec& v) { sum = _mm512_add_pd(sum, v); }
  WEFT_TARGET_AVX512 static void multiply_add(vec& sum, const vec& a, const vec& b) {
    sum = _mm512_fmadd_pd(a, b, sum);
  }
  WEFT_TARGET_AVX512 static void sum_each(double* p, const vec& a, const vec& b, const vec& c,
                                          const vec& d) {
    avx2_lanes<double>::sum_each(p, fold(a), fold(b), fold(c), fold(d));
  }

 private:
  static __mmask8 first(index_t n) { return static_cast<__mmask8>((1U << n) - 1); }
  WEFT_TARGET_AVX512 static __m256d fold(const vec& v) {
    const __m512 bits = _mm512_castpd_ps(v);
    return _mm256_add_pd(_mm256_castps_pd(_mm512_extractf32x8_ps(bits, 0)),
                         _mm256_castps_pd(_mm512_extractf32x8_ps(bits, 1)));
  }
};

struct avx512_target {
  static constexpr isa_level level = isa_level::avx512;
  static constexpr int registers = 32;
  template <class T>
  using lanes = avx512_lanes<T>;
  using shuffling_target = avx2_target;  // copies wait on memory, so wider ones gain nothing

  template <class Kernel>
  WEFT_TARGET_AVX512 WEFT_FLATTEN static void enter(const typename Kernel::arguments& args) {
    Kernel::template run<avx512_target>(args);
  }
};

}  // namespace dispatch
}  // namespace WEFT_ISA
}  // namespace weft::detail

#endif
