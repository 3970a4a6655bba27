// The base of what a user's `elementwise` function receives.
#pragma once

#include <concepts>

#include <weft/base/config.hpp>

namespace weft {

/// Lets argument-dependent lookup find the operations for a `detail::element_value`.
struct element_value_base {};

namespace detail {

/// `x += y` and its kin, as `x = x + y`.
template <class Self>
struct compound_assignments {
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define WEFT_COMPOUND(op)                        \
  template <class X>                             \
  WEFT_INLINE Self& operator op##=(const X& x) { \
    Self& self = static_cast<Self&>(*this);      \
    return self = self op x;                     \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  WEFT_COMPOUND(+)
  WEFT_COMPOUND(-)
  WEFT_COMPOUND(*)
  WEFT_COMPOUND(/)
  WEFT_COMPOUND(&)
  WEFT_COMPOUND(|)
  WEFT_COMPOUND(^)
#undef WEFT_COMPOUND
};

/// Names the cure where a user's function treats a vector as one number. It does not depend on the
/// vector's width, so it does so once.
struct many_elements : element_value_base {
  /// `std::exp` and its kin have an overload for this type, and no valid function has a use for it.
  template <std::same_as<long double> Number>
  operator Number() const {
    static_assert(sizeof(Number) == 0,
                  "weft::elementwise: the function gets vectors, so call "
                  "weft::exp, not std::exp; or use elementwise_scalar");
    return {};
  }

  template <std::same_as<bool> Truth>
  explicit operator Truth() const {
    static_assert(sizeof(Truth) == 0,
                  "weft::elementwise: the function gets vectors, so use where(c, a, b) in place of "
                  "a branch; or use elementwise_scalar");
    return {};
  }

  // Arithmetic on the result of such a call adds no second error.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define WEFT_GO_ON(op)                                       \
  template <std::same_as<long double> Number>                \
  friend Number operator op(Number /*a*/, many_elements b) { \
    return b;                                                \
  }                                                          \
  template <std::same_as<long double> Number>                \
  friend Number operator op(many_elements a, Number /*b*/) { \
    return a;                                                \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  WEFT_GO_ON(+)
  WEFT_GO_ON(-)
  WEFT_GO_ON(*)
  WEFT_GO_ON(/)
#undef WEFT_GO_ON
};

}  // namespace detail
}  // namespace weft
