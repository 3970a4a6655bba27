// Which element types an operation takes and gives. Each operation inherits one rule from here.
#pragma once

#include <weft/base/element.hpp>
#include <weft/ops/slopes.hpp>

namespace weft::detail {

/// Marks an operand that is a C++ scalar, which yields to a tensor's type within its kind.
template <class S>
struct weak {};

struct operand_type {
  dtype type;
  bool is_weak = false;
};

template <class A>
inline constexpr operand_type operand_type_of{dtype_of<A>};
template <class S>
inline constexpr operand_type operand_type_of<weak<S>>{dtype_of<S>, true};

enum class refusal { none, needs_integers, needs_numbers };

/// What an operation does to a scalar that its type cannot hold.
enum class scalar_fit {
  as_held,    ///< An integer wraps, and a number beside 16-bit floats stays a `float`.
  saturated,  ///< It is clamped to the range of the result.
  matched,    ///< It equals the 16-bit float that it would be stored as.
};

struct signature {
  dtype result;
  dtype operands[3];  ///< What each operand is converted to.
  refusal refused = refusal::none;
  scalar_fit scalars = scalar_fit::as_held;
};

constexpr signature uniform_signature(dtype type) { return {type, {type, type, type}}; }

constexpr operand_type combine(operand_type a, operand_type b) {
  if (a.is_weak == b.is_weak) return {promote(a.type, b.type), a.is_weak};
  const operand_type strong = a.is_weak ? b : a;
  const type_kind kind = kind_of(a.is_weak ? a.type : b.type);
  if (kind <= kind_of(strong.type)) return strong;
  if (kind == type_kind::complex) return {complex_type(strong.type)};
  return {kind == type_kind::floating ? dtype::f32 : dtype::i64};
}

/// The type in which operands meet. Scalars alone meet in the default type of their kind.
template <class... Rest>
constexpr dtype common_type(operand_type first, Rest... rest) {
  ((first = combine(first, rest)), ...);
  return combine(first, {dtype::boolean}).type;
}

constexpr dtype floating_type(dtype type) {
  return kind_of(type) >= type_kind::floating ? type : dtype::f32;
}

/// Types that hold both integer operands exactly. Rather than widen, they may differ in signedness.
constexpr signature exact_signature(dtype result, dtype a, dtype b) {
  const int bytes = bytes_of(a) == 8 || bytes_of(b) == 8 ? 8 : 4;
  const dtype both = lane_type(promote(a, b));
  if (kind_of(both) == type_kind::integer && bytes_of(both) == bytes) return {result, {both, both}};
  return {result,
          {integer_type(is_signed_integer(a), bytes), integer_type(is_signed_integer(b), bytes)}};
}

namespace rules {

/// The operands' common type. `bool` is computed as 0 and 1, and the result tested against zero.
struct common {
  template <class... A>
  static constexpr signature types(A... operands) {
    const dtype result = common_type(operands...);
    signature s = uniform_signature(result == dtype::boolean ? dtype::i32 : result);
    s.result = result;
    return s;
  }
};

/// The common type, which must not be `bool`.
struct numeric {
  template <class... A>
  static constexpr signature types(A... operands) {
    signature s = common::types(operands...);
    if (s.result == dtype::boolean) s.refused = refusal::needs_numbers;
    return s;
  }
};

/// The common type if that is floating, and otherwise `float`.
struct floating {
  template <class... A>
  static constexpr signature types(A... operands) {
    return uniform_signature(floating_type(common_type(operands...)));
  }
};

/// The common type, which must not be floating.
struct bitwise {
  template <class... A>
  static constexpr signature types(A... operands) {
    signature s = uniform_signature(common_type(operands...));
    if (kind_of(s.result) == type_kind::floating) s.refused = refusal::needs_integers;
    return s;
  }
};

/// The common type, for a result that is one of the operands: a scalar is clamped, never wrapped.
struct choosing {
  template <class... A>
  static constexpr signature types(A... operands) {
    signature s = common::types(operands...);
    if (kind_of(s.result) != type_kind::integer) return s;
    s.scalars = scalar_fit::saturated;
    int i = 0;
    ((s.operands[i] = operands.is_weak ? lane_type(operands.type) : s.operands[i], ++i), ...);
    return s;
  }
};

/// The common type, with `bool` counted as `int64_t`. An integer scalar keeps its whole value.
struct exact {
  static constexpr signature types(operand_type a, operand_type b) {
    const dtype common_result = common_type(a, b);
    const dtype result = common_result == dtype::boolean ? dtype::i64 : common_result;
    const bool plain = kind_of(result) == type_kind::floating || a.is_weak == b.is_weak ||
                       a.type == dtype::boolean || b.type == dtype::boolean;
    return plain ? uniform_signature(result) : exact_signature(result, a.type, b.type);
  }
  static constexpr signature types(operand_type a) { return types(a, a); }
};

/// Gives `bool`. A tensor of integers compares by value, with any other and with any scalar.
struct comparing {
  static constexpr signature types(operand_type a, operand_type b) {
    if (kind_of(a.type) != type_kind::floating && kind_of(b.type) != type_kind::floating) {
      return exact_signature(dtype::boolean, a.type, b.type);
    }
    const dtype both = common_type(a, b);
    const auto would_round = [both](operand_type x) {
      return kind_of(x.type) == type_kind::integer && bytes_of(x.type) >= bytes_of(lane_type(both));
    };
    if (!a.is_weak && !b.is_weak && (would_round(a) || would_round(b))) {
      return {dtype::boolean, {a.type, b.type}};
    }
    const bool matches = (a.is_weak || b.is_weak) && both != compute_type(both);
    return {dtype::boolean,
            {both, both},
            refusal::none,
            matches ? scalar_fit::matched : scalar_fit::as_held};
  }
};

/// Gives `bool` from the lanes of any type.
struct classifying {
  static constexpr signature types(operand_type a) { return {dtype::boolean, {lane_type(a.type)}}; }
};

}  // namespace rules

template <class Op>
concept comparison = std::is_base_of_v<rules::comparing, Op>;

/// What stands for `Op` where an operand is complex: an operation with a rule and an `apply` of its
/// own. ops/complex/ has those that exist.
template <class Op>
struct on_complex;

// In what follows, each `A` is an element type or a `weak`.

/// Whether `Op` is written for real numbers, and is given a complex one.
template <class Op, class... A>
concept meets_complex = (is_complex(operand_type_of<A>.type) || ...) && !requires {
  Op::takes_complex;
};

template <class Op, class... A>
inline constexpr signature signature_of = Op::types(operand_type_of<A>...);

template <class Op, class... A>
using result_t = type_of<signature_of<Op, A...>.result>;

/// What operand `I` is converted to. A scalar is held as the `compute_t` of this.
template <class Op, int I, class... A>
using operand_t = type_of<signature_of<Op, A...>.operands[I]>;

}  // namespace weft::detail
