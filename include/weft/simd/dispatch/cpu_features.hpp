// Which instruction sets this CPU runs, whatever the compiler's flags were.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include <weft/base/config.hpp>
#include <weft/base/errors.hpp>

#if !defined(WEFT_ISA_NEON) && defined(__GNUC__)
#include <cpuid.h>
#elif !defined(WEFT_ISA_NEON)
#include <intrin.h>
#endif

namespace weft::detail {

/// On x86-64, each level includes those before it.
enum class isa_level { sse2, avx2, avx512, neon };

constexpr std::string_view name_of(isa_level level) {
  constexpr const char* names[] = {"sse2", "avx2", "avx512", "neon"};
  return names[static_cast<int>(level)];
}

/// `level`, lowered to the one that `cap` names. `cap` is the value of WEFT_MAX_ISA, or null.
WEFT_COLD inline isa_level capped(isa_level level, const char* cap) {
  if (cap == nullptr || *cap == '\0' || cap == name_of(level)) return level;
  for (const isa_level named : {isa_level::sse2, isa_level::avx2, isa_level::avx512}) {
    if (cap == name_of(named)) return level == isa_level::neon || level < named ? level : named;
  }
  fail<std::invalid_argument>("WEFT_MAX_ISA", {"expected sse2, avx2 or avx512, not \"", cap, "\""});
}

inline namespace WEFT_ISA {

/// The level that the compiler's flags guarantee.
inline constexpr isa_level build_isa = isa_level::WEFT_ISA;

#if defined(WEFT_ISA_NEON)

inline isa_level cpu_isa() { return isa_level::neon; }

#else

struct cpuid_registers {
  std::uint32_t eax, ebx, ecx, edx;
};

inline cpuid_registers read_cpuid(std::uint32_t leaf, std::uint32_t subleaf = 0) {
#if defined(__GNUC__)
  cpuid_registers r{};
  __cpuid_count(leaf, subleaf, r.eax, r.ebx, r.ecx, r.edx);
  return r;
#else
  cpuid_registers r{};
  __cpuidex(reinterpret_cast<int*>(&r), static_cast<int>(leaf), static_cast<int>(subleaf));
  return r;
#endif
}

/// The registers that the operating system saves on a context switch, as bits of XCR0.
inline std::uint32_t saved_registers() {
#if defined(__GNUC__)
  std::uint32_t low = 0;
  __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
#else
  return static_cast<std::uint32_t>(_xgetbv(0));
#endif
}

/// The widest level that the CPU and the operating system support.
WEFT_COLD inline isa_level cpu_isa() {
  constexpr std::uint32_t fma_xsave_avx_f16c = 1U << 12 | 1U << 27 | 1U << 28 | 1U << 29;
  constexpr std::uint32_t avx2_bit = 1U << 5;
  constexpr std::uint32_t avx512_f_dq_bw_vl = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31;
  constexpr std::uint32_t ymm_state = 0x06;
  constexpr std::uint32_t zmm_state = 0xE6;
  const auto has = [](std::uint32_t bits, std::uint32_t all) { return (bits & all) == all; };

  if (read_cpuid(0).eax < 7 || !has(read_cpuid(1).ecx, fma_xsave_avx_f16c)) return isa_level::sse2;
  const std::uint32_t features = read_cpuid(7).ebx;
  const std::uint32_t state = saved_registers();
  if (!has(features, avx2_bit) || !has(state, ymm_state)) return isa_level::sse2;
  return has(features, avx512_f_dq_bw_vl) && has(state, zmm_state) ? isa_level::avx512
                                                                   : isa_level::avx2;
}

#endif

/// The level that dispatched kernels use: the CPU's, capped by WEFT_MAX_ISA. It is never below the
/// build's, because narrower kernels are not compiled.
inline isa_level dispatch_isa() {
  // Threads may race to the same answer. A static's guard could be left held by a `fork`.
  static constinit std::atomic<int> known{-1};
  int level = known.load(std::memory_order_relaxed);
  if (level < 0) [[unlikely]] {
    const isa_level allowed = capped(cpu_isa(), std::getenv("WEFT_MAX_ISA"));
    known = level = static_cast<int>(allowed < build_isa ? build_isa : allowed);
  }
  return static_cast<isa_level>(level);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
