// Lets a library formula ask for a short vector to be computed once, and not for every row that it
// is broadcast to.
#pragma once

#include <utility>

#include <weft/expr/elementwise.hpp>

namespace weft::detail {

struct hoist : rules::common {
  static constexpr std::string_view name = "hoist";
  static constexpr int cost = built_tuning.costly;
  template <class V>
  WEFT_INLINE static auto apply(const V& x) {
    return x;
  }
  static constexpr plain_slope slopes[] = {{1}};
};

template <class Operand>
struct map_op<hoist, Operand> {
  static constexpr node_facts facts{
      .kind = node_kind::map, .name = hoist::name, .cost = hoist::cost, .is_hoisted = true};
};

template <class X>
auto hoisted(X&& x) {
  return node_builder<hoist, std::remove_cvref_t<X>>::build(std::forward<X>(x));
}

}  // namespace weft::detail
