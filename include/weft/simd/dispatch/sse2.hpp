// The SSE2 target. lanes.hpp states the contract.
#pragma once

#include <weft/base/config.hpp>

#if !defined(WEFT_ISA_NEON)

#include <emmintrin.h>

#include <weft/base/half.hpp>
#include <weft/simd/dispatch/cpu_features.hpp>
#include <weft/simd/dispatch/lanes.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace dispatch {

template <class T>
struct sse2_lanes : integer_lanes<T, 16> {};

template <>
struct sse2_lanes<float> {
  using vec = __m128;
  static constexpr index_t width = 4;

  static void zero(vec& v) { v = _mm_setzero_ps(); }
  static void splat(vec& v, const float* p) { v = _mm_set1_ps(*p); }
  static void load(vec& v, const float* p) { v = _mm_loadu_ps(p); }
  static void load(vec& v, const f16* p) { v = _mm_setr_ps(p[0], p[1], p[2], p[3]); }
  static void load(vec& v, const bf16* p) {
    v = _mm_castsi128_ps(_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_loadu_si64(p)));
  }
  static void store(float* p, const vec& v) { _mm_storeu_ps(p, v); }
  template <class S>
  static void load_first(vec& v, const S* p, index_t n) {
    v = _mm_setr_ps(p[0], n > 1 ? float{p[1]} : 0, n > 2 ? float{p[2]} : 0,
                    n > 3 ? float{p[3]} : 0);
  }
  static void store_first(float* p, const vec& v, index_t n) {
    store_through_buffer<sse2_lanes>(p, v, n);
  }
  static void add(vec& sum, const vec& v) { sum = _mm_add_ps(sum, v); }
  static void multiply_add(vec& sum, const vec& a, const vec& b) { add(sum, _mm_mul_ps(a, b)); }
  static void sum_each(float* p, const vec& a, const vec& b, const vec& c, const vec& d) {
    vec r[width] = {a, b, c, d};
    transpose(r);
    store(p, _mm_add_ps(_mm_add_ps(r[0], r[1]), _mm_add_ps(r[2], r[3])));
  }
  static void transpose(vec (&r)[width]) { _MM_TRANSPOSE4_PS(r[0], r[1], r[2], r[3]); }
};

template <>
struct sse2_lanes<double> {
  using vec = __m128d;
  static constexpr index_t width = 2;

  static void zero(vec& v) { v = _mm_setzero_pd(); }
  static void splat(vec& v, const double* p) { v = _mm_set1_pd(*p); }
  static void load(vec& v, const double* p) { v = _mm_loadu_pd(p); }
  static void store(double* p, const vec& v) { _mm_storeu_pd(p, v); }
  static void load_first(vec& v, const double* p, index_t n) {
    v = n == width ? _mm_loadu_pd(p) : _mm_load_sd(p);
  }
  static void store_first(double* p, const vec& v, index_t n) {
    n == width ? _mm_storeu_pd(p, v) : _mm_store_sd(p, v);
  }
  static void add(vec& sum, const vec& v) { sum = _mm_add_pd(sum, v); }
  static void multiply_add(vec& sum, const vec& a, const vec& b) { add(sum, _mm_mul_pd(a, b)); }
  static void sum_each(double* p, const vec& a, const vec& b, const vec& c, const vec& d) {
    store(p, _mm_add_pd(_mm_unpacklo_pd(a, b), _mm_unpackhi_pd(a, b)));
    store(p + 2, _mm_add_pd(_mm_unpacklo_pd(c, d), _mm_unpackhi_pd(c, d)));
  }
  static void transpose(vec (&r)[width]) {
    const vec first = _mm_unpacklo_pd(r[0], r[1]);
    r[1] = _mm_unpackhi_pd(r[0], r[1]);
    r[0] = first;
  }
};

struct sse2_target {
  static constexpr isa_level level = isa_level::sse2;
  static constexpr int registers = 16;
  template <class T>
  using lanes = sse2_lanes<T>;
  using shuffling_target = sse2_target;

  template <class Kernel>
  WEFT_FLATTEN static void enter(const typename Kernel::arguments& args) {
    Kernel::template run<sse2_target>(args);
  }
};

}  // namespace dispatch
}  // namespace WEFT_ISA
}  // namespace weft::detail

#endif
