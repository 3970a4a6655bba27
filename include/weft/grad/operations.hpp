// The operation of `detach`, and the elementwise operations that only backward passes use.
#pragma once

#include <string_view>
#include <utility>
#include <weft/expr/elementwise.hpp>
#include <weft/ops/arithmetic.hpp>

namespace weft {
namespace detail {
namespace ops {

struct detach : identity {
  static constexpr std::string_view name = "detach";
  static constexpr plain_slope slopes[] = {{0}};
};

/// `a * b`, but 0 where `a` is, even if `b` is not finite.
struct times_unless_zero : rules::floating {
  static constexpr std::string_view name = "times_unless_zero";
  static constexpr int cost = 2;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b) {
    return simd::zero_unless(a != 0, a * b);
  }
};

/// `a / b`, but 0 where `a` is.
struct over_unless_zero : rules::floating {
  static constexpr std::string_view name = "over_unless_zero";
  static constexpr int cost = 5;
  template <class V>
  WEFT_INLINE static auto apply(const V& a, const V& b) {
    return simd::zero_unless(a != 0, a / b);
  }
};

/// Whether `x` is the `extreme` that a fold found, which may be NaN.
struct attains {
  static constexpr std::string_view name = "attains";
  static constexpr int cost = 3;
  static constexpr signature types(operand_type x, operand_type extreme) {
    signature s = rules::floating::types(x, extreme);
    s.result = dtype::boolean;
    return s;
  }
  template <class V>
  WEFT_INLINE static auto apply(const V& x, const V& extreme) {
    // NOLINTNEXTLINE(misc-redundant-expression): NaN
    return (x == extreme) | ((x != x) & (extreme != extreme));
  }
};

/// The product of all elements but `x`, from that of those that are not 0, and a count of the rest.
struct product_of_others : rules::floating {
  static constexpr std::string_view name = "product_of_others";
  static constexpr int cost = 7;
  template <class V>
  WEFT_INLINE static auto apply(const V& x, const V& product, const V& zeros) {
    const auto is_zero = x == 0;
    return simd::zero_unless(zeros == simd::zero_unless(is_zero, V(1)),
                             product / simd::select(is_zero, V(1), x));
  }
};

}  // namespace ops

template <class Operand>
struct map_op<ops::detach, Operand> {
  static constexpr auto facts =
      node_facts{.kind = node_kind::map, .name = ops::detach::name, .detaches = true};
};

}  // namespace detail

}  // namespace weft
