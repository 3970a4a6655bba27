// Constant folding, dead code, and the lifetimes of values.
#pragma once

#include <bit>
#include <optional>

#include <weft/gpu/compiler/ir.hpp>

namespace weft::detail::accel {

constexpr std::uint64_t all_bits(dtype type) {
  if (type == dtype::boolean) return 1;
  return bytes_of(type) == 8 ? ~std::uint64_t{0} : 0xFFFFFFFFU;
}

constexpr std::int64_t signed_value(dtype type, std::uint64_t bits) {
  return type == dtype::i32 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

inline double real_value(dtype type, std::uint64_t bits) {
  if (type == dtype::f64) return std::bit_cast<double>(bits);
  return static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
}

inline std::uint64_t real_bits(dtype type, double x) {
  if (type == dtype::f64) return std::bit_cast<std::uint64_t>(x);
  return std::bit_cast<std::uint32_t>(static_cast<float>(x));
}

/// One `double` operation on `float`s, rounded again, gives the `float` operation's result.
inline std::optional<std::uint64_t> fold_reals(op what, dtype to, dtype from, std::uint64_t x,
                                               std::uint64_t y) {
  const double a = real_value(from, x);
  const double b = real_value(from, y);
  switch (what) {
    case op::add: return real_bits(to, a + b);
    case op::subtract: return real_bits(to, a - b);
    case op::multiply: return real_bits(to, a * b);
    case op::negate: return x ^ ~(all_bits(from) >> 1);
    case op::abs: return x & (all_bits(from) >> 1);
    case op::equal: return a == b;
    case op::less: return a < b;
    case op::less_equal: return a <= b;
    case op::convert: return is_real(to) ? std::optional(real_bits(to, a)) : std::nullopt;
    default: return std::nullopt;
  }
}

/// The bits of an operation on constants of type `from`, before they are cut to the type `to`.
inline std::optional<std::uint64_t> fold(op what, dtype to, dtype from, std::uint64_t a,
                                         std::uint64_t b) {
  if (what == op::bit_cast) return a;
  if (is_real(from)) return fold_reals(what, to, from, a, b);
  const bool is_signed = is_signed_integer(from);
  const bool is_less = is_signed ? signed_value(from, a) < signed_value(from, b) : a < b;
  const std::uint64_t wide = is_signed ? static_cast<std::uint64_t>(signed_value(from, a)) : a;
  switch (what) {
    case op::add: return a + b;
    case op::subtract: return a - b;
    case op::multiply: return a * b;
    case op::divide: return b == 0 ? 0 : a / b;
    case op::negate: return 0 - a;
    case op::minimum: return is_less ? a : b;
    case op::maximum: return is_less ? b : a;
    case op::bit_and: return a & b;
    case op::bit_or: return a | b;
    case op::bit_xor: return a ^ b;
    case op::bit_not: return ~a;
    case op::shift_left: return a << b;
    case op::shift_right:
      return is_signed ? static_cast<std::uint64_t>(signed_value(from, a) >> b) : a >> b;
    case op::equal: return a == b;
    case op::less: return is_less;
    case op::less_equal: return is_less || a == b;
    case op::convert: return is_real(to) ? std::nullopt : std::optional(wide);
    default: return std::nullopt;
  }
}

/// Drops the statements that no effect depends on, and moves the prologue to the front.
inline void remove_dead_code(sequence<statement>& code) {
  sequence<int> renamed;
  renamed.fill(code.count(), -1);
  for (int i = code.count() - 1; i >= 0; --i) {
    if (renamed[i] < 0 && !is_effect(code[i].what)) continue;
    renamed[i] = 0;
    for (const int operand : code[i].operands) {
      if (operand >= 0) renamed[operand] = 0;
    }
  }
  sequence<statement> kept;
  kept.reserve(code.size());
  for (const bool in_prologue : {true, false}) {
    for (int i = 0; i < code.count(); ++i) {
      if (renamed[i] < 0 || is_prologue(code[i].what) != in_prologue) continue;
      renamed[i] = kept.add(code[i]);
      for (int& operand : kept.back().operands) {
        if (operand >= 0) operand = renamed[operand];
      }
    }
  }
  code = std::move(kept);
}

/// For each value, the last statement that needs it. One that a loop reads from outside is needed
/// until that loop ends.
inline sequence<int> last_uses(const sequence<statement>& code) {
  sequence<int> last;
  sequence<int> loops;
  last.fill(code.count(), -1);
  for (int i = 0; i < code.count(); ++i) {
    if (code[i].what == op::begin_loop) loops.add(i);
    if (code[i].what != op::end_loop) continue;
    last[loops.back()] = i;
    loops.pop_back();
  }
  for (int i = 0; i < code.count(); ++i) {
    if (code[i].what == op::begin_loop) loops.add(i);
    if (code[i].what == op::end_loop) loops.pop_back();
    for (const int operand : code[i].operands) {
      if (operand < 0) break;
      int until = i;
      for (int k = loops.count() - 1; k >= 0 && loops[k] > operand; --k) until = last[loops[k]];
      if (until > last[operand]) last[operand] = until;
    }
  }
  return last;
}

}  // namespace weft::detail::accel
