// Runs a recorded trace on scalars, in plain C++.
#pragma once

#include <algorithm>
#include <stdexcept>

#include <weft/ops/trace.hpp>

#include "simd/samples.hpp"

namespace interpreter {

using weft::detail::dtype;
using weft::detail::instruction;
using weft::detail::primitive;

/// The bits of one lane.
using word = std::uint64_t;

template <class T>
word pack(T x) {
  word bits = 0;
  std::memcpy(&bits, &x, sizeof x);
  return bits;
}

template <class T>
T unpack(word bits) {
  T x;
  std::memcpy(&x, &bits, sizeof x);
  return x;
}

template <class F>
word with_type(dtype type, F f) {
  switch (type) {
    case dtype::f32: return f(float{});
    case dtype::f64: return f(double{});
    case dtype::i32: return f(std::int32_t{});
    case dtype::i64: return f(std::int64_t{});
    case dtype::u32: return f(std::uint32_t{});
    case dtype::u64: return f(std::uint64_t{});
    default: throw std::logic_error("not a lane type");
  }
}

/// Stands in for the division of floating lanes. What it gives is rounded to their type.
using division = double (*)(double a, double b, dtype type);

/// A step whose operands are of type `T`.
template <class T>
word compute(const instruction& step, T a, T b, T c, division divide) {
  using W = samples::wrapping_t<T>;
  if constexpr (std::is_floating_point_v<T>) {
    if (step.what == primitive::divide && divide != nullptr)
      return pack(static_cast<T>(divide(a, b, step.type)));
  }
  switch (step.what) {
    case primitive::add: return pack(static_cast<W>(a) + static_cast<W>(b));
    case primitive::subtract: return pack(static_cast<W>(a) - static_cast<W>(b));
    case primitive::multiply: return pack(static_cast<W>(a) * static_cast<W>(b));
    case primitive::divide: return pack(samples::quotient(a, b));
    case primitive::negate: return pack(samples::negated(a));
    case primitive::abs: return pack(samples::size_of(a));
    case primitive::minimum: return pack(a != a || a < b ? a : b);
    case primitive::maximum: return pack(a != a || a > b ? a : b);
    case primitive::equal: return a == b;
    case primitive::less: return a < b;
    case primitive::less_equal: return a <= b;
    case primitive::convert:
      return with_type(step.type,
                       [&](auto to) { return pack(samples::converted<decltype(to)>(a)); });
    default: break;
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (step.what == primitive::fma) return pack(std::fma(a, b, c));
    if (step.what == primitive::sqrt) return pack(std::sqrt(a));
    if (step.what == primitive::round) return pack(std::nearbyint(a));
    if (step.what == primitive::floor) return pack(std::floor(a));
    if (step.what == primitive::ceil) return pack(std::ceil(a));
    if (step.what == primitive::trunc) return pack(std::trunc(a));
  } else {
    if (step.what == primitive::bit_not) return pack(~a);
    if (step.what == primitive::shift_left) return pack(static_cast<W>(a) << step.immediate);
    if (step.what == primitive::shift_right) return pack(a >> step.immediate);
    if (step.what == primitive::gather && static_cast<word>(a) < step.immediate)
      return pack(static_cast<const T*>(step.table)[a]);
  }
  throw std::logic_error("not an instruction for these operands");
}

/// The value of instruction `result`.
inline word run(const std::vector<instruction>& steps, int result, const std::vector<word>& inputs,
                division divide = nullptr) {
  std::vector<word> values;
  const auto value = [&](int id) { return id < 0 ? 0 : values.at(static_cast<std::size_t>(id)); };
  const auto execute = [&](const instruction& step) {
    const word a = value(step.operands[0]);
    const word b = value(step.operands[1]);
    const word c = value(step.operands[2]);
    if (step.what == primitive::bit_not && step.type == dtype::boolean) return a ^ 1;
    switch (step.what) {
      case primitive::input: return inputs.at(step.immediate);
      case primitive::constant: return step.immediate;
      case primitive::bit_and: return a & b;
      case primitive::bit_or: return a | b;
      case primitive::bit_xor: return a ^ b;
      case primitive::bit_cast: return a;
      case primitive::select: return a != 0 ? b : c;
      default:
        return with_type(steps[static_cast<std::size_t>(step.operands[0])].type, [&]<class T>(T) {
          return compute(step, unpack<T>(a), unpack<T>(b), unpack<T>(c), divide);
        });
    }
  };
  for (const instruction& step : steps) values.push_back(execute(step));
  return value(result);
}

}  // namespace interpreter
