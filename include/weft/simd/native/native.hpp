// Operations on one register. Each instruction set's header supplies:
//
//   equal unequal less less_equal  give a `mask_reg<T>`, which `blend` and `any_lane` take
//   first_lanes(count)             the lanes below `count`, which may be out of range
//   lesser greater                 give a NaN in the second operand back
//   multiply_add multiply_deduct   c + a * b and c - a * b, rounded once if `has_fma`
//   multiply_integers shift_left shift_right square_root round
//   to_real truncate               within one lane size: int32 only, unless `has_wide_conversions`
//   widen<U, Half> narrow          between one register of 32-bit lanes and two of 64-bit lanes
//   swap_neighbours<Bytes>         exchanges adjacent groups of that many bytes
//   exchange_any<Mask>             `exchange_lanes` as one instruction, on AVX2 and AVX-512
//   load_widened store_narrowed    between 8- or 16-bit integers in memory and 32-bit lanes
//   load_bytes store_bytes stream_bytes
//   load_quads store_quads         each 16 bytes of the register `step` bytes after the last
//   zip<Bytes, Half>               interleaves one half of each 16 bytes of two registers
//   unzip<Bytes, Half>             every other 16 or 32 bytes of two registers, on AVX2 and AVX-512
//   load_f16 store_f16             if `has_f16`
//   load_masked                    the first `count` elements, as they are; if `has_masked_loads`
//   store_masked                   likewise, on AVX-512
//   load_masked_over               likewise for 4 or 8 bytes, with other lanes in place of zeros
//   scale                          if `has_scale`
//   lookup pick                    if `has_lookup`
//
// This header builds the rest from those and from xsimd.
#pragma once

#include <weft/simd/native/avx2.hpp>
#include <weft/simd/native/avx512.hpp>
#include <weft/simd/native/neon.hpp>
#include <weft/simd/native/register.hpp>
#include <weft/simd/native/sse2.hpp>

namespace weft::detail::native {
inline namespace WEFT_ISA {

// Calls to what an instruction set lacks sit in discarded branches, but still need a name to find.
struct absent;
void scale(absent&);
void lookup(absent&);
void pick(absent&);
template <int Bytes, int Half>
void unzip(absent&);
void load_f16(absent&);
void store_f16(absent&);
void load_masked(absent&);
void load_masked_over(absent&);

#if !defined(WEFT_ISA_AVX512)
template <int Half>
WEFT_INLINE reg<u64> widen_mask(reg<u32> m) {
  return widen<u64, Half>(as<i32>(m));
}
WEFT_INLINE reg<u32> narrow_mask(reg<u64> low, reg<u64> high) { return narrow(low, high); }
#endif

/// Gives each 32-bit lane the value of the one whose number differs in the bits of `Mask`.
template <int Mask>
WEFT_INLINE reg<u32> exchange_lanes(reg<u32> a) {
#if defined(WEFT_ISA_AVX512) || defined(WEFT_ISA_AVX2)
  if constexpr ((Mask & (Mask - 1)) != 0) return native::exchange_any<Mask>(a);
#endif
  constexpr int lowest = Mask & -Mask;
  if constexpr (Mask == 0) {
    return a;
  } else {
    return exchange_lanes<Mask - lowest>(swap_neighbours<4 * lowest>(a));
  }
}

template <class T>
inline constexpr bits_t<T> sign_bit = bits_t<T>{1} << (8 * sizeof(T) - 1);

template <class T>
WEFT_INLINE reg<T> zero_unless(mask_reg<T> m, reg<T> a) {
#if defined(WEFT_ISA_AVX512)
  return native::blend(m, a, reg<T>(T{0}));
#else
  return as<T>(m & as<bits_t<T>>(a));
#endif
}

template <class T>
WEFT_INLINE reg<T> multiply(reg<T> a, reg<T> b) {
  if constexpr (is_real<T>) {
    return native::opaque(a * b);
  } else {
    return native::multiply_integers(a, b);
  }
}

template <class T>
WEFT_INLINE reg<T> negate(reg<T> a) {
  if constexpr (is_real<T>) {
#if defined(__GNUC__)
    return -a.data;  // In this form it folds into an FMA.
#else
    return as<T>(as<bits_t<T>>(a) ^ reg<bits_t<T>>(sign_bit<T>));
#endif
  } else {
    return reg<T>(T{0}) - a;
  }
}

template <class T>
WEFT_INLINE reg<T> absolute(reg<T> a) {
  if constexpr (is_real<T>) {
    return as<T>(as<bits_t<T>>(a) & reg<bits_t<T>>(~sign_bit<T>));
  } else if constexpr (std::is_signed_v<T>) {
    return native::greater(a, native::negate(a));
  } else {
    return a;
  }
}

// Unsafe maths lets a compiler estimate these two, unless it cannot see them.
template <class T>
WEFT_INLINE reg<T> exact_quotient(reg<T> a, reg<T> b) {
#if defined(WEFT_UNSAFE_MATH) && !defined(WEFT_ISA_NEON)
  if constexpr (sizeof(T) == 4) {
    auto raw = a.data;
#if defined(__AVX__)
    __asm__("vdivps {%2, %1, %0|%0, %1, %2}" : "=v"(raw) : "v"(a.data), "v"(b.data));
#else
    __asm__("divps {%1, %0|%0, %1}" : "+x"(raw) : "x"(b.data));
#endif
    return raw;
  }
#elif defined(WEFT_ISA_NEON)
  // xsimd 8.1 only estimates this quotient.
  if constexpr (sizeof(T) == 4)
    return native::ordered<T>(vdivq_f32(a.data, native::ordered(b).data));
#endif
  return native::ordered(a / native::ordered(b));
}

template <class T>
WEFT_INLINE reg<T> exact_root(reg<T> a) {
#if defined(WEFT_UNSAFE_MATH) && !defined(WEFT_ISA_NEON)
  if constexpr (sizeof(T) == 4) {
    auto raw = a.data;
#if defined(__AVX__)
    __asm__("vsqrtps %0, %0" : "+v"(raw));
#else
    __asm__("sqrtps %0, %0" : "+x"(raw));
#endif
    return raw;
  }
#endif
  return native::ordered(native::square_root(a));
}

/// Passes a NaN in either operand on.
template <bool Greater, class T>
WEFT_INLINE reg<T> extreme(reg<T> a, reg<T> b) {
  const reg<T> result = Greater ? native::greater(a, b) : native::lesser(a, b);
#if !defined(WEFT_ISA_NEON)
  if constexpr (is_real<T>) return native::blend(native::unequal(a, a), a, result);
#endif
  return result;
}

/// Asks for the line at `offset` bytes from `base`, which need not exist, in the second-level
/// cache.
WEFT_INLINE void prefetch(const void* base, std::ptrdiff_t offset = 0) {
  const auto address = reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(offset);
  const auto* p = reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
#if defined(__GNUC__)
  __builtin_prefetch(p, 0, 2);
#elif defined(WEFT_ISA_NEON)
  __prefetch(p);
#else
  _mm_prefetch(static_cast<const char*>(p), _MM_HINT_T1);
#endif
}

WEFT_INLINE void stream_fence() {
#if !defined(WEFT_ISA_NEON)
  _mm_sfence();
#endif
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::native
