// Compares lanes of two types by their values, where converting one to the other could round or
// wrap it. Nothing here needs a wider type, which a GPU may lack.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include <weft/base/element.hpp>
#include <weft/simd/primitives.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class V>
struct lane_pair {
  V first;
  V second;
};

/// Floating lanes that compare with each other as the integers `a` do with the floating `b`.
template <class A, simd::reals B>
WEFT_LAYER lane_pair<B> comparable(const A& a, const B& b) {
  using Integer = typename A::value_type;
  using Real = typename B::value_type;
  constexpr auto first_gap =
      static_cast<Real>(std::uint64_t{1} << std::numeric_limits<Real>::digits);
  // Rounding keeps the order, so only a tie can be wrong. There `b` is a whole number.
  const B rounded = simd::convert<Real>(a);
  const auto in_doubt = (rounded == b) & (simd::abs(b) >= first_gap);
  if (!simd::maybe_any(in_doubt)) return {rounded, b};
  const A whole = simd::convert<Integer>(b);
  const B side = simd::select(a < whole, B(-1), simd::select(whole < a, B(1), 0));
  return {simd::select(in_doubt, simd::select(b < past_greatest<Real, Integer>, side, -1), rounded),
          simd::select(in_doubt, B(0), b)};
}

template <simd::reals A, class B>
WEFT_LAYER lane_pair<A> comparable(const A& a, const B& b) {
  const lane_pair<A> swapped = detail::comparable(b, a);
  return {swapped.second, swapped.first};
}

// In these, two integers that differ in signedness have one size.

template <class A, class B>
WEFT_LAYER auto is_below(const A& a, const B& b) {
  if constexpr (std::is_same_v<A, B>) {
    return a < b;
  } else if constexpr (simd::reals<A> || simd::reals<B>) {
    const auto both = detail::comparable(a, b);
    return both.first < both.second;
  } else if constexpr (std::is_signed_v<typename A::value_type>) {
    return simd::mask_cast<typename B::value_type>(a < 0) | (B::from_bits(a) < b);
  } else {
    return simd::mask_cast<typename A::value_type>(b >= 0) & (a < A::from_bits(b));
  }
}

template <class A, class B>
WEFT_LAYER auto is_at_most(const A& a, const B& b) {
  if constexpr (std::is_same_v<A, B>) {
    return a <= b;
  } else if constexpr (simd::reals<A> || simd::reals<B>) {
    const auto both = detail::comparable(a, b);
    return both.first <= both.second;
  } else {
    return ~detail::is_below(b, a);
  }
}

template <class A, class B>
WEFT_LAYER auto is_same_value(const A& a, const B& b) {
  if constexpr (std::is_same_v<A, B>) {
    return a == b;
  } else if constexpr (simd::reals<A> || simd::reals<B>) {
    const auto both = detail::comparable(a, b);
    return both.first == both.second;
  } else {
    using S = simd::rebind_t<A, std::make_signed_t<typename A::value_type>>;
    return (S::from_bits(a) == S::from_bits(b)) & (S::from_bits(a) >= 0);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
