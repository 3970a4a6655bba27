// The 16-bit floating types. They only store: arithmetic on them happens in `float`.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include <weft/base/index.hpp>

namespace weft {
namespace detail {

/// `value >> shift`, rounded to nearest with ties to even.
constexpr std::uint32_t shift_rounding(std::uint32_t value, std::uint32_t shift) {
  return (value + (1U << (shift - 1)) - 1 + ((value >> shift) & 1U)) >> shift;
}

/// `value` if a `float` holds it, and otherwise its neighbour whose last bit is 1. That is never
/// halfway between two 16-bit floats, so rounding it again gives what rounding `value` would.
template <class T>
constexpr float round_to_odd(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return value;
  } else if constexpr (std::is_integral_v<T>) {
    // The low bits, which a `double` may lose, are folded into one.
    const T folded = (value | ((value & 0x7FF) + 0x7FF)) & ~T{0x7FF};
    const auto real = static_cast<double>(value);
    return round_to_odd(real > -0x1p53 && real < 0x1p53 ? real : static_cast<double>(folded));
  } else {
    const auto nearest = static_cast<float>(value);
    if (nearest == value || value != value) return nearest;
    const bool is_beyond = (nearest > value) == (value > 0);
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - is_beyond) | 1U);
  }
}

/// IEEE 754 binary16.
struct binary16 {
  static constexpr std::uint16_t encode(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = bits & 0x7FFFFFFFU;
    const std::uint32_t exponent = size >> 23;
    std::uint32_t result = 0;
    if (size > 0x7F800000U) {
      result = 0x7E00U | ((size >> 13) & 0x3FFU);
    } else if (exponent >= 127 + 16) {
      result = 0x7C00U;
    } else if (exponent >= 127 - 14) {
      result = shift_rounding(size - ((127U - 15U) << 23), 13);
    } else if (exponent >= 127 - 25) {
      result = shift_rounding((size & 0x7FFFFFU) | 0x800000U, 126 - exponent);
    }
    return static_cast<std::uint16_t>(((bits >> 16) & 0x8000U) | result);
  }

  static constexpr float decode(std::uint16_t bits) {
    const std::uint32_t size = bits & 0x7FFFU;
    std::uint32_t result = (size << 13) + ((127U - 15U) << 23);
    if (size >= 0x7C00U) result = (size << 13) | 0x7F800000U;
    if (size < 0x400U) result = std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
    return std::bit_cast<float>(((bits & 0x8000U) << 16) | result);
  }
};

/// The upper half of a `float`.
struct brain16 {
  static constexpr std::uint16_t encode(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    return static_cast<std::uint16_t>(is_nan ? (bits >> 16) | 0x40U : shift_rounding(bits, 16));
  }

  static constexpr float decode(std::uint16_t bits) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16);
  }
};

template <class Format>
struct half {
  std::uint16_t bits;

  half() = default;

  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T> || plain_enum<T>>>
  constexpr half(T value) : bits(Format::encode(round_to_odd(+value))) {}

  template <class Other>
  constexpr explicit half(half<Other> value) : half(static_cast<float>(value)) {}

  static constexpr half from_bits(std::uint16_t bits) { return std::bit_cast<half>(bits); }

  constexpr operator float() const { return Format::decode(bits); }

  constexpr half& operator+=(float x) { return *this = *this + x; }
  constexpr half& operator-=(float x) { return *this = *this - x; }
  constexpr half& operator*=(float x) { return *this = *this * x; }
  constexpr half& operator/=(float x) { return *this = *this / x; }
};

}  // namespace detail

using f16 = detail::half<detail::binary16>;
using bf16 = detail::half<detail::brain16>;

}  // namespace weft
