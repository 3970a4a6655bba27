// Names the cure where arithmetic meets something that is not an operand, in place of a list of
// every overload.
#pragma once

#include <weft/base/concepts.hpp>
#include <weft/base/refusal.hpp>

namespace weft {
namespace detail {

/// `anything` that is an expression, or that is not.
template <bool IsExpression>
struct either_operand {
  template <class X>
  requires(expression<X> == IsExpression) either_operand(const X& /*given*/) {}
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define WEFT_OTHER_OPERANDS(op, sentence)                  \
  WEFT_REFUSE("weft: " sentence)                           \
  auto op(detail::either_operand<true>, detail::anything); \
  WEFT_REFUSE("weft: " sentence)                           \
  auto op(detail::either_operand<false>, detail::either_operand<true>)
// NOLINTEND(bugprone-macro-parentheses)

WEFT_OTHER_OPERANDS(operator+, "operands are tensors and numbers; for a vector v, use view(v)");
WEFT_OTHER_OPERANDS(operator-, "operands are tensors and numbers; for a vector v, use view(v)");
WEFT_OTHER_OPERANDS(operator*, "operands are tensors and numbers; for a vector v, use view(v)");
WEFT_OTHER_OPERANDS(operator/, "operands are tensors and numbers; for a vector v, use view(v)");
WEFT_OTHER_OPERANDS(operator+=, "a number takes x.item(); a formula needs eval(x) to change");
WEFT_OTHER_OPERANDS(operator-=, "a number takes x.item(); a formula needs eval(x) to change");
WEFT_OTHER_OPERANDS(operator*=, "a number takes x.item(); a formula needs eval(x) to change");
WEFT_OTHER_OPERANDS(operator/=, "a number takes x.item(); a formula needs eval(x) to change");

#undef WEFT_OTHER_OPERANDS

}  // namespace weft
