// What xsimd lacks, or gets wrong in some release, on NEON. native.hpp states the contracts.
#pragma once

#include <cstring>

#include <weft/simd/native/register.hpp>

#if defined(WEFT_ISA_NEON)

namespace weft::detail::native {
inline namespace WEFT_ISA {

inline constexpr const char* isa_name = "neon";
inline constexpr bool has_fma = true;
inline constexpr bool has_scale = false;
inline constexpr bool has_lookup = false;
inline constexpr bool has_f16 = true;
inline constexpr bool has_wide_conversions = true;
template <class E>
inline constexpr bool has_masked_loads = false;

template <class T>
using mask_reg = reg<bits_t<T>>;

template <class T>
WEFT_INLINE mask_reg<T> equal(reg<T> a, reg<T> b) {
  return (a == b).data;
}
template <class T>
WEFT_INLINE mask_reg<T> unequal(reg<T> a, reg<T> b) {
  return ~native::equal(a, b);
}
template <class T>
WEFT_INLINE mask_reg<T> less(reg<T> a, reg<T> b) {
  return (a < b).data;
}
template <class T>
WEFT_INLINE mask_reg<T> less_equal(reg<T> a, reg<T> b) {
  return (a <= b).data;
}

template <class T>
WEFT_INLINE reg<T> blend(mask_reg<T> m, reg<T> a, reg<T> b) {
  return as<T>(reg<u32>(vbslq_u32(as<u32>(m).data, as<u32>(a).data, as<u32>(b).data)));
}

template <class T>
WEFT_INLINE bool any_lane(reg<T> m) {
  return vmaxvq_u32(as<u32>(m).data) != 0;
}

template <class T>
WEFT_INLINE mask_reg<T> first_lanes(int count) {
  constexpr i32 wide = sizeof(T) / 8;
  constexpr i32 lane[] = {0, 1 >> wide, 2 >> wide, 3 >> wide};
  return as<bits_t<T>>(reg<u32>(vcltq_s32(vld1q_s32(lane), vdupq_n_s32(count))));
}

template <class T>
WEFT_INLINE reg<T> multiply_integers(reg<T> a, reg<T> b) {
  if constexpr (sizeof(T) == 4) {
    return a * b;
  } else {
    return as<T>(lane_by_lane<u64>(as<u64>(a), as<u64>(b), [](u64 x, u64 y) { return x * y; }));
  }
}

/// A negative count shifts to the right.
template <class T>
WEFT_INLINE reg<T> shift_left(reg<T> a, int n) {
  if constexpr (std::is_same_v<T, i32>) return vshlq_s32(a.data, vdupq_n_s32(n));
  if constexpr (std::is_same_v<T, u32>) return vshlq_u32(a.data, vdupq_n_s32(n));
  if constexpr (std::is_same_v<T, i64>) return vshlq_s64(a.data, vdupq_n_s64(n));
  if constexpr (std::is_same_v<T, u64>) return vshlq_u64(a.data, vdupq_n_s64(n));
}

template <class T>
WEFT_INLINE reg<T> shift_right(reg<T> a, int n) {
  return native::shift_left(a, -n);
}

template <class T>
WEFT_INLINE reg<T> lesser(reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) return vminq_f32(a.data, b.data);
  if constexpr (std::is_same_v<T, double>) return vminq_f64(a.data, b.data);
  if constexpr (std::is_same_v<T, i32>) return vminq_s32(a.data, b.data);
  if constexpr (std::is_same_v<T, u32>) return vminq_u32(a.data, b.data);
  if constexpr (!is_real<T> && sizeof(T) == 8) return native::blend(native::less(a, b), a, b);
}

template <class T>
WEFT_INLINE reg<T> greater(reg<T> a, reg<T> b) {
  if constexpr (std::is_same_v<T, float>) return vmaxq_f32(a.data, b.data);
  if constexpr (std::is_same_v<T, double>) return vmaxq_f64(a.data, b.data);
  if constexpr (std::is_same_v<T, i32>) return vmaxq_s32(a.data, b.data);
  if constexpr (std::is_same_v<T, u32>) return vmaxq_u32(a.data, b.data);
  if constexpr (!is_real<T> && sizeof(T) == 8) return native::blend(native::less(b, a), a, b);
}

template <class T>
WEFT_INLINE reg<T> square_root(reg<T> a) {
  if constexpr (sizeof(T) == 4) return vsqrtq_f32(a.data);
  if constexpr (sizeof(T) == 8) return vsqrtq_f64(a.data);
}

template <class T>
WEFT_INLINE reg<T> multiply_add(reg<T> a, reg<T> b, reg<T> c) {
  if constexpr (sizeof(T) == 4) return vfmaq_f32(c.data, a.data, b.data);
  if constexpr (sizeof(T) == 8) return vfmaq_f64(c.data, a.data, b.data);
}

template <class T>
WEFT_INLINE reg<T> multiply_deduct(reg<T> a, reg<T> b, reg<T> c) {
  if constexpr (sizeof(T) == 4) return vfmsq_f32(c.data, a.data, b.data);
  if constexpr (sizeof(T) == 8) return vfmsq_f64(c.data, a.data, b.data);
}

template <rounding Mode>
WEFT_INLINE reg<float> round(reg<float> a) {
  if constexpr (Mode == rounding::nearest) return vrndnq_f32(a.data);
  if constexpr (Mode == rounding::down) return vrndmq_f32(a.data);
  if constexpr (Mode == rounding::up) return vrndpq_f32(a.data);
  if constexpr (Mode == rounding::toward_zero) return vrndq_f32(a.data);
}

template <rounding Mode>
WEFT_INLINE reg<double> round(reg<double> a) {
  if constexpr (Mode == rounding::nearest) return vrndnq_f64(a.data);
  if constexpr (Mode == rounding::down) return vrndmq_f64(a.data);
  if constexpr (Mode == rounding::up) return vrndpq_f64(a.data);
  if constexpr (Mode == rounding::toward_zero) return vrndq_f64(a.data);
}

template <class U, class T>
WEFT_INLINE reg<U> to_real(reg<T> a) {
  if constexpr (std::is_same_v<T, i32>) return vcvtq_f32_s32(a.data);
  if constexpr (std::is_same_v<T, u32>) return vcvtq_f32_u32(a.data);
  if constexpr (std::is_same_v<T, i64>) return vcvtq_f64_s64(a.data);
  if constexpr (std::is_same_v<T, u64>) return vcvtq_f64_u64(a.data);
}

WEFT_INLINE reg<i32> truncate(reg<float> a) { return vcvtq_s32_f32(a.data); }
WEFT_INLINE reg<i64> truncate(reg<double> a) { return vcvtq_s64_f64(a.data); }

template <class U, int Half, class T>
WEFT_INLINE reg<U> widen(reg<T> a) {
  if constexpr (is_real<T>) {
    return Half ? vcvt_high_f64_f32(a.data) : vcvt_f64_f32(vget_low_f32(a.data));
  } else if constexpr (is_real<U>) {
    return to_real<double>(widen<i64, Half>(a));
  } else if constexpr (std::is_signed_v<T>) {
    return as<U>(reg<i64>(Half ? vmovl_high_s32(a.data) : vmovl_s32(vget_low_s32(a.data))));
  } else {
    return as<U>(reg<u64>(Half ? vmovl_high_u32(a.data) : vmovl_u32(vget_low_u32(a.data))));
  }
}

WEFT_INLINE reg<float> narrow(reg<double> low, reg<double> high) {
  return vcvt_high_f32_f64(vcvt_f32_f64(low.data), high.data);
}

WEFT_INLINE reg<u32> narrow(reg<u64> low, reg<u64> high) {
  return vuzp1q_u32(as<u32>(low).data, as<u32>(high).data);
}

template <int Bytes>
WEFT_INLINE reg<u32> swap_neighbours(reg<u32> a) {
  return Bytes == 8 ? vextq_u32(a.data, a.data, 2) : vrev64q_u32(a.data);
}

template <class E>
WEFT_INLINE reg<i32> load_widened(const E* p) {
  u64 raw = 0;
  std::memcpy(&raw, p, 4 * sizeof(E));
  if constexpr (std::is_signed_v<E>) {
    return vmovl_s16(sizeof(E) == 1 ? vget_low_s16(vmovl_s8(vcreate_s8(raw))) : vcreate_s16(raw));
  } else {
    return vreinterpretq_s32_u32(
        vmovl_u16(sizeof(E) == 1 ? vget_low_u16(vmovl_u8(vcreate_u8(raw))) : vcreate_u16(raw)));
  }
}

template <class E>
WEFT_INLINE void store_narrowed(E* p, reg<i32> a) {
  const int16x4_t words = vmovn_s32(a.data);
  if constexpr (sizeof(E) == 1) {
    const u32 four = vget_lane_u32(vreinterpret_u32_s8(vmovn_s16(vcombine_s16(words, words))), 0);
    std::memcpy(p, &four, 4);
  } else {
    vst1_s8(reinterpret_cast<std::int8_t*>(p), vreinterpret_s8_s16(words));
  }
}

WEFT_INLINE reg<float> load_f16(const void* p) {
  return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(static_cast<const std::uint8_t*>(p))));
}

WEFT_INLINE void store_f16(void* p, reg<float> a) {
  vst1_u8(static_cast<std::uint8_t*>(p), vreinterpret_u8_f16(vcvt_f16_f32(a.data)));
}

WEFT_INLINE reg<u32> load_bytes(const void* p) {
  return vreinterpretq_u32_u8(vld1q_u8(static_cast<const std::uint8_t*>(p)));
}
WEFT_INLINE void store_bytes(void* p, reg<u32> a) {
  vst1q_u8(static_cast<std::uint8_t*>(p), vreinterpretq_u8_u32(a.data));
}
WEFT_INLINE void stream_bytes(void* p, reg<u32> a) { store_bytes(p, a); }
WEFT_INLINE reg<u32> load_quads(const char* p, std::ptrdiff_t /*step*/) { return load_bytes(p); }
WEFT_INLINE void store_quads(char* p, std::ptrdiff_t /*step*/, reg<u32> a) { store_bytes(p, a); }

template <int Bytes, int Half>
WEFT_INLINE reg<u32> zip(reg<u32> a, reg<u32> b) {
  if constexpr (Bytes == 1) {
    const uint8x16_t x = vreinterpretq_u8_u32(a.data);
    const uint8x16_t y = vreinterpretq_u8_u32(b.data);
    return vreinterpretq_u32_u8(Half ? vzip2q_u8(x, y) : vzip1q_u8(x, y));
  } else if constexpr (Bytes == 2) {
    const uint16x8_t x = vreinterpretq_u16_u32(a.data);
    const uint16x8_t y = vreinterpretq_u16_u32(b.data);
    return vreinterpretq_u32_u16(Half ? vzip2q_u16(x, y) : vzip1q_u16(x, y));
  } else if constexpr (Bytes == 4) {
    return Half ? vzip2q_u32(a.data, b.data) : vzip1q_u32(a.data, b.data);
  } else {
    const uint64x2_t x = as<u64>(a).data;
    const uint64x2_t y = as<u64>(b).data;
    return vreinterpretq_u32_u64(Half ? vzip2q_u64(x, y) : vzip1q_u64(x, y));
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::native

#endif
