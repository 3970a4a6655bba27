// The NEON target. lanes.hpp states the contract.
#pragma once

#include <weft/base/config.hpp>

#if defined(WEFT_ISA_NEON)

#include <arm_neon.h>

#include <weft/base/half.hpp>
#include <weft/simd/dispatch/cpu_features.hpp>
#include <weft/simd/dispatch/lanes.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace dispatch {

template <class T>
struct neon_lanes : integer_lanes<T, 16> {};

template <>
struct neon_lanes<float> {
  using vec = float32x4_t;
  static constexpr index_t width = 4;

  static void zero(vec& v) { v = vdupq_n_f32(0); }
  static void splat(vec& v, const float* p) { v = vld1q_dup_f32(p); }
  static void load(vec& v, const float* p) { v = vld1q_f32(p); }
  static void load(vec& v, const f16* p) {
    v = vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(&p->bits)));
  }
  static void load(vec& v, const bf16* p) {
    v = vreinterpretq_f32_u32(vshll_n_u16(vld1_u16(&p->bits), 16));
  }
  static void store(float* p, const vec& v) { vst1q_f32(p, v); }
  template <class S>
  static void load_first(vec& v, const S* p, index_t n) {
    load_through_buffer<neon_lanes>(v, p, n);
  }
  static void store_first(float* p, const vec& v, index_t n) {
    store_through_buffer<neon_lanes>(p, v, n);
  }
  static void add(vec& sum, const vec& v) { sum = vaddq_f32(sum, v); }
  static void multiply_add(vec& sum, const vec& a, const vec& b) { sum = vfmaq_f32(sum, a, b); }
  static void sum_each(float* p, const vec& a, const vec& b, const vec& c, const vec& d) {
    store(p, vpaddq_f32(vpaddq_f32(a, b), vpaddq_f32(c, d)));
  }
  static void transpose(vec (&r)[width]) {
    const vec low02 = vzip1q_f32(r[0], r[2]);
    const vec high02 = vzip2q_f32(r[0], r[2]);
    const vec low13 = vzip1q_f32(r[1], r[3]);
    const vec high13 = vzip2q_f32(r[1], r[3]);
    r[0] = vzip1q_f32(low02, low13);
    r[1] = vzip2q_f32(low02, low13);
    r[2] = vzip1q_f32(high02, high13);
    r[3] = vzip2q_f32(high02, high13);
  }
};

template <>
struct neon_lanes<double> {
  using vec = float64x2_t;
  static constexpr index_t width = 2;

  static void zero(vec& v) { v = vdupq_n_f64(0); }
  static void splat(vec& v, const double* p) { v = vld1q_dup_f64(p); }
  static void load(vec& v, const double* p) { v = vld1q_f64(p); }
  static void store(double* p, const vec& v) { vst1q_f64(p, v); }
  static void load_first(vec& v, const double* p, index_t n) {
    v = n == width ? vld1q_f64(p) : vld1q_lane_f64(p, vdupq_n_f64(0), 0);
  }
  static void store_first(double* p, const vec& v, index_t n) {
    store_through_buffer<neon_lanes>(p, v, n);
  }
  static void add(vec& sum, const vec& v) { sum = vaddq_f64(sum, v); }
  static void multiply_add(vec& sum, const vec& a, const vec& b) { sum = vfmaq_f64(sum, a, b); }
  static void sum_each(double* p, const vec& a, const vec& b, const vec& c, const vec& d) {
    store(p, vpaddq_f64(a, b));
    store(p + 2, vpaddq_f64(c, d));
  }
  static void transpose(vec (&r)[width]) {
    const vec first = vzip1q_f64(r[0], r[1]);
    r[1] = vzip2q_f64(r[0], r[1]);
    r[0] = first;
  }
};

struct neon_target {
  static constexpr isa_level level = isa_level::neon;
  static constexpr int registers = 32;
  template <class T>
  using lanes = neon_lanes<T>;
  using shuffling_target = neon_target;

  template <class Kernel>
  WEFT_FLATTEN static void enter(const typename Kernel::arguments& args) {
    Kernel::template run<neon_target>(args);
  }
};

}  // namespace dispatch
}  // namespace WEFT_ISA
}  // namespace weft::detail

#endif
