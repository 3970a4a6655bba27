// What can be asked about the derivative that an operation states, as ops/slopes.hpp describes, and
// that derivative as an operation of its own. `K` counts the operands from 0, and there are
// `Arity`.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <weft/ops/call.hpp>
#include <weft/ops/slopes.hpp>
#include <weft/simd/math/slopes.hpp>

namespace weft::detail {

enum class slope_kind { zero, mask, number };

/// The bit that stands for `input` in a set of them: 0 to 2 for the operands, and 3 for the result.
constexpr unsigned bit_of(slope_input input) {
  return input == slope_input::none ? 0 : 1U << static_cast<int>(input);
}

/// Calls `Op::slope` on those of its inputs that are in `Given`, and on `unread` for the others.
template <class Op, int K, int Arity, class = std::make_integer_sequence<int, Arity>>
struct slope_caller;

template <class Op, int K, int Arity, int... I>
struct slope_caller<Op, K, Arity, std::integer_sequence<int, I...>> {
  static constexpr unsigned all = bit_of(slope_input::result) | ((1U << Arity) - 1);

  template <unsigned Given, int Bit, class V>
  WEFT_INLINE static std::conditional_t<(Given >> Bit & 1) != 0, const V&, unread> input(
      const V* const* given) {
    if constexpr ((Given >> Bit & 1) != 0) {
      return *given[std::popcount(Given & ((1U << Bit) - 1))];
    } else {
      return {};
    }
  }

  /// `given` is in the order of the bits.
  template <unsigned Given, class V, class Same = Op>
  WEFT_INLINE static auto call(const V* const* given)
      -> decltype(Same::slope(wrt<K>{}, input<Given, 3>(given), input<Given, I>(given)...)) {
    return Op::slope(wrt<K>{}, input<Given, 3>(given), input<Given, I>(given)...);
  }
};

/// Stands for any lanes, in calls that are only checked.
struct some_lanes {
  using value_type = float;
  using mask_type = bool;
};

template <class Op, int K, int Arity, unsigned Given = slope_caller<Op, K, Arity>::all>
using slope_result_t = decltype(slope_caller<Op, K, Arity>::template call<Given>(
    static_cast<const some_lanes* const*>(nullptr)));

template <class Op, int K, int Arity, unsigned Without>
concept slope_does_without = requires {
  typename slope_result_t<Op, K, Arity, slope_caller<Op, K, Arity>::all & ~Without>;
};

template <class Op, int Arity>
concept has_slope_function = slope_does_without<Op, 0, Arity, 0>;

/// An operation's own `slope` replaces any `slopes` that it inherits.
template <class Op>
concept has_plain_slopes = requires {
  Op::slopes[0];
  requires !has_slope_function<Op, static_cast<int>(std::extent_v<decltype(Op::slopes)>)>;
};

/// The inputs that the slope for operand `K` reads, as a set of `bit_of`.
template <class Op, int K, int Arity>
inline constexpr unsigned slope_reads = [] {
  if constexpr (has_plain_slopes<Op>) {
    constexpr plain_slope s = Op::slopes[K];
    return bit_of(s.factor) | bit_of(s.divisor) | bit_of(s.when) | bit_of(s.unless);
  } else {
    return (slope_does_without<Op, K, Arity, 1> ? 0U : 1U) |
           (slope_does_without<Op, K, Arity, 2> ? 0U : 2U) |
           (slope_does_without<Op, K, Arity, 4> ? 0U : 4U) |
           (slope_does_without<Op, K, Arity, 8> ? 0U : 8U);
  }
}();

/// A plain slope is a number unless it is zero.
template <class Op, int K, int Arity>
inline constexpr slope_kind slope_kind_of = [] {
  if constexpr (has_plain_slopes<Op>) {
    return Op::slopes[K].times == 0 ? slope_kind::zero : slope_kind::number;
  } else if constexpr (std::is_same_v<slope_result_t<Op, K, Arity>, no_slope>) {
    return slope_kind::zero;
  } else {
    return simd::numbers<slope_result_t<Op, K, Arity>> ? slope_kind::number : slope_kind::mask;
  }
}();

template <class Op>
inline constexpr bool slope_selects = requires {
  requires Op::selects;
};

template <class Op>
inline constexpr int slope_cost_of = [] {
  if constexpr (requires { Op::slope_cost; }) {
    return Op::slope_cost;
  } else {
    return Op::cost;
  }
}();

template <class Op>
inline constexpr auto primed_name = [] {
  std::array<char, Op::name.size() + 2> letters{};
  for (std::size_t i = 0; i < Op::name.size(); ++i) letters[i] = Op::name[i];
  letters[Op::name.size()] = '\'';
  return letters;
}();

template <class Op>
inline constexpr bool is_widened_op = false;
template <class Op>
inline constexpr bool is_widened_op<in_double<Op>> = true;

namespace ops {

/// The `slope` function of `Op`. Its operands are the inputs in `slope_reads`, in their order.
template <class Op, int K, int Arity>
struct slope {
  static constexpr std::string_view name{primed_name<Op>.data(), Op::name.size() + 1};
  static constexpr int cost = slope_cost_of<Op>;

  template <class... A>
  static constexpr signature types(A... operands) {
    const dtype common = floating_type(common_type(operands...));
    signature s = uniform_signature(is_widened_op<Op> ? wide_type(common) : common);
    if (slope_kind_of<Op, K, Arity> == slope_kind::mask) s.result = dtype::boolean;
    return s;
  }

  template <class V, class... Rest>
  WEFT_INLINE static auto apply(const V& first, const Rest&... rest) {
    const V* given[] = {&first, &rest...};
    return slope_caller<Op, K, Arity>::template call<slope_reads<Op, K, Arity>>(given);
  }
};

}  // namespace ops
}  // namespace weft::detail
