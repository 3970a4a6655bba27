// Lets a formula name one operand several times without copying its tree.
#pragma once

#include <weft/expr/node.hpp>

namespace weft::detail {

/// With `Widens`, the value that it stands for can widen.
template <int Level, bool Widens>
struct ref_op {
  static constexpr auto facts =
      node_facts{.kind = node_kind::ref, .widens = Widens ? widening::always : widening::never};
};

template <int Level, bool Widens>
struct let_op {
  static constexpr auto facts = node_facts{.kind = node_kind::let};
  using binds = ref_op<Level, Widens>;
};

/// `formula(x)`, where the planner knows that every use of `x` is the same value. A formula that
/// captures the `x` of one around it needs a higher `Level`. Naming references by the formula's
/// type would spare that, but such a type repeats the tree, and compilers take exponential time
/// over nested ones.
///
/// A weak `x` widens together with all its uses, so it must meet no `double` inside the formula.
template <int Level = 0, expression X, class Formula>
auto share(X&& x, Formula formula) {
  auto body = formula(make_node<element_t<X>, sizes_of<X>>(x.shape(), ref_op<Level, widens<X>>{}));
  using Body = decltype(body);
  const auto shape = body.shape();
  return make_node<element_t<Body>, sizes_of<Body>>(shape, let_op<Level, widens<X>>{},
                                                    std::forward<X>(x), std::move(body));
}

}  // namespace weft::detail
