// The nodes that give a value a name, so that a formula can use it several times without copying
// its tree. A `let` holds the value and a body, in which each `ref` of its name stands for that.
#pragma once

#include <utility>

#include <weft/expr/node.hpp>

namespace weft::detail {

/// A `ref` belongs to the nearest `let` around it with the same name.
template <int Level, bool IsUsers>
struct level_name {
  static constexpr int level = Level;
  static constexpr bool is_users = IsUsers;
};

/// With `Widens`, the value that it stands for can widen.
template <class Name, bool Widens>
struct ref_op {
  static constexpr auto facts = node_facts{.kind = node_kind::ref,
                                           .is_users_name = Name::is_users,
                                           .widens = Widens ? widening::always : widening::never};
};

template <class Name, bool Widens>
struct let_op {
  static constexpr auto facts = node_facts{
      .kind = node_kind::let, .is_users_name = Name::is_users, .widens = widening::with_body};
  using binds = ref_op<Name, Widens>;
};

/// What stands for `x` under a name.
template <class Name, class X>
WEFT_INLINE auto ref_to(const X& x) {
  return make_node<element_t<X>, sizes_of<X>>(x.shape(), ref_op<Name, widens<X>>{});
}

template <class Name, class Value, class Body>
WEFT_INLINE auto let_node(Value&& value, Body&& body) {
  const auto shape = body.shape();
  return make_node<element_t<Body>, sizes_of<Body>>(
      shape, let_op<Name, widens<Value>>{}, std::forward<Value>(value), std::forward<Body>(body));
}

/// Whether a tree has a `Ref` that no `let` within it binds.
template <class Ref, class Node>
inline constexpr bool refers_to = false;
template <class Ref, class Op, class T, class Sizes, class... Children>
inline constexpr bool refers_to<Ref, node<Op, T, Sizes, Children...>> = (std::is_same_v<Ref, Op> ||
                                                                         ... ||
                                                                         refers_to<Ref, Children>);
template <class Name, bool Widens, class T, class Sizes, class Value, class Body>
inline constexpr bool
    refers_to<ref_op<Name, Widens>, node<let_op<Name, Widens>, T, Sizes, Value, Body>> =
        refers_to<ref_op<Name, Widens>, Value>;

/// `body`, with `value` for `Name`. Where the name of a weak float has met a `double` it has been
/// widened, and those uses get the value in `double`.
template <class Name, class Value, class Body>
auto bind_name(Value value, Body body) {
  if constexpr (!widens<Value>) {
    return let_node<Name>(std::move(value), std::move(body));
  } else if constexpr (!refers_to<ref_op<Name, false>, node_t<Body>>) {
    return let_node<Name>(std::move(value), std::move(body));
  } else if constexpr (!refers_to<ref_op<Name, true>, node_t<Body>>) {
    return let_node<Name>(detail::widened(std::move(value)), std::move(body));
  } else {
    auto wide = detail::widened(value);
    return let_node<Name>(std::move(wide), let_node<Name>(std::move(value), std::move(body)));
  }
}

/// `let` for the library's own formulas, which compiles faster because its caller picks the name:
/// a formula that captures the `x` of one around it needs a higher `Level`. A weak `x` must meet no
/// `double` inside the formula.
template <int Level = 0, expression X, class Formula>
auto share(X&& x, Formula formula) {
  using own = level_name<Level, false>;
  auto body = formula(ref_to<own>(x));
  return let_node<own>(std::forward<X>(x), std::move(body));
}

}  // namespace weft::detail
