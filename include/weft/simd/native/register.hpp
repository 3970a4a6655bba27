// One vector register of the target instruction set, and what is written alike for all of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <weft/base/config.hpp>

// xsimd calls functions named `min` and `max`, which <windows.h> defines as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
#include <xsimd/xsimd.hpp>
#pragma pop_macro("max")
#pragma pop_macro("min")

#if defined(__GNUC__) && \
    (defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__))
#define WEFT_UNSAFE_MATH 1
#endif

namespace weft::detail::native {
inline namespace WEFT_ISA {

#if defined(WEFT_ISA_AVX512)
using arch = xsimd::avx512bw;
inline constexpr int register_bytes = 64;
#elif defined(WEFT_ISA_AVX2)
using arch = xsimd::avx2;
inline constexpr int register_bytes = 32;
#elif defined(WEFT_ISA_SSE2)
using arch = xsimd::sse2;
inline constexpr int register_bytes = 16;
#else
using arch = xsimd::neon64;
inline constexpr int register_bytes = 16;
#endif

template <class T>
using reg = xsimd::batch<T, arch>;

template <class T>
inline constexpr int lanes_of = register_bytes / static_cast<int>(sizeof(T));

template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T>;

/// The unsigned and the signed integer as wide as the lane type `T`.
template <class T>
using bits_t = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
template <class T>
using signed_t = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;

enum class rounding { nearest, down, up, toward_zero };

/// The same bits, as lanes of another type.
template <class U, class T>
WEFT_INLINE reg<U> as(reg<T> a) {
  return __builtin_bit_cast(typename reg<U>::register_type, a.data);
}

/// Hides where a value came from, at no cost, so that the compiler cannot fuse or reassociate
/// the operation that made it with one that uses it.
template <class T>
WEFT_INLINE reg<T> opaque(reg<T> a) {
  auto raw = a.data;
#if defined(__GNUC__) && defined(WEFT_ISA_NEON)
  __asm__("" : "+w"(raw));
#elif defined(__GNUC__) && defined(WEFT_ISA_AVX512)
  __asm__("" : "+v"(raw));
#elif defined(__GNUC__)
  __asm__("" : "+x"(raw));
#endif
  return raw;
}

/// `opaque` where the compiler's flags allow it to rewrite floating-point sums.
template <class T>
WEFT_INLINE reg<T> ordered(reg<T> a) {
#if defined(WEFT_UNSAFE_MATH)
  if constexpr (is_real<T>) return native::opaque(a);
#endif
  return a;
}

/// Applies a scalar function to each pair of lanes, for what no instruction does.
template <class U, class T, class F>
WEFT_INLINE reg<U> lane_by_lane(reg<T> a, reg<T> b, F f) {
  T left[sizeof(a) / sizeof(T)];
  T right[sizeof(a) / sizeof(T)];
  U result[sizeof(a) / sizeof(T)];
  a.store_unaligned(left);
  b.store_unaligned(right);
  for (int i = 0; i < lanes_of<T>; ++i) result[i] = f(left[i], right[i]);
  return reg<U>::load_unaligned(result);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::native
