// The target that multiplies pairs of `bf16` and adds them to a `float`, in one instruction.
#pragma once

#include <weft/base/config.hpp>

#if !defined(WEFT_ISA_NEON) && defined(__GNUC__)
#define WEFT_HAS_BF16_DOTS 1

#include <atomic>
#include <cstdint>

#include <weft/simd/dispatch/avx512.hpp>

#define WEFT_TARGET_BF16 \
  [[gnu::target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl,avx512bf16")]]

namespace weft::detail {
inline namespace WEFT_ISA {
namespace dispatch {

/// Only its sums are `float`s. A lane of a factor holds the bits of two `bf16`s.
struct bf16_dot_lanes : avx512_lanes<float> {
  WEFT_TARGET_BF16 static void multiply_add(vec& sum, const vec& a, const vec& b) {
    sum = _mm512_dpbf16_ps(sum, reinterpret_cast<__m512bh>(a), reinterpret_cast<__m512bh>(b));
  }
};

struct bf16_dot_target : avx512_target {
  template <class>
  using lanes = bf16_dot_lanes;

  template <class Kernel>
  WEFT_TARGET_BF16 WEFT_FLATTEN static void enter(const typename Kernel::arguments& args) {
    Kernel::template run<bf16_dot_target>(args);
  }

  /// CPUs that also have AMX run the instruction at half the speed of `float` multiplications.
  static bool is_chosen() {
    constexpr std::uint32_t bf16_bit = 1U << 5;
    constexpr std::uint32_t amx_bit = 1U << 22;
    static constinit std::atomic<int> repays{-1};  // no guard, as in `dispatch_isa`
    if (repays < 0) {
      repays = cpu_isa() == level && read_cpuid(7).eax >= 1 &&
                       (read_cpuid(7, 1).eax & bf16_bit) != 0 && (read_cpuid(7).edx & amx_bit) == 0
                   ? 1
                   : 0;
    }
    return repays == 1;
  }
};

}  // namespace dispatch
}  // namespace WEFT_ISA
}  // namespace weft::detail

#endif
