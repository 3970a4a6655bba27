// A type whose name, as a compiler prints it, tells how to get the values of a formula.
//
// Where a formula is passed as a number or a view, a compiler prints the two types and nothing
// else. A conversion that only refuses would let weft say more, but would make a call ambiguous if
// the function also has an overload for a tensor.
#pragma once

#include <weft/base/refusal.hpp>

#if !defined(__clang__)

namespace weft::detail {

using advice =
    note<words{"weft: a formula needs eval(x) to be a tensor, or x.item() to be a number"}>;

}  // namespace weft::detail

#else

// Clang prints a string as numbers, but a lambda with the name of its file.
#line 1 "weft: a formula needs eval(x) to be a tensor, or x.item() to be a number"
namespace weft::detail {

inline auto named_by_its_file = [] {};
using advice = decltype(named_by_its_file);

}  // namespace weft::detail

#endif
