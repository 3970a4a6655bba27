// A value that computes nothing, and records the primitives applied to it. Running an operation's
// `apply` on traces gives its code in a form that a GPU back end can print.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <weft/base/element.hpp>

namespace weft::detail {

/// Each means what the function or operator of that name means for a `simd::vec`.
enum class primitive : std::uint8_t {
  input,
  constant,
  add,
  subtract,
  multiply,
  divide,
  negate,
  fma,
  sqrt,
  abs,
  minimum,
  maximum,
  round,
  floor,
  ceil,
  trunc,
  bit_and,
  bit_or,
  bit_xor,
  bit_not,
  shift_left,
  shift_right,
  equal,
  less,
  less_equal,
  select,
  convert,
  bit_cast,
  gather
};

struct instruction {
  primitive what;
  dtype type;                      ///< Of the result: a lane type, or `boolean`.
  int operands[3] = {-1, -1, -1};  ///< Earlier instructions.
  /// An input's number, a constant's bits, a shift's count, or the size of `table`.
  std::uint64_t immediate = 0;
  const void* table = nullptr;
};

/// Collects what traces do on this thread while it lives.
class recording {
 public:
  recording() : outer_(current()) { current() = this; }
  ~recording() { current() = outer_; }
  recording(const recording&) = delete;
  recording& operator=(const recording&) = delete;

  const std::vector<instruction>& instructions() const { return instructions_; }

  /// Appends to the innermost recording, and gives the instruction's index.
  static int append(const instruction& step) {
    std::vector<instruction>& steps = current()->instructions_;
    steps.push_back(step);
    return static_cast<int>(steps.size()) - 1;
  }

 private:
  static recording*& current() {
    static thread_local recording* innermost = nullptr;
    return innermost;
  }

  recording* outer_;
  std::vector<instruction> instructions_;
};

template <class Traced>
Traced record(primitive what, int a, int b = -1, int c = -1, std::uint64_t immediate = 0,
              const void* table = nullptr) {
  Traced result{};
  result.id =
      recording::append({what, dtype_of<typename Traced::value_type>, {a, b, c}, immediate, table});
  return result;
}

template <class T>
struct trace;

/// What comparing two `trace<T>` gives.
template <class T>
struct trace_mask {
  using value_type = bool;
  using vec_type = trace<T>;
  using self = trace_mask;

  int id;

  friend self operator&(self a, self b) { return record<self>(primitive::bit_and, a.id, b.id); }
  friend self operator|(self a, self b) { return record<self>(primitive::bit_or, a.id, b.id); }
  friend self operator^(self a, self b) { return record<self>(primitive::bit_xor, a.id, b.id); }
  friend self operator~(self a) { return record<self>(primitive::bit_not, a.id); }
  friend self operator!(self a) { return ~a; }

  bool maybe_any() const { return true; }

  template <class U>
  static self from(trace_mask<U> m) {
    return {m.id};
  }
};

/// One lane of type `T`, named by the index of the instruction that computes it.
template <class T>
struct trace {
  using value_type = T;
  using mask_type = trace_mask<T>;
  template <class U>
  using rebind = trace<U>;

  static constexpr bool has_fma = true;
  static constexpr bool has_scale = false;
  static constexpr bool has_lookup = false;

  int id;

  trace() = default;
  trace(T value)
      : id(recording::append(
            {primitive::constant, dtype_of<T>, {-1, -1, -1}, std::bit_cast<bits>(value)})) {}

  static trace input(std::uint64_t number) {
    return record<trace>(primitive::input, -1, -1, -1, number);
  }

  friend trace operator+(trace a, trace b) { return record<trace>(primitive::add, a.id, b.id); }
  friend trace operator-(trace a, trace b) {
    return record<trace>(primitive::subtract, a.id, b.id);
  }
  friend trace operator*(trace a, trace b) {
    return record<trace>(primitive::multiply, a.id, b.id);
  }
  friend trace operator/(trace a, trace b) { return record<trace>(primitive::divide, a.id, b.id); }
  friend trace operator-(trace a) { return record<trace>(primitive::negate, a.id); }
  friend trace operator&(trace a, trace b) { return record<trace>(primitive::bit_and, a.id, b.id); }
  friend trace operator|(trace a, trace b) { return record<trace>(primitive::bit_or, a.id, b.id); }
  friend trace operator^(trace a, trace b) { return record<trace>(primitive::bit_xor, a.id, b.id); }
  friend trace operator~(trace a) { return record<trace>(primitive::bit_not, a.id); }
  friend trace operator<<(trace a, int count) {
    return record<trace>(primitive::shift_left, a.id, -1, -1, static_cast<std::uint64_t>(count));
  }
  friend trace operator>>(trace a, int count) {
    return record<trace>(primitive::shift_right, a.id, -1, -1, static_cast<std::uint64_t>(count));
  }

  trace& operator+=(trace b) { return *this = *this + b; }
  trace& operator-=(trace b) { return *this = *this - b; }
  trace& operator*=(trace b) { return *this = *this * b; }
  trace& operator/=(trace b) { return *this = *this / b; }

  friend mask_type operator==(trace a, trace b) {
    return record<mask_type>(primitive::equal, a.id, b.id);
  }
  friend mask_type operator!=(trace a, trace b) { return ~(a == b); }
  friend mask_type operator<(trace a, trace b) {
    return record<mask_type>(primitive::less, a.id, b.id);
  }
  friend mask_type operator<=(trace a, trace b) {
    return record<mask_type>(primitive::less_equal, a.id, b.id);
  }
  friend mask_type operator>(trace a, trace b) { return b < a; }
  friend mask_type operator>=(trace a, trace b) { return b <= a; }

  static trace select(mask_type m, trace a, trace b) {
    return record<trace>(primitive::select, m.id, a.id, b.id);
  }
  static trace zero_unless(mask_type m, trace a) { return select(m, a, T{0}); }
  static trace fma(trace a, trace b, trace c) {
    return record<trace>(primitive::fma, a.id, b.id, c.id);
  }
  static trace fnma(trace a, trace b, trace c) { return fma(-a, b, c); }
  static trace sqrt(trace a) { return record<trace>(primitive::sqrt, a.id); }
  static trace abs(trace a) { return record<trace>(primitive::abs, a.id); }
  static trace minimum(trace a, trace b) { return record<trace>(primitive::minimum, a.id, b.id); }
  static trace maximum(trace a, trace b) { return record<trace>(primitive::maximum, a.id, b.id); }
  static trace lesser(trace a, trace b) { return select(a < b, a, b); }
  static trace greater(trace a, trace b) { return select(b < a, a, b); }
  static trace round(trace a) { return record<trace>(primitive::round, a.id); }
  static trace floor(trace a) { return record<trace>(primitive::floor, a.id); }
  static trace ceil(trace a) { return record<trace>(primitive::ceil, a.id); }
  static trace trunc(trace a) { return record<trace>(primitive::trunc, a.id); }

  template <class U>
  static trace gather(const T* table, int size, trace<U> index) {
    return record<trace>(primitive::gather, index.id, -1, -1, static_cast<std::uint64_t>(size),
                         table);
  }
  template <class U>
  static trace from_bits(trace<U> a) {
    return record<trace>(primitive::bit_cast, a.id);
  }
  template <class U>
  static trace from(trace<U> a) {
    return record<trace>(primitive::convert, a.id);
  }

 private:
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
};

}  // namespace weft::detail
