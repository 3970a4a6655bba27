// What a function that runs at once does with an operand that has a gradient: it gives a variable,
// or it refuses.
#pragma once

#include <type_traits>

#include <weft/expr/node.hpp>

namespace weft {

template <class T, std::size_t Rank>
class variable;

namespace detail {

/// Whether none of the operands has a gradient. If one has, compilation stops with a sentence.
template <class... X>
constexpr bool check_no_gradient() {
  constexpr bool are_plain = !(carries_gradient<X> || ...);
  static_assert(are_plain, "weft: this function has no gradient; use detach(x)");
  return are_plain;
}

/// `tensor<T, Rank>`, or `variable<T, Rank>` if `X` has a gradient.
template <class X, std::size_t Rank, class T = element_t<X>>
using result_from_t = std::conditional_t<carries_gradient<X>, variable<T, Rank>, tensor<T, Rank>>;

}  // namespace detail
}  // namespace weft
