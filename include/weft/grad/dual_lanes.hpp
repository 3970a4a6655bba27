// Dual numbers: lanes that carry their derivative, and the chain rule that an operation applies.
#pragma once

#include <cstdint>

#include <weft/grad/slope_traits.hpp>

namespace weft::detail {

/// Which lanes depend on the argument. An optimiser works this out while compiling, so a constant
/// costs nothing.
enum class dependence : std::uint8_t { none, some, all };

/// The derivative of floating lanes. Lanes that do not depend on the argument hold 0, and stay 0
/// whatever slope they meet, be it infinite or NaN.
template <class V>
struct tangent {
  using mask = typename V::mask_type;

  dependence depends;
  V rate;
  mask moves;  ///< The lanes that depend, if only some do.

  WEFT_INLINE tangent(dependence which = dependence::none, const V& by = 0, const mask& lanes = {})
      : depends(which), rate(by), moves(lanes) {}

  // Copied as a whole, something this large would stay in memory, at fifty times the cost.
  // NOLINTBEGIN(modernize-use-equals-default)
  WEFT_INLINE tangent(const tangent& other)
      : depends(other.depends), rate(other.rate), moves(other.moves) {}
  WEFT_INLINE tangent& operator=(const tangent& other) {
    depends = other.depends;
    rate = other.rate;
    moves = other.moves;
    return *this;
  }
  // NOLINTEND(modernize-use-equals-default)

  template <class W>
  WEFT_INLINE tangent<W> as() const {
    using L = typename W::value_type;
    if (depends == dependence::none) return {};
    if (depends == dependence::all) return {depends, simd::convert<L>(rate)};
    return {depends, simd::convert<L>(rate), simd::mask_cast<L>(moves)};
  }

  /// With `scaled` for its rate.
  WEFT_INLINE tangent with(const V& scaled) const {
    return {depends, depends == dependence::some ? simd::zero_unless(moves, scaled) : scaled,
            moves};
  }

  WEFT_INLINE tangent only(const mask& kept) const {
    return {dependence::some, simd::zero_unless(kept, rate),
            depends == dependence::some ? moves & kept : kept};
  }

  WEFT_INLINE void add(const tangent& other) {
    if (depends == dependence::none) {
      *this = other;
    } else if (depends == dependence::some && other.depends == dependence::some) {
      *this = {depends, rate + other.rate, moves | other.moves};
    } else {
      *this = {dependence::all, rate + other.rate};
    }
  }
};

/// Integers, truths and complex numbers have no derivative.
template <class V>
struct dual {
  V lanes;
};

template <simd::reals V>
struct dual<V> {
  V lanes;
  tangent<V> change{};
};

/// The one of an operation's values that `Input` names.
template <slope_input Input, class V, class First, class... Rest>
WEFT_INLINE const auto& named_input(const V& y, const First& first, const Rest&... rest) {
  if constexpr (Input == slope_input::result) {
    return y;
  } else if constexpr (Input == slope_input::first) {
    return first;
  } else {
    return detail::named_input<static_cast<slope_input>(static_cast<int>(Input) - 1)>(y, rest...);
  }
}

/// What the change `t` of operand `K` adds to that of the result `y`. Some lane of `t` depends on
/// the argument, and the slope is not `slope_kind::zero`.
template <class Op, int K, class V, class... X>
WEFT_INLINE tangent<V> chained(tangent<V> t, const V& y, const X&... xs) {
  using L = typename V::value_type;
  if constexpr (has_plain_slopes<Op>) {
    constexpr plain_slope s = Op::slopes[K];
    constexpr slope_input none = slope_input::none;
    V rate = t.rate;
    if constexpr (s.times != 1) rate = rate * static_cast<L>(s.times);
    if constexpr (s.factor != none) rate = rate * detail::named_input<s.factor>(y, xs...);
    if constexpr (s.divisor != none) rate = rate / detail::named_input<s.divisor>(y, xs...);
    if constexpr (s.factor != none || s.divisor != none || s.times != 1) t = t.with(rate);
    if constexpr (s.when != none) {
      t = t.only(simd::mask_cast<L>(detail::named_input<s.when>(y, xs...)));
    }
    if constexpr (s.unless != none) {
      t = t.only(~simd::mask_cast<L>(detail::named_input<s.unless>(y, xs...)));
    }
    return t;
  } else {
    auto slope = Op::slope(wrt<K>{}, y, xs...);
    if constexpr (slope_kind_of<Op, K, sizeof...(X)> == slope_kind::mask) {
      return t.only(slope);
    } else if constexpr (slope_selects<Op>) {
      return t.with(t.rate * slope).only(slope != 0);
    } else {
      return t.with(t.rate * slope);
    }
  }
}

}  // namespace weft::detail
