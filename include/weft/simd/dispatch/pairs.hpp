// Integer dot products for kernels that are chosen at run time.
//
// A lane of `pair_lanes<Target>` holds two 16-bit integers, or one 32-bit sum. There are as many as
// the target has `float` lanes.
//
//   load(v, p)  store(p, v)         two 16-bit integers for each lane
//   splat(v, p)                     p[0] and p[1] in every lane
//   shift_right(v, n)               these four act on each 16-bit integer; zeros come in
//   shift_in(v, high, n)            v |= high << n
//   keep_low(v, n)  subtract(v, x)  the low n bits;  v -= x
//   fill(sum, x)                    x in every lane
//   add_products(sum, a, b)         sum += a[0] * b[0] + a[1] * b[1]
//   scale(out, sum, by)             out = sum * by, in `float`
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>

#include <weft/simd/dispatch/targets.hpp>

#if defined(__GNUC__)
#define WEFT_TARGET_VNNI \
  [[gnu::target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")]]
#else
#define WEFT_TARGET_VNNI
#endif

// g++ would put off every addition of a tile until after all its multiplications, and spill.
#if defined(__GNUC__) && !defined(__clang__)
#define WEFT_FINISH_HERE(vector) __asm__ volatile("" : "+v"(vector))
#else
#define WEFT_FINISH_HERE(vector)
#endif

namespace weft::detail {
inline namespace WEFT_ISA {
namespace dispatch {

template <class Target>
struct pair_lanes;

WEFT_INLINE std::int32_t pair_at(const std::int16_t* p) {
  std::int32_t both = 0;
  std::memcpy(&both, p, sizeof both);
  return both;
}

/// A lane in which both integers are `x`, which is small and not negative.
constexpr int twice(int x) { return x * 0x10001; }

#if defined(WEFT_ISA_NEON)

template <>
struct pair_lanes<neon_target> {
  using vec = int32x4_t;

  static void load(vec& v, const void* p) { std::memcpy(&v, p, sizeof v); }
  static void store(void* p, const vec& v) { std::memcpy(p, &v, sizeof v); }
  static void splat(vec& v, const std::int16_t* p) { v = vdupq_n_s32(pair_at(p)); }
  static void shift_right(vec& v, int n) { v = shifted(v, -n); }
  static void shift_in(vec& v, const vec& high, int n) { v = vorrq_s32(v, shifted(high, n)); }
  static void keep_low(vec& v, int n) { v = vandq_s32(v, vdupq_n_s32(twice((1 << n) - 1))); }
  static void subtract(vec& v, int x) {
    v = vreinterpretq_s32_s16(
        vsubq_s16(vreinterpretq_s16_s32(v), vdupq_n_s16(static_cast<std::int16_t>(x))));
  }
  static void fill(vec& sum, int x) { sum = vdupq_n_s32(x); }
  static void add_products(vec& sum, const vec& a, const vec& b) {
    const int16x8_t x = vreinterpretq_s16_s32(a);
    const int16x8_t y = vreinterpretq_s16_s32(b);
    sum = vaddq_s32(sum,
                    vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)));
  }
  static void scale(float32x4_t& out, const vec& sum, const float32x4_t& by) {
    out = vmulq_f32(vcvtq_f32_s32(sum), by);
  }

 private:
  static vec shifted(const vec& v, int left) {
    return vreinterpretq_s32_u16(
        vshlq_u16(vreinterpretq_u16_s32(v), vdupq_n_s16(static_cast<std::int16_t>(left))));
  }
};

#else

template <>
struct pair_lanes<sse2_target> {
  using vec = __m128i;

  static void load(vec& v, const void* p) {
    vec loaded = _mm_loadu_si128(static_cast<const vec*>(p));
    WEFT_IN_REGISTER(loaded);
    v = loaded;
  }
  static void store(void* p, const vec& v) { _mm_storeu_si128(static_cast<vec*>(p), v); }
  static void splat(vec& v, const std::int16_t* p) { fill(v, pair_at(p)); }
  static void shift_right(vec& v, int n) { v = _mm_srli_epi16(v, n); }
  static void shift_in(vec& v, const vec& high, int n) {
    v = _mm_or_si128(v, _mm_slli_epi16(high, n));
  }
  static void keep_low(vec& v, int n) { v = _mm_and_si128(v, _mm_set1_epi32(twice((1 << n) - 1))); }
  static void subtract(vec& v, int x) { v = _mm_sub_epi16(v, _mm_set1_epi32(twice(x))); }
  static void fill(vec& sum, int x) { sum = _mm_set1_epi32(x); }
  static void add_products(vec& sum, const vec& a, const vec& b) {
    vec total = _mm_add_epi32(sum, _mm_madd_epi16(a, b));
    WEFT_FINISH_HERE(total);
    sum = total;
  }
  static void scale(__m128& out, const vec& sum, const __m128& by) {
    out = _mm_mul_ps(_mm_cvtepi32_ps(sum), by);
  }
};

template <>
struct pair_lanes<avx2_target> {
  using vec = __m256i;

  WEFT_TARGET_AVX2 static void load(vec& v, const void* p) {
    vec loaded = _mm256_loadu_si256(static_cast<const vec*>(p));
    WEFT_IN_REGISTER(loaded);
    v = loaded;
  }
  WEFT_TARGET_AVX2 static void store(void* p, const vec& v) {
    _mm256_storeu_si256(static_cast<vec*>(p), v);
  }
  WEFT_TARGET_AVX2 static void splat(vec& v, const std::int16_t* p) { fill(v, pair_at(p)); }
  WEFT_TARGET_AVX2 static void shift_right(vec& v, int n) { v = _mm256_srli_epi16(v, n); }
  WEFT_TARGET_AVX2 static void shift_in(vec& v, const vec& high, int n) {
    v = _mm256_or_si256(v, _mm256_slli_epi16(high, n));
  }
  WEFT_TARGET_AVX2 static void keep_low(vec& v, int n) {
    v = _mm256_and_si256(v, _mm256_set1_epi32(twice((1 << n) - 1)));
  }
  WEFT_TARGET_AVX2 static void subtract(vec& v, int x) {
    v = _mm256_sub_epi16(v, _mm256_set1_epi32(twice(x)));
  }
  WEFT_TARGET_AVX2 static void fill(vec& sum, int x) { sum = _mm256_set1_epi32(x); }
  WEFT_TARGET_AVX2 static void add_products(vec& sum, const vec& a, const vec& b) {
    vec total = _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
    WEFT_FINISH_HERE(total);
    sum = total;
  }
  WEFT_TARGET_AVX2 static void scale(__m256& out, const vec& sum, const __m256& by) {
    out = _mm256_mul_ps(_mm256_cvtepi32_ps(sum), by);
  }
};

template <>
struct pair_lanes<avx512_target> {
  using vec = __m512i;

  WEFT_TARGET_AVX512 static void load(vec& v, const void* p) {
    vec loaded = _mm512_loadu_si512(p);
    WEFT_IN_REGISTER(loaded);
    v = loaded;
  }
  WEFT_TARGET_AVX512 static void store(void* p, const vec& v) { _mm512_storeu_si512(p, v); }
  WEFT_TARGET_AVX512 static void splat(vec& v, const std::int16_t* p) { fill(v, pair_at(p)); }
  WEFT_TARGET_AVX512 static void shift_right(vec& v, int n) {
    v = _mm512_srli_epi16(v, static_cast<std::uint8_t>(n));
  }
  WEFT_TARGET_AVX512 static void shift_in(vec& v, const vec& high, int n) {
    v = _mm512_or_si512(v, _mm512_slli_epi16(high, static_cast<std::uint8_t>(n)));
  }
  WEFT_TARGET_AVX512 static void keep_low(vec& v, int n) {
    v = _mm512_and_si512(v, _mm512_set1_epi32(twice((1 << n) - 1)));
  }
  WEFT_TARGET_AVX512 static void subtract(vec& v, int x) {
    v = _mm512_sub_epi16(v, _mm512_set1_epi32(twice(x)));
  }
  WEFT_TARGET_AVX512 static void fill(vec& sum, int x) { sum = _mm512_set1_epi32(x); }
  WEFT_TARGET_AVX512 static void add_products(vec& sum, const vec& a, const vec& b) {
    vec total = _mm512_add_epi32(sum, _mm512_madd_epi16(a, b));
    WEFT_FINISH_HERE(total);
    sum = total;
  }
  WEFT_TARGET_AVX512 static void scale(__m512& out, const vec& sum, const __m512& by) {
    out = _mm512_mul_ps(_mm512_maskz_cvtepi32_ps(0xFFFF, sum), by);
  }
};

/// AVX-512 with the instruction that multiplies pairs and adds them to a sum. Its results are the
/// same.
struct vnni_target : avx512_target {
  template <class Kernel>
  WEFT_TARGET_VNNI WEFT_FLATTEN static void enter(const typename Kernel::arguments& args) {
    Kernel::template run<vnni_target>(args);
  }

  static bool is_chosen(isa_level at) {
    constexpr std::uint32_t vnni_bit = 1U << 11;
    static constinit std::atomic<int> is_present{-1};  // no guard, as in `dispatch_isa`
    if (is_present < 0)
      is_present = cpu_isa() == level && (read_cpuid(7).ecx & vnni_bit) != 0 ? 1 : 0;
    return at == level && is_present == 1;
  }
};

template <>
struct pair_lanes<vnni_target> : pair_lanes<avx512_target> {
  WEFT_TARGET_VNNI static void add_products(vec& sum, const vec& a, const vec& b) {
#if defined(__GNUC__) && !defined(__clang__)
    // Given the intrinsic, g++ 12 copies each sum to another register and back.
    vec total = sum;
    __asm__("vpdpwssd %2, %1, %0" : "+v"(total) : "v"(a), "v"(b));
    sum = total;
#else
    sum = _mm512_dpwssd_epi32(sum, a, b);
#endif
  }
};

#endif

/// `Choose::on<Target>` for the best target of `level` that has `pair_lanes`.
template <class Choose, class... Targets>
const auto& pair_code(isa_level level, target_list<Targets...> /*compiled*/) {
  static constexpr std::array tables = {&Choose::template on<Targets>...};
#if !defined(WEFT_ISA_NEON)
  if (vnni_target::is_chosen(level)) return Choose::template on<vnni_target>;
#endif
  return *tables[static_cast<std::size_t>(target_index(level))];
}

}  // namespace dispatch
}  // namespace WEFT_ISA
}  // namespace weft::detail
