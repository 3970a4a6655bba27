// The integer type of sizes, strides and indices, and arithmetic on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace weft {

using index_t = std::int64_t;

/// Stands for a size that is known only at run time: `shaped<float, dyn, 768>`.
inline constexpr index_t dyn = -1;

inline constexpr int max_rank = 8;

namespace detail {

/// An `enum` that C++ treats as an integer: one that is not an `enum class`.
template <class E>
concept plain_enum = std::is_enum_v<E> && std::is_convertible_v<E, int>;

/// What may be given as a size, an index or a seed.
template <class I>
concept whole_number = std::is_integral_v<I> || plain_enum<I>;

inline constexpr index_t cache_line = 64;

constexpr index_t ceil_div(index_t a, index_t b) { return (a + b - 1) / b; }
constexpr index_t round_up(index_t a, index_t multiple) { return ceil_div(a, multiple) * multiple; }
constexpr index_t lesser(index_t a, index_t b) { return b < a ? b : a; }
constexpr index_t greater(index_t a, index_t b) { return a < b ? b : a; }
constexpr index_t magnitude(index_t a) { return a < 0 ? -a : a; }
constexpr index_t clamped(index_t a, index_t low, index_t high) {
  return greater(low, lesser(a, high));
}

template <class T>
inline constexpr index_t size_of = static_cast<index_t>(sizeof(T));

/// An array with signed indices that may have no elements. It is cheaper to compile than
/// `std::array`, and can be a template argument.
template <class T, int N>
struct list {
  T items[N > 0 ? static_cast<std::size_t>(N) : 1];

  constexpr T& operator[](index_t i) { return items[i]; }
  constexpr const T& operator[](index_t i) const { return items[i]; }
  constexpr T* begin() { return items; }
  constexpr T* end() { return items + N; }
  constexpr const T* begin() const { return items; }
  constexpr const T* end() const { return items + N; }
};

}  // namespace detail
}  // namespace weft
