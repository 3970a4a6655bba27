// Lets a function that forwards its arguments take a bit-field or a member of a packed struct, to
// which a forwarding reference cannot bind. The function itself refuses every scalar that has a
// name, and a macro adds the overloads that copy such scalars and call it.
#pragma once

#include <type_traits>
#include <utility>

#include <weft/base/concepts.hpp>

namespace weft::detail {

/// Not a scalar that has a name. `X` is the type that a forwarding reference deduces.
template <class X>
concept forwardable = !(scalar<X> && std::is_lvalue_reference_v<X>);

}  // namespace weft::detail

#define WEFT_COPY_NAMED_SCALARS_2(name)            \
  template <operand A, scalar B>                   \
  WEFT_INLINE auto name(A&& a, const B& b) {       \
    return ::weft::name(std::forward<A>(a), B{b}); \
  }                                                \
  template <scalar A, operand B>                   \
  WEFT_INLINE auto name(const A& a, B&& b) {       \
    return ::weft::name(A{a}, std::forward<B>(b)); \
  }

#define WEFT_COPY_NAMED_SCALARS_3(name)                                     \
  template <detail::forwardable A, detail::forwardable B, scalar C>         \
  requires operands<A, B> WEFT_INLINE auto name(A&& a, B&& b, const C& c) { \
    return ::weft::name(std::forward<A>(a), std::forward<B>(b), C{c});      \
  }                                                                         \
  template <detail::forwardable A, scalar B, detail::forwardable C>         \
  requires operands<A, C> WEFT_INLINE auto name(A&& a, const B& b, C&& c) { \
    return ::weft::name(std::forward<A>(a), B{b}, std::forward<C>(c));      \
  }                                                                         \
  template <scalar A, detail::forwardable B, detail::forwardable C>         \
  requires operands<B, C> WEFT_INLINE auto name(const A& a, B&& b, C&& c) { \
    return ::weft::name(A{a}, std::forward<B>(b), std::forward<C>(c));      \
  }                                                                         \
  template <operand A, scalar B, scalar C>                                  \
  WEFT_INLINE auto name(A&& a, const B& b, const C& c) {                    \
    return ::weft::name(std::forward<A>(a), B{b}, C{c});                    \
  }                                                                         \
  template <scalar A, operand B, scalar C>                                  \
  WEFT_INLINE auto name(const A& a, B&& b, const C& c) {                    \
    return ::weft::name(A{a}, std::forward<B>(b), C{c});                    \
  }                                                                         \
  template <scalar A, scalar B, operand C>                                  \
  WEFT_INLINE auto name(const A& a, const B& b, C&& c) {                    \
    return ::weft::name(A{a}, B{b}, std::forward<C>(c));                    \
  }
