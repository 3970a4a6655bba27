// The targets that this build can dispatch to.
#pragma once

#include <weft/base/config.hpp>
#include <weft/simd/dispatch/avx2.hpp>
#include <weft/simd/dispatch/avx512.hpp>
#include <weft/simd/dispatch/cpu_features.hpp>
#include <weft/simd/dispatch/neon.hpp>
#include <weft/simd/dispatch/sse2.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace dispatch {

template <class... Targets>
struct target_list {};

// From the build's own level upwards: a narrower target could never be chosen.
#if defined(WEFT_ISA_NEON)
using compiled_targets = target_list<neon_target>;
#elif defined(WEFT_ISA_AVX512)
using compiled_targets = target_list<avx512_target>;
#elif defined(WEFT_ISA_AVX2)
using compiled_targets = target_list<avx2_target, avx512_target>;
#else
using compiled_targets = target_list<sse2_target, avx2_target, avx512_target>;
#endif

/// The position of `level` in `compiled_targets`.
constexpr int target_index(isa_level level) {
  return static_cast<int>(level) - static_cast<int>(build_isa);
}

}  // namespace dispatch
}  // namespace WEFT_ISA
}  // namespace weft::detail
