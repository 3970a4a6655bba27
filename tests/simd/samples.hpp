// Inputs and scalar definitions shared by the tests of primitives.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

namespace samples {

/// 64 values: the edges of `T` and of what it converts to, then seeded ones of every size.
template <class T>
std::vector<T> values() {
  using limits = std::numeric_limits<T>;
  std::vector<T> result{
      0, 1, 2, 7, static_cast<T>(-1), static_cast<T>(-7), limits::max(), limits::lowest()};
  if constexpr (std::is_floating_point_v<T>) {
    for (const double x : {0.3, 0.5, 1.5, 2.5, 0x1p23 - 0.5, 0x1p31, 0x1p31 - 0.5, 0x1p32,
                           0x1p51 - 0.25, 0x1p51, 0x1p52 - 0.5, 0x1p63, 0x1p64, 3e9, 1e19}) {
      result.insert(result.end(), {static_cast<T>(x), static_cast<T>(-x)});
    }
    result.insert(result.end(), {-T{0}, limits::infinity(), -limits::infinity(),
                                 limits::quiet_NaN(), limits::denorm_min()});
  } else {
    // The last two round wrongly if they reach `float` by way of `double`.
    for (const std::uint64_t x : {0x80000000ULL, 0xFFFFFFFFULL, 0x1000001ULL, 0x100000000ULL,
                                  0x4000004000000001ULL, 0xBFFFFFBFFFFFFFFFULL}) {
      result.push_back(static_cast<T>(x));
    }
  }
  std::mt19937_64 random(sizeof(T));
  while (result.size() < 64) {
    const auto bits = static_cast<std::int64_t>(random());
    const auto whole = static_cast<T>(bits >> (random() % 60));
    result.push_back(std::is_floating_point_v<T> ? static_cast<T>(whole / 8) : whole);
  }
  return result;
}

/// The same bits, or both NaN.
template <class T>
bool same(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
  } else {
    return a == b;
  }
}

/// `static_cast`, saturating from floating types to integers, with 0 for NaN.
template <class U, class T>
U converted(T x) {
  if constexpr (std::is_floating_point_v<T> && std::is_integral_v<U>) {
    using limits = std::numeric_limits<U>;
    if (std::isnan(x)) return 0;
    if (x >= std::ldexp(T{1}, limits::digits)) return limits::max();
    if (x <= static_cast<T>(limits::min())) return limits::min();
  }
  return static_cast<U>(x);
}

/// The type in which arithmetic on `T` wraps.
template <class T>
using wrapping_t = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                               std::type_identity<T>>::type;

template <class T>
T negated(T a) {
  return static_cast<T>(-static_cast<wrapping_t<T>>(a));
}

template <class T>
T quotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) return 0;
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return negated(a);
  }
  return a / b;
}

template <class T>
T size_of(T a) {
  if constexpr (std::is_floating_point_v<T>) return std::abs(a);
  return a > 0 ? a : std::is_signed_v<T> ? negated(a) : a;
}

}  // namespace samples
