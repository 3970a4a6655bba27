// Element types: which there are, what they are computed in, and how two of them promote.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include <weft/base/half.hpp>

namespace weft {
namespace detail {

template <class T>
concept half_element = std::is_same_v<T, f16> || std::is_same_v<T, bf16>;

template <class T>
concept floating_element = std::is_same_v<T, float> || std::is_same_v<T, double> || half_element<T>;

template <class T>
concept integer_element = std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;

}  // namespace detail

/// What a tensor can hold.
template <class T>
concept element =
    detail::floating_element<T> || detail::integer_element<T> || std::is_same_v<T, bool>;

namespace detail {

/// An element type as a value, so that rules about types are ordinary functions.
enum class dtype : std::uint8_t {
  boolean,
  u8,
  u16,
  u32,
  u64,
  i8,
  i16,
  i32,
  i64,
  f16,
  bf16,
  f32,
  f64
};

enum class type_kind { boolean, integer, floating };

constexpr type_kind kind_of(dtype type) {
  if (type == dtype::boolean) return type_kind::boolean;
  return type < dtype::f16 ? type_kind::integer : type_kind::floating;
}

constexpr bool is_signed_integer(dtype type) { return type >= dtype::i8 && type <= dtype::i64; }

constexpr int bytes_of(dtype type) {
  constexpr int bytes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return bytes[static_cast<int>(type)];
}

constexpr std::string_view name_of(dtype type) {
  constexpr const char* names[] = {"bool",  "uint8", "uint16", "uint32", "uint64", "int8",  "int16",
                                   "int32", "int64", "f16",    "bf16",   "float",  "double"};
  return names[static_cast<int>(type)];
}

constexpr dtype integer_type(bool is_signed, int bytes) {
  const int first = static_cast<int>(is_signed ? dtype::i8 : dtype::u8);
  return static_cast<dtype>(first + std::countr_zero(static_cast<unsigned>(bytes)));
}

template <class T>
inline constexpr dtype dtype_of = integer_type(std::is_signed_v<T>, sizeof(T));
template <plain_enum E>
inline constexpr dtype dtype_of<E> = dtype_of<decltype(+E{})>;
template <>
inline constexpr dtype dtype_of<bool> = dtype::boolean;
template <>
inline constexpr dtype dtype_of<f16> = dtype::f16;
template <>
inline constexpr dtype dtype_of<bf16> = dtype::bf16;
template <>
inline constexpr dtype dtype_of<float> = dtype::f32;
template <>
inline constexpr dtype dtype_of<double> = dtype::f64;

template <dtype Type>
constexpr auto zero_of() {
  if constexpr (Type == dtype::boolean) return false;
  if constexpr (Type == dtype::u8) return std::uint8_t{};
  if constexpr (Type == dtype::u16) return std::uint16_t{};
  if constexpr (Type == dtype::u32) return std::uint32_t{};
  if constexpr (Type == dtype::u64) return std::uint64_t{};
  if constexpr (Type == dtype::i8) return std::int8_t{};
  if constexpr (Type == dtype::i16) return std::int16_t{};
  if constexpr (Type == dtype::i32) return std::int32_t{};
  if constexpr (Type == dtype::i64) return std::int64_t{};
  if constexpr (Type == dtype::f16) return f16{};
  if constexpr (Type == dtype::bf16) return bf16{};
  if constexpr (Type == dtype::f32) return 0.0F;
  if constexpr (Type == dtype::f64) return 0.0;
}

template <dtype Type>
using type_of = decltype(zero_of<Type>());

/// PyTorch's rule. Where it has none (wide unsigned with signed integers), NumPy's.
constexpr dtype promote(dtype a, dtype b) {
  if (a == b) return a;
  if (kind_of(a) != kind_of(b)) return kind_of(a) > kind_of(b) ? a : b;
  if (kind_of(a) == type_kind::floating && bytes_of(a) == bytes_of(b)) return dtype::f32;
  const dtype wider = bytes_of(a) > bytes_of(b) ? a : b;
  if (is_signed_integer(a) == is_signed_integer(b)) return wider;
  if (is_signed_integer(wider) && bytes_of(a) != bytes_of(b)) return wider;
  return bytes_of(wider) == 8 ? dtype::f64 : integer_type(true, 2 * bytes_of(wider));
}

template <class A, class B>
using promote_t = type_of<promote(dtype_of<A>, dtype_of<B>)>;

/// The type that holds a value between two operations: 16-bit floats stay in `float`.
constexpr dtype compute_type(dtype type) {
  return type == dtype::f16 || type == dtype::bf16 ? dtype::f32 : type;
}

template <class T>
using compute_t = type_of<compute_type(dtype_of<T>)>;

/// The type of the vector lanes that carry a value: narrow integers and `bool` widen to 32 bits.
constexpr dtype lane_type(dtype type) {
  if (kind_of(type) == type_kind::floating) return compute_type(type);
  return bytes_of(type) < 4 ? dtype::i32 : type;
}

template <class T>
using lane_t = type_of<lane_type(dtype_of<T>)>;

/// One more than the greatest `Integer`. It is a power of two, so a `Real` holds it exactly.
template <class Real, class Integer>
inline constexpr Real past_greatest =
    2 * static_cast<Real>(std::uint64_t{1} << (std::numeric_limits<Integer>::digits - 1));

/// `static_cast`, but with the values of `cast` where that is undefined: docs/numbers.md gives
/// them.
template <class T, class S>
constexpr T cast_scalar(S value) {
  if constexpr (integer_element<T> && floating_element<S>) {
    using limits = std::numeric_limits<lane_t<T>>;
    const auto real = static_cast<double>(value);
    if (real >= static_cast<double>((limits::max)())) return static_cast<T>((limits::max)());
    if (real <= static_cast<double>(limits::lowest())) return static_cast<T>(limits::lowest());
    return static_cast<T>(real < 0 || real > 0 ? static_cast<lane_t<T>>(real) : 0);
  } else {
    return static_cast<T>(value);
  }
}

/// A C++ scalar as an operation on elements of type `T` holds it. Beside 16-bit floats that is the
/// nearest `float`, unless storing that would give another result than storing `value`.
template <class T, class S>
constexpr compute_t<T> held_scalar(S value) {
  const auto nearest = static_cast<compute_t<T>>(value);
  if constexpr (half_element<T> && !half_element<S>) {
    if (T(nearest).bits != T(value).bits) return round_to_odd(+value);
  }
  return nearest;
}

/// Whether a result of type `from` may be assigned to a destination of type `to` without `cast`.
constexpr bool assignable(dtype from, dtype to) {
  return kind_of(to) == type_kind::floating || promote(from, to) == to;
}

}  // namespace detail
}  // namespace weft
