// Lets a formula name one operand several times without copying its tree.
#pragma once

#include <weft/expr/node.hpp>

namespace weft::detail {

template <class Formula>
struct ref_op {
  static constexpr auto facts = node_facts{.kind = node_kind::ref};
};

template <class Formula>
struct let_op {
  static constexpr auto facts = node_facts{.kind = node_kind::let};
  using binds = ref_op<Formula>;
};

/// `formula(x)`, where the planner knows that every use of `x` is the same value. The formula's own
/// type tells its references from those of the formulas around it.
template <expression X, class Formula>
auto share(X&& x, Formula formula) {
  auto body = formula(make_node<element_t<X>, sizes_of<X>>(x.shape(), ref_op<Formula>{}));
  using Body = decltype(body);
  const auto shape = body.shape();
  return make_node<element_t<Body>, sizes_of<Body>>(shape, let_op<Formula>{}, std::forward<X>(x),
                                                    std::move(body));
}

}  // namespace weft::detail
