// Instruction selection: the primitives that operations are traced into, and the elements in
// memory, in terms of what a target has.
#pragma once

#include <cmath>
#include <vector>

#include <weft/gpu/compiler/builder.hpp>
#include <weft/ops/trace.hpp>
#include <weft/ops/values.hpp>
#include <weft/simd/half.hpp>
#include <weft/simd/math/common.hpp>

namespace weft::detail::accel {

/// The type of the value that holds an element.
constexpr dtype held_as(dtype type) { return type == dtype::boolean ? type : lane_type(type); }

inline value infinity(builder& b, dtype type) {
  return b.constant(type, type == dtype::f32 ? 0x7F800000U : 0x7FF0000000000000U);
}

inline value is_finite(value x) { return unary(op::abs, x) < infinity(*x.owner, x.type()); }

/// As `simd::convert`: a float beyond an integer's range gives the nearest end, and NaN gives 0.
inline value convert(dtype to, value x) {
  builder& b = *x.owner;
  const dtype from = x.type();
  if (from == to) return x;
  if (to == dtype::boolean) return ~equal(x, 0);
  if (from == dtype::boolean) return select(x, b.whole(1, to), 0);
  if (!is_real(from) && !is_real(to) && bytes_of(from) == bytes_of(to)) return bits_as(to, x);
  if (!is_real(from) || is_real(to)) return b.make(op::convert, to, {x});
  const bool is_signed = is_signed_integer(to);
  const double limit = std::ldexp(1.0, 8 * bytes_of(to) - (is_signed ? 1 : 0));
  const value low = b.real(is_signed ? -limit : 0, from);
  const value high = b.real(limit, from);
  const value inside = select(x < low, low, select(x < high, x, 0));
  return select(x >= high, b.constant(to, all_bits(to) >> (is_signed ? 1 : 0)),
                b.make(op::convert, to, {inside}));
}

/// `op::minimum` or `op::maximum`, which pass NaN on.
inline value extreme(op what, value a, second other) {
  const value b = other.like(a);
  if (!is_real(a.type()) || (a.type() == dtype::f32 && a.owner->target().has_nan_min_max)) {
    return binary(what, a, b);
  }
  return select(~equal(a, a) | (what == op::minimum ? a < b : b < a), a, b);
}

inline value at_most(value a, second bound) { return extreme(op::minimum, a, bound); }
inline value at_least(value a, second bound) { return extreme(op::maximum, a, bound); }

/// `a * b + c`, with one rounding or two.
inline value multiply_add(value a, value b, value c) {
  return is_real(a.type()) ? a.owner->make(op::fma, a.type(), {a, b, c}) : a * b + c;
}

/// What rounding took from `sum`, which is `a + b`.
inline value sum_error(value a, value b, value sum) {
  const value part = sum - a;
  return (a - (sum - part)) + (b - part);
}

/// `a * b + c` with an exact product, on which the vector maths relies.
inline value exact_fma(value a, value b, value c) {
  const gpu::target& on = a.owner->target();
  const dtype type = a.type();
  if (on.has_fused_fma) return multiply_add(a, b, c);
  if (type == dtype::f32 && on.has_double) {
    return convert(type, convert(dtype::f64, a) * convert(dtype::f64, b) + convert(dtype::f64, c));
  }
  const auto upper = [&](value x) {
    const value bits = bits_as(integer_type(false, bytes_of(type)), x);
    return bits_as(type, bits & -(index_t{1} << (type == dtype::f32 ? 12 : 27)));
  };
  const value a_high = upper(a);
  const value b_high = upper(b);
  const value product = a * b;
  const value sum = product + c;
  const value rest = a_high * b_high - product + a_high * (b - b_high) + (a - a_high) * b_high +
                     (a - a_high) * (b - b_high) + sum_error(product, c, sum);
  return select(is_finite(rest) & ~equal(rest, 0), sum + rest, sum);
}

/// A driver that multiplies by a reciprocal needs that to be a normal number. Scaling both operands
/// by a power of two makes it one.
inline value real_quotient(value x, value y) {
  builder& b = *x.owner;
  if (b.target().divides_by_any_size) return x / y;
  const bool is_single = x.type() == dtype::f32;
  const auto power = [&](int n) { return b.real(std::ldexp(1.0, n), x.type()); };
  const int limit = is_single ? 126 : 1022;
  const value size = unary(op::abs, y);
  const value scale =
      select(power(limit) < size, power(-2), select(size < power(-limit), power(53), 1));
  return (x * scale) / (y * scale);
}

/// Rounds towards zero, and gives 0 for a divisor of 0.
inline value integer_quotient(value a, value b) {
  const value by_zero = equal(b, 0);
  const value divisor = select(~by_zero, b, 1);
  if (!is_signed_integer(a.type())) return select(~by_zero, a / divisor, 0);
  const value size = unary(op::abs, a) / unary(op::abs, divisor);
  return select(~by_zero, select(binary(op::bit_xor, a, b) < 0, -size, size), 0);
}

// ---- Traces

/// What an operation's `apply` recorded.
struct fragment {
  sequence<instruction> steps;
  int result = 0;
};

/// `body` makes its own inputs, and returns a trace.
template <class Body>
fragment record_fragment(Body body) {
  const recording recorded;
  const int result = body().id;
  return {{recorded.instructions().begin(), recorded.instructions().end()}, result};
}

inline value load_table(const instruction& step, value index) {
  builder& b = *index.owner;
  sequence<buffer_slot>& buffers = b.result.buffers;
  const auto size = static_cast<index_t>(step.immediate);
  int slot = 0;
  while (slot < buffers.count() && buffers[slot].table != step.table) ++slot;
  if (slot == buffers.count()) {
    buffers.add({step.type, false, step.table, size * bytes_of(step.type)});
  }
  return b.at(op::load, step.type, slot, {at_most(convert(dtype::u32, index), size - 1)});
}

inline value lower(builder& b, const instruction& step, value x, value y, value z) {
  const auto count = static_cast<index_t>(step.immediate);
  switch (step.what) {
    case primitive::input:
    case primitive::constant: break;
    case primitive::add: return x + y;
    case primitive::subtract: return x - y;
    case primitive::multiply: return x * y;
    case primitive::divide:
      return is_real(step.type) ? real_quotient(x, y) : integer_quotient(x, y);
    case primitive::negate: return -x;
    case primitive::fma: return exact_fma(x, y, z);
    case primitive::sqrt: return unary(op::sqrt, x);
    case primitive::abs:
      return is_real(step.type) || is_signed_integer(step.type) ? unary(op::abs, x) : x;
    case primitive::minimum: return extreme(op::minimum, x, y);
    case primitive::maximum: return extreme(op::maximum, x, y);
    case primitive::round: return unary(op::round, x);
    case primitive::floor: return unary(op::floor, x);
    case primitive::ceil: return unary(op::ceil, x);
    case primitive::trunc: return unary(op::trunc, x);
    case primitive::bit_and: return x & y;
    case primitive::bit_or: return x | y;
    case primitive::bit_xor: return binary(op::bit_xor, x, y);
    case primitive::bit_not: return ~x;
    case primitive::shift_left: return x << count;
    case primitive::shift_right: return x >> count;
    case primitive::equal: return equal(x, y);
    case primitive::less: return x < y;
    case primitive::less_equal: return x <= y;
    case primitive::select: return select(x, y, z);
    case primitive::convert: return convert(step.type, x);
    case primitive::bit_cast: return bits_as(step.type, x);
    case primitive::gather: return load_table(step, x);
  }
  return b.constant(step.type, step.immediate);
}

/// Writes a fragment into the kernel of its inputs.
inline value splice(const fragment& traced, const sequence<value>& inputs) {
  sequence<value> values;
  values.reserve(traced.steps.size());
  const auto known = [&](int id) { return id < 0 ? value{} : values[id]; };
  for (const instruction& step : traced.steps) {
    values.add(step.what == primitive::input
                   ? inputs[static_cast<int>(step.immediate)]
                   : lower(*inputs[0].owner, step, known(step.operands[0]), known(step.operands[1]),
                           known(step.operands[2])));
  }
  return values[traced.result];
}

// ---- Elements in memory

/// The type of the buffer that holds elements of a type.
constexpr dtype stored_as(dtype type, const gpu::target& on) {
  if (bytes_of(type) >= 4) return type;
  return on.has_narrow_storage ? integer_type(false, bytes_of(type)) : dtype::u32;
}

template <class Half>
value decode_half(value bits) {
  static const fragment traced =
      record_fragment([] { return math::decode<Half>(trace<std::uint32_t>::input(0)); });
  return splice(traced, {bits});
}

template <class Half>
value encode_half(value x) {
  static const fragment traced =
      record_fragment([] { return math::encode<Half>(trace<float>::input(0)); });
  return splice(traced, {x});
}

template <class T>
value round_to_odd(value x) {
  static const fragment traced =
      record_fragment([] { return round_lanes_to_odd(trace<T>::input(0)); });
  return splice(traced, {x});
}

/// `x` as the value that holds an element of `type`, ready to be rounded once if that is 16-bit.
inline value convert_for(dtype type, value x) {
  if (!would_round_twice(x.type(), type)) return convert(held_as(type), x);
  switch (x.type()) {
    case dtype::i32: return round_to_odd<std::int32_t>(x);
    case dtype::u32: return round_to_odd<std::uint32_t>(x);
    case dtype::i64: return round_to_odd<std::int64_t>(x);
    case dtype::u64: return round_to_odd<std::uint64_t>(x);
    default: return round_to_odd<double>(x);
  }
}

inline value load_element(int buffer, dtype type, value index) {
  builder& b = *index.owner;
  const int bits = 8 * bytes_of(type);
  if (bits >= 32) return b.at(op::load, type, buffer, {index});
  const int per_word = b.target().has_narrow_storage ? 1 : 32 / bits;
  value raw = b.at(op::load, dtype::u32, buffer, {index / per_word});
  if (per_word > 1) raw = raw >> (index & (per_word - 1)) * bits & ((1 << bits) - 1);
  if (type == dtype::boolean) return ~equal(raw, 0);
  if (type == dtype::bf16) return decode_half<bf16>(raw);
  if (type == dtype::f16) {
    return b.target().has_native_f16 ? b.make(op::from_half, dtype::f32, {raw})
                                     : decode_half<f16>(raw);
  }
  const value lanes = bits_as(dtype::i32, raw);
  return is_signed_integer(type) ? lanes << (32 - bits) >> (32 - bits) : lanes;
}

inline void store_element(int buffer, dtype type, value index, value x) {
  builder& b = *index.owner;
  const int bits = 8 * bytes_of(type);
  x = convert_for(type, x);
  if (type == dtype::bf16) x = encode_half<bf16>(x);
  if (type == dtype::f16) {
    x = b.target().has_native_f16 ? b.make(op::to_half, dtype::u32, {x}) : encode_half<f16>(x);
  }
  if (bits < 32) x = convert(dtype::u32, x);
  if (bits >= 32 || b.target().has_narrow_storage) {
    b.at(op::store, x.type(), buffer, {index, x});
    return;
  }
  const value shift = (index & (32 / bits - 1)) * bits;
  const value mask = b.whole((1 << bits) - 1, dtype::u32);
  b.at(op::atomic_and, dtype::u32, buffer, {index / (32 / bits), ~(mask << shift)});
  b.at(op::atomic_or, dtype::u32, buffer, {index / (32 / bits), (x & mask) << shift});
}

}  // namespace weft::detail::accel
