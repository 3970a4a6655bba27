// How an operation on weak floats becomes the same operation in `double`. expr/weak.hpp says when.
#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/ops/rules.hpp>

namespace weft::detail {

/// When the `float` values of an operation become `double`, if they meet one.
enum class widening : std::uint8_t {
  with_operands,  ///< Unless an operand is floating and not weak.
  always,
  never,      ///< The user chose its type.
  with_body,  ///< A `let`, which is whatever its body is.
};

template <class Op>
inline constexpr widening widening_of = widening::with_operands;

/// `Op`, with `double` wherever its rule says `float`.
template <class Op>
struct in_double : Op {
  template <class... A>
  static constexpr signature types(A... operands) {
    signature s = Op::types(operands...);
    if (s.result == dtype::f32) s.result = dtype::f64;
    for (dtype& type : s.operands) type = type == dtype::f32 ? dtype::f64 : type;
    return s;
  }
};

constexpr bool mentions(const signature& s, dtype type) {
  return s.result == type || s.operands[0] == type || s.operands[1] == type ||
         s.operands[2] == type;
}

/// Whether the `float` in the signature of `Op` is neither an operand's type nor the user's choice.
template <class Op, class... A>
inline constexpr bool defaults_to_float = mentions(signature_of<Op, A...>, dtype::f32) &&
                                          (widening_of<Op> == widening::always ||
                                           (widening_of<Op> == widening::with_operands &&
                                            !(floating_element<A> || ...)));

/// The operation that stands for `Op` where weak floats are computed in `double`.
template <class Op, class... A>
using widened_op_t = std::conditional_t<defaults_to_float<Op, A...>, in_double<Op>, Op>;

}  // namespace weft::detail
