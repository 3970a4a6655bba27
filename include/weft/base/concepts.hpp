// What counts as an operand.
#pragma once

#include <type_traits>

#include <weft/base/element.hpp>

namespace weft {

/// The base of every tensor, view and expression. Being in `weft`, it also lets
/// argument-dependent lookup find the operations for types that live in `weft::detail`.
struct expression_base {};

/// A tensor, a view, or a formula over them.
template <class X>
concept expression = std::is_base_of_v<expression_base, std::remove_cvref_t<X>>;

/// An expression whose elements lie in memory.
template <class X>
concept tensor_like = expression<X> && requires(X& x) {
  x.data();
  x.stride(0);
};

/// A plain number, which broadcasts to any shape.
template <class X>
concept scalar = element<std::remove_cvref_t<X>> || detail::plain_enum<std::remove_cvref_t<X>>;

}  // namespace weft
