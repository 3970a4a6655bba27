// Conversions between all lane types, and integer division, which rests on them.
#pragma once

#include <weft/simd/native/native.hpp>

namespace weft::detail::native {
inline namespace WEFT_ISA {

/// 2 to the number of value bits of the signed integer that is as wide as `T`.
template <class T>
inline constexpr T signed_limit = static_cast<T>(sign_bit<T>);

template <class U, class T>
WEFT_INLINE reg<U> integer_to_real(reg<T> a) {
  if constexpr (has_wide_conversions || std::is_same_v<T, i32>) {
    return to_real<U>(a);
  } else if constexpr (sizeof(T) == 4) {
    const reg<float> high = to_real<float>(as<i32>(native::shift_right(a, 16)));
    return native::opaque(high * reg<float>(65536.0F)) +
           to_real<float>(as<i32>(a & reg<T>(0xFFFFU)));
  } else {
    // Each half becomes the mantissa of a power of two, which is then taken off exactly.
    constexpr u64 bias = std::is_signed_v<T> ? 0x80000000U : 0;
    constexpr double offset = 0x1p84 + 0x1p52 + (std::is_signed_v<T> ? 0x1p63 : 0);
    const reg<u64> high =
        native::shift_right(as<u64>(a), 32) ^ reg<u64>(0x4530000000000000U | bias);
    const reg<u64> low = (as<u64>(a) & reg<u64>(0xFFFFFFFFU)) | reg<u64>(0x4330000000000000U);
    return native::opaque(as<double>(high) - reg<double>(offset)) + as<double>(low);
  }
}

/// The integer part of a value below 2^51, in the low bits of the lane.
WEFT_INLINE reg<u64> integer_bits(reg<double> a) {
  return as<u64>(opaque(native::round<rounding::toward_zero>(a)) + reg<double>(0x1.8p52));
}

/// Truncates and saturates; NaN gives 0.
template <class U, class T>
WEFT_INLINE reg<U> real_to_integer(reg<T> a) {
  const reg<T> limit(signed_limit<T>);
  if constexpr (std::is_unsigned_v<U>) {
    const auto large = native::less_equal(limit, a);
    const reg<T> reduced = native::blend(large, a - limit, native::greater(reg<T>(T{0}), a));
    const reg<U> low = as<U>(real_to_integer<signed_t<T>>(reduced));
    return native::blend(large, low | reg<U>(sign_bit<T>), low);
  } else {
    if constexpr (!has_wide_conversions && sizeof(T) == 8) {
      if (!native::any_lane(~native::less(native::absolute(a), reg<T>(0x1p51)))) [[likely]]
        return as<U>(integer_bits(a) - as<u64>(reg<T>(0x1.8p52)));
    }
    // Compilers fold an out-of-range conversion as they please, so none is made.
    const reg<T> safe = native::blend(native::less(native::absolute(a), limit), a, reg<T>(T{0}));
    reg<U> result;
    if constexpr (has_wide_conversions || sizeof(T) == 4) {
      result = native::truncate(safe);
    } else {
      result = lane_by_lane<U>(safe, safe, [](T x, T /*unused*/) { return static_cast<U>(x); });
    }
    result =
        native::blend(native::less_equal(limit, a), reg<U>(static_cast<U>(~sign_bit<T>)), result);
    return native::blend(native::less_equal(a, native::negate(limit)),
                         reg<U>(static_cast<U>(sign_bit<T>)), result);
  }
}

/// Between lanes of one size.
template <class U, class T>
WEFT_INLINE reg<U> convert(reg<T> a) {
  if constexpr (is_real<T> == is_real<U>) {
    return as<U>(a);
  } else if constexpr (is_real<U>) {
    return integer_to_real<U>(a);
  } else {
    return real_to_integer<U>(a);
  }
}

/// One half of a register of 32-bit lanes, as 64-bit lanes.
template <class U, int Half, class T>
WEFT_INLINE reg<U> convert_half(reg<T> a) {
  if constexpr (is_real<T>) {
    return native::convert<U>(widen<double, Half>(a));
  } else if constexpr (is_real<U> && std::is_unsigned_v<T>) {
    return widen<double, Half>(as<i32>(a ^ reg<T>(sign_bit<T>))) + reg<double>(0x1p31);
  } else {
    return widen<U, Half>(a);
  }
}

/// A 64-bit lane in the form that `narrow` turns into the `U` nearest to it.
template <class U, class T>
WEFT_INLINE auto ready_to_narrow(reg<T> a) {
  if constexpr (is_real<T> && is_real<U>) {
    return a;
  } else if constexpr (is_real<T>) {
    const reg<T> number = native::blend(native::equal(a, a), a, reg<T>(0.0));
    const reg<T> lowest(std::is_signed_v<U> ? -0x1p31 : 0.0);
    const reg<T> highest((std::is_signed_v<U> ? 0x1p31 : 0x1p32) - 1);
    return integer_bits(native::lesser(highest, native::greater(lowest, number)));
  } else if constexpr (is_real<U>) {
    // Folding the bits that a double would lose into one keeps the value from being rounded twice.
    const reg<T> lost(T{0x7FF});
    const reg<T> sticky = (a | ((a & lost) + lost)) & reg<T>(~T{0x7FF});
    const auto exact = native::less(as<u64>(native::absolute(a)), reg<u64>(u64{1} << 53));
    return integer_to_real<double>(native::blend(exact, a, sticky));
  } else {
    return as<u64>(a);
  }
}

/// Two registers of 64-bit lanes, as one of 32-bit lanes.
template <class U, class T>
WEFT_INLINE reg<U> convert_pair(reg<T> low, reg<T> high) {
  return as<U>(native::narrow(ready_to_narrow<U>(low), ready_to_narrow<U>(high)));
}

/// Integers truncate; dividing one by zero gives 0, and the lowest by -1 wraps.
template <class T>
WEFT_INLINE reg<T> divide(reg<T> a, reg<T> b) {
  if constexpr (is_real<T>) {
    return exact_quotient(a, b);
  } else if constexpr (sizeof(T) == 4) {
    const reg<u32> quotient = native::narrow(
        integer_bits(exact_quotient(convert_half<double, 0>(a), convert_half<double, 0>(b))),
        integer_bits(exact_quotient(convert_half<double, 1>(a), convert_half<double, 1>(b))));
    const reg<T> zero(T{0});
    return native::blend(native::equal(b, zero), zero, as<T>(quotient));
  } else {
    return lane_by_lane<T>(a, b, [](T x, T y) {
      if (std::is_signed_v<T> && y == static_cast<T>(-1))
        return static_cast<T>(0 - static_cast<u64>(x));
      return y == 0 ? T{0} : x / y;
    });
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::native
