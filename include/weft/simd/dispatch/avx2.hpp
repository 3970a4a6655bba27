// The AVX2 target, with FMA and F16C. lanes.hpp states the contract.
#pragma once

#include <weft/base/config.hpp>

#if !defined(WEFT_ISA_NEON)

#include <immintrin.h>

#include <weft/base/half.hpp>
#include <weft/simd/dispatch/cpu_features.hpp>
#include <weft/simd/dispatch/lanes.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace dispatch {

template <class T>
struct avx2_lanes : integer_lanes<T, 32> {};

template <>
struct avx2_lanes<float> {
  using vec = __m256;
  static constexpr index_t width = 8;

  WEFT_TARGET_AVX2 static void zero(vec& v) { v = _mm256_setzero_ps(); }
  WEFT_TARGET_AVX2 static void splat(vec& v, const float* p) { v = _mm256_set1_ps(*p); }
  WEFT_TARGET_AVX2 static void load(vec& v, const float* p) {
    vec loaded = _mm256_loadu_ps(p);
    WEFT_IN_REGISTER(loaded);
    v = loaded;
  }
  WEFT_TARGET_AVX2 static void load(vec& v, const f16* p) { v = _mm256_cvtph_ps(halves(p)); }
  WEFT_TARGET_AVX2 static void load(vec& v, const bf16* p) {
    v = _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves(p)), 16));
  }
  WEFT_TARGET_AVX2 static void store(float* p, const vec& v) { _mm256_storeu_ps(p, v); }
  WEFT_TARGET_AVX2 static void load_first(vec& v, const float* p, index_t n) {
    v = _mm256_maskload_ps(p, first(n));
  }
  template <class Format>
  WEFT_TARGET_AVX2 static void load_first(vec& v, const half<Format>* p, index_t n) {
    load_through_buffer<avx2_lanes>(v, p, n);
  }
  WEFT_TARGET_AVX2 static void store_first(float* p, const vec& v, index_t n) {
    _mm256_maskstore_ps(p, first(n), v);
  }
  WEFT_TARGET_AVX2 static void add(vec& sum, const vec& v) { sum = _mm256_add_ps(sum, v); }
  WEFT_TARGET_AVX2 static void multiply_add(vec& sum, const vec& a, const vec& b) {
    sum = _mm256_fmadd_ps(a, b, sum);
  }
  WEFT_TARGET_AVX2 static void sum_each(float* p, const vec& a, const vec& b, const vec& c,
                                        const vec& d) {
    const vec sums = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
    _mm_storeu_ps(p, _mm_add_ps(_mm256_castps256_ps128(sums), _mm256_extractf128_ps(sums, 1)));
  }
  WEFT_TARGET_AVX2 static void transpose(vec (&r)[width]) {
    vec quads[width];
    WEFT_UNROLL
    for (int i = 0; i < width; i += 4) {
      const vec low01 = _mm256_unpacklo_ps(r[i], r[i + 1]);
      const vec high01 = _mm256_unpackhi_ps(r[i], r[i + 1]);
      const vec low23 = _mm256_unpacklo_ps(r[i + 2], r[i + 3]);
      const vec high23 = _mm256_unpackhi_ps(r[i + 2], r[i + 3]);
      quads[i] = _mm256_shuffle_ps(low01, low23, 0x44);
      quads[i + 1] = _mm256_shuffle_ps(low01, low23, 0xEE);
      quads[i + 2] = _mm256_shuffle_ps(high01, high23, 0x44);
      quads[i + 3] = _mm256_shuffle_ps(high01, high23, 0xEE);
    }
    WEFT_UNROLL
    for (int i = 0; i < 4; ++i) {
      r[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
      r[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
  }

 private:
  WEFT_TARGET_AVX2 static __m128i halves(const void* p) {
    return _mm_loadu_si128(static_cast<const __m128i*>(p));
  }
  WEFT_TARGET_AVX2 static __m256i first(index_t n) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(n)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
};

template <>
struct avx2_lanes<double> {
  using vec = __m256d;
  static constexpr index_t width = 4;

  WEFT_TARGET_AVX2 static void zero(vec& v) { v = _mm256_setzero_pd(); }
  WEFT_TARGET_AVX2 static void splat(vec& v, const double* p) { v = _mm256_set1_pd(*p); }
  WEFT_TARGET_AVX2 static void load(vec& v, const double* p) {
    vec loaded = _mm256_loadu_pd(p);
    WEFT_IN_REGISTER(loaded);
    v = loaded;
  }
  WEFT_TARGET_AVX2 static void store(double* p, const vec& v) { _mm256_storeu_pd(p, v); }
  WEFT_TARGET_AVX2 static void load_first(vec& v, const double* p, index_t n) {
    v = _mm256_maskload_pd(p, first(n));
  }
  WEFT_TARGET_AVX2 static void store_first(double* p, const vec& v, index_t n) {
    _mm256_maskstore_pd(p, first(n), v);
  }
  WEFT_TARGET_AVX2 static void add(vec& sum, const vec& v) { sum = _mm256_add_pd(sum, v); }
  WEFT_TARGET_AVX2 static void multiply_add(vec& sum, const vec& a, const vec& b) {
    sum = _mm256_fmadd_pd(a, b, sum);
  }
  WEFT_TARGET_AVX2 static void sum_each(double* p, const vec& a, const vec& b, const vec& c,
                                        const vec& d) {
    const vec ab = _mm256_hadd_pd(a, b);
    const vec cd = _mm256_hadd_pd(c, d);
    store(p, _mm256_add_pd(_mm256_permute2f128_pd(ab, cd, 0x20),
                           _mm256_permute2f128_pd(ab, cd, 0x31)));
  }
  WEFT_TARGET_AVX2 static void transpose(vec (&r)[width]) {
    const vec low01 = _mm256_unpacklo_pd(r[0], r[1]);
    const vec high01 = _mm256_unpackhi_pd(r[0], r[1]);
    const vec low23 = _mm256_unpacklo_pd(r[2], r[3]);
    const vec high23 = _mm256_unpackhi_pd(r[2], r[3]);
    r[0] = _mm256_permute2f128_pd(low01, low23, 0x20);
    r[1] = _mm256_permute2f128_pd(high01, high23, 0x20);
    r[2] = _mm256_permute2f128_pd(low01, low23, 0x31);
    r[3] = _mm256_permute2f128_pd(high01, high23, 0x31);
  }

 private:
  WEFT_TARGET_AVX2 static __m256i first(index_t n) {
    return _mm256_cmpgt_epi64(_mm256_set1_epi64x(n), _mm256_setr_epi64x(0, 1, 2, 3));
  }
};

struct avx2_target {
  static constexpr isa_level level = isa_level::avx2;
  static constexpr int registers = 16;
  template <class T>
  using lanes = avx2_lanes<T>;
  using shuffling_target = avx2_target;

  template <class Kernel>
  WEFT_TARGET_AVX2 WEFT_FLATTEN static void enter(const typename Kernel::arguments& args) {
    Kernel::template run<avx2_target>(args);
  }
};

}  // namespace dispatch
}  // namespace WEFT_ISA
}  // namespace weft::detail

#endif
