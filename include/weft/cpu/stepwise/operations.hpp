// Tile functions of a single operation or conversion, and those that the engine holds. Any other is
// compiled in the file that uses it.
#pragma once

#include <cstdint>
#include <utility>

#include <weft/cpu/map_tile.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A `program` that works on `Unroll` vectors at once, whatever it costs. It may call a user's
/// scalar function, and so must not pass for cheap.
template <class Term, class T, int OperandCount, int Constants, int Unroll>
struct small_program : program<Term, T, OperandCount, Constants, scalar_function_cost, false> {};

template <class Term, class T, int OperandCount, int Constants, int Unroll>
inline constexpr int group_lanes<small_program<Term, T, OperandCount, Constants, Unroll>> =
    Unroll* base_lanes;

/// Applies the operation of a node, which gives a `T`, to one operand of each `Stored` type.
template <class NodeOp, class T, class... Stored>
WEFT_ENGINE void node_tile(const tile& t) {
  [&]<int... I>(std::integer_sequence<int, I...> /*operands*/) {
    using term = apply_term<NodeOp, 0, load_term<I, Stored>...>;
    map_tile<small_program<term, T, sizeof...(I), has_state<NodeOp>, 2>, compute_t<T>>(t);
  }
  (std::make_integer_sequence<int, sizeof...(Stored)>());
}

/// For operands that already have the types in which `Op` computes.
template <class Op, class... A>
WEFT_ENGINE void operation_tile(const tile& t) {
  node_tile<map_op<Op, A...>, result_t<Op, A...>, A...>(t);
}

template <class To, class From>
WEFT_ENGINE void conversion_tile(const tile& t) {
  map_tile<small_program<load_term<0, From>, From, 1, 0, 2>, To>(t);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define WEFT_UNARY(op, T) WEFT_PREBUILT(operation_tile<ops::op, T>)
#define WEFT_BINARY(op, T) WEFT_PREBUILT(operation_tile<ops::op, T, T>)
#define WEFT_TERNARY(op, T) WEFT_PREBUILT(operation_tile<ops::op, T, T, T>)
#define WEFT_FLOATS(arity, op) \
  arity(op, float);            \
  arity(op, double)
#define WEFT_NUMBERS(arity, op) \
  WEFT_FLOATS(arity, op);       \
  arity(op, std::int32_t);      \
  arity(op, std::int64_t)
#define WEFT_BOTH_WAYS(A, B)            \
  WEFT_PREBUILT(conversion_tile<A, B>); \
  WEFT_PREBUILT(conversion_tile<B, A>)
// NOLINTEND(bugprone-macro-parentheses)

WEFT_NUMBERS(WEFT_BINARY, add);
WEFT_NUMBERS(WEFT_BINARY, subtract);
WEFT_NUMBERS(WEFT_BINARY, multiply);
WEFT_NUMBERS(WEFT_BINARY, minimum);
WEFT_NUMBERS(WEFT_BINARY, maximum);
WEFT_NUMBERS(WEFT_BINARY, equal);
WEFT_NUMBERS(WEFT_BINARY, not_equal);
WEFT_NUMBERS(WEFT_BINARY, less);
WEFT_NUMBERS(WEFT_BINARY, less_equal);
WEFT_NUMBERS(WEFT_BINARY, greater);
WEFT_NUMBERS(WEFT_BINARY, greater_equal);
WEFT_FLOATS(WEFT_BINARY, divide);
WEFT_FLOATS(WEFT_BINARY, pow);
WEFT_FLOATS(WEFT_BINARY, copysign);
WEFT_FLOATS(WEFT_TERNARY, fma);
WEFT_FLOATS(WEFT_TERNARY, clip);
WEFT_FLOATS(WEFT_UNARY, negate);
WEFT_FLOATS(WEFT_UNARY, abs);
WEFT_FLOATS(WEFT_UNARY, sign);
WEFT_FLOATS(WEFT_UNARY, square);
WEFT_FLOATS(WEFT_UNARY, reciprocal);
WEFT_FLOATS(WEFT_UNARY, sqrt);
WEFT_FLOATS(WEFT_UNARY, rsqrt);
WEFT_FLOATS(WEFT_UNARY, floor);
WEFT_FLOATS(WEFT_UNARY, ceil);
WEFT_FLOATS(WEFT_UNARY, round);
WEFT_FLOATS(WEFT_UNARY, trunc);
WEFT_FLOATS(WEFT_UNARY, isnan);
WEFT_FLOATS(WEFT_UNARY, isinf);
WEFT_FLOATS(WEFT_UNARY, isfinite);
WEFT_FLOATS(WEFT_UNARY, exp);
WEFT_FLOATS(WEFT_UNARY, log);
WEFT_FLOATS(WEFT_UNARY, sin);
WEFT_FLOATS(WEFT_UNARY, cos);
WEFT_FLOATS(WEFT_UNARY, tanh);
WEFT_FLOATS(WEFT_UNARY, sigmoid);
WEFT_FLOATS(WEFT_UNARY, relu);
WEFT_UNARY(exp2, float);
WEFT_UNARY(expm1, float);
WEFT_UNARY(log2, float);
WEFT_UNARY(log1p, float);
WEFT_UNARY(tan, float);
WEFT_UNARY(erf, float);
WEFT_UNARY(silu, float);
WEFT_UNARY(gelu, float);
WEFT_UNARY(gelu_tanh, float);
WEFT_UNARY(softplus, float);
WEFT_UNARY(hardswish, float);
WEFT_BINARY(atan2, float);
WEFT_BINARY(leaky_relu, float);
WEFT_BINARY(floor_divide, float);
WEFT_BINARY(remainder, float);
WEFT_BINARY(bit_and, bool);
WEFT_BINARY(bit_or, bool);
WEFT_BINARY(bit_xor, bool);
WEFT_UNARY(bit_not, bool);
WEFT_UNARY(logical_not, bool);
WEFT_PREBUILT(operation_tile<ops::where, bool, float, float>);
WEFT_PREBUILT(operation_tile<ops::where, bool, double, double>);
WEFT_PREBUILT(operation_tile<ops::where, bool, std::int32_t, std::int32_t>);
WEFT_PREBUILT(operation_tile<ops::where, bool, std::int64_t, std::int64_t>);
WEFT_PREBUILT(node_tile<map_op<ops::cast<f16>, float>, f16, float>);
WEFT_PREBUILT(node_tile<map_op<ops::cast<bf16>, float>, bf16, float>);

WEFT_PREBUILT(conversion_tile<float, float>);
WEFT_PREBUILT(conversion_tile<double, double>);
WEFT_PREBUILT(conversion_tile<bool, bool>);
WEFT_PREBUILT(conversion_tile<std::int32_t, std::int32_t>);
WEFT_PREBUILT(conversion_tile<std::int64_t, std::int64_t>);
WEFT_BOTH_WAYS(float, double);
WEFT_BOTH_WAYS(float, f16);
WEFT_BOTH_WAYS(float, bf16);
WEFT_BOTH_WAYS(float, bool);
WEFT_BOTH_WAYS(float, std::uint8_t);
WEFT_BOTH_WAYS(float, std::int32_t);
WEFT_BOTH_WAYS(float, std::int64_t);
WEFT_BOTH_WAYS(double, bool);
WEFT_BOTH_WAYS(double, std::int32_t);
WEFT_BOTH_WAYS(double, std::int64_t);
WEFT_BOTH_WAYS(std::int64_t, bool);
WEFT_BOTH_WAYS(std::int64_t, std::int32_t);

#undef WEFT_UNARY
#undef WEFT_BINARY
#undef WEFT_TERNARY
#undef WEFT_FLOATS
#undef WEFT_NUMBERS
#undef WEFT_BOTH_WAYS

}  // namespace WEFT_ISA
}  // namespace weft::detail
