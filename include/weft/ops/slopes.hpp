// How an elementwise operation states its derivative. It has one of these two members, or else it
// does not compile on variables:
//
// - `slopes`, an array with a `plain_slope` for each operand, if they are that simple.
// - `slope(wrt<K>, y, operands...)` for each operand `K`, where `y` is the result. It is written on
//   the primitives of `apply`, for floating lanes. A parameter that it has no use for is `unread`,
//   and it reads one to three. It returns the derivative; or a mask, for a derivative that is 1
//   where that holds and 0 elsewhere; or `no_slope`.
//
// An operation whose `slope` is a number that is 0 where it leaves an operand out also has
// `selects = true`. No infinity or NaN then reaches that operand, as with a mask.
// One whose `slope` costs much more or less than it does has a `slope_cost`.
#pragma once

#include <cstdint>

namespace weft::detail {

/// Names a value that a slope reads.
enum class slope_input : std::int8_t { none = -1, first, second, third, result };

/// The derivative `times * factor / divisor`.
struct plain_slope {
  double times = 1;
  slope_input factor = slope_input::none;
  slope_input divisor = slope_input::none;
  /// It is 0 unless this operand is true, or where that one is.
  slope_input when = slope_input::none;
  slope_input unless = slope_input::none;
};

template <int K>
struct wrt {};

/// A value that only such parameters take is neither saved nor computed again.
struct unread {
  unread() = default;
  template <class V>
  unread(const V& /*value*/) {}
};

/// The derivative is 0 wherever it exists.
struct no_slope {};

}  // namespace weft::detail
