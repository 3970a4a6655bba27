// Integer dot products for kernels that are chosen at run time.
//
// A lane of `pair_lanes<Target>` holds two 16-bit integers, or one 32-bit sum. There are as many as
// the target has `float` lanes.
//
//   zero(v)  splat(v, p)            p[0] and p[1] in every lane
//   load(v, p)                      widens two bytes into each lane
//   add_products(sum, a, b)         sum += a[0] * b[0] + a[1] * b[1]
//   to_float(out, sum)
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

#if defined(WEFT_ISA_NEON)

template <>
struct pair_lanes<neon_target> {
  using vec = int32x4_t;

  static void zero(vec& v) { v = vdupq_n_s32(0); }
  static void splat(vec& v, const std::int16_t* p) { v = vdupq_n_s32(pair_at(p)); }
  static void load(vec& v, const std::int8_t* p) {
    v = vreinterpretq_s32_s16(vmovl_s8(vld1_s8(p)));
  }
  static void add_products(vec& sum, const vec& a, const vec& b) {
    const int16x8_t x = vreinterpretq_s16_s32(a);
    const int16x8_t y = vreinterpretq_s16_s32(b);
    sum = vaddq_s32(sum,
                    vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)));
  }
  static void to_float(float32x4_t& out, const vec& sum) { out = vcvtq_f32_s32(sum); }
};

#else

template <>
struct pair_lanes<sse2_target> {
  using vec = __m128i;

  static void zero(vec& v) { v = _mm_setzero_si128(); }
  static void splat(vec& v, const std::int16_t* p) { v = _mm_set1_epi32(pair_at(p)); }
  static void load(vec& v, const std::int8_t* p) {
    const vec bytes = _mm_loadu_si64(p);
    v = _mm_srai_epi16(_mm_unpacklo_epi8(bytes, bytes), 8);
  }
  static void add_products(vec& sum, const vec& a, const vec& b) {
    vec total = _mm_add_epi32(sum, _mm_madd_epi16(a, b));
    WEFT_FINISH_HERE(total);
    sum = total;
  }
  static void to_float(__m128& out, const vec& sum) { out = _mm_cvtepi32_ps(sum); }
};

template <>
struct pair_lanes<avx2_target> {
  using vec = __m256i;

  WEFT_TARGET_AVX2 static void zero(vec& v) { v = _mm256_setzero_si256(); }
  WEFT_TARGET_AVX2 static void splat(vec& v, const std::int16_t* p) {
    v = _mm256_set1_epi32(pair_at(p));
  }
  WEFT_TARGET_AVX2 static void load(vec& v, const std::int8_t* p) {
    v = _mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(p)));
  }
  WEFT_TARGET_AVX2 static void add_products(vec& sum, const vec& a, const vec& b) {
    vec total = _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
    WEFT_FINISH_HERE(total);
    sum = total;
  }
  WEFT_TARGET_AVX2 static void to_float(__m256& out, const vec& sum) {
    out = _mm256_cvtepi32_ps(sum);
  }
};

template <>
struct pair_lanes<avx512_target> {
  using vec = __m512i;

  WEFT_TARGET_AVX512 static void zero(vec& v) { v = _mm512_setzero_si512(); }
  WEFT_TARGET_AVX512 static void splat(vec& v, const std::int16_t* p) {
    v = _mm512_set1_epi32(pair_at(p));
  }
  WEFT_TARGET_AVX512 static void load(vec& v, const std::int8_t* p) {
    v = _mm512_cvtepi8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(p)));
  }
  WEFT_TARGET_AVX512 static void add_products(vec& sum, const vec& a, const vec& b) {
    vec total = _mm512_add_epi32(sum, _mm512_madd_epi16(a, b));
    WEFT_FINISH_HERE(total);
    sum = total;
  }
  WEFT_TARGET_AVX512 static void to_float(__m512& out, const vec& sum) {
    out = _mm512_maskz_cvtepi32_ps(0xFFFF, sum);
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
