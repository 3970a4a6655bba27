// The kernel language that every back end prints: typed values that are defined once, mutable
// variables, and nested `if`s and loops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <weft/base/element.hpp>
#include <weft/gpu/compiler/target.hpp>

namespace weft::detail::accel {

/// The comments name the operands, and `#` the immediate.
enum class op : std::uint8_t {
  // These have no operands, and come first in a kernel.
  constant,  ///< #bits
  argument,  ///< #word
  thread,    ///< Its number in the group.
  group,     ///< Its number in the launch.
  variable,
  // Arithmetic. Integers wrap, and floating operations are never contracted.
  add,
  subtract,
  multiply,
  divide,  ///< Integers are taken as unsigned, and the divisor is not 0.
  negate,
  fma,
  sqrt,
  abs,
  minimum,  ///< Of integers, or of floats if the target has one that passes NaN on.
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
  convert,  ///< A float that becomes an integer is in range.
  bit_cast,
  from_half,
  to_half,
  extract,  ///< vector, #lane. It directly follows its `load4`.
  // Reads.
  load,         ///< index, #buffer. Narrow elements are extended with zeros.
  load4,        ///< index of a group of four elements, #buffer
  load_shared,  ///< index, #array
  get,          ///< variable
  shuffle,      ///< value, #mask: that of the thread whose number differs by the mask
  // Effects.
  set,           ///< variable, value
  store,         ///< index, value, #buffer
  store4,        ///< index of a group, four values, #buffer
  store_shared,  ///< index, value, #array
  atomic_and,    ///< index, value, #buffer
  atomic_or,
  barrier,
  begin_if,  ///< condition
  end_if,
  begin_loop,
  exit_unless,  ///< condition. A loop has one, outside any `if` of its own.
  end_loop,
};

constexpr bool is_prologue(op what) { return what <= op::variable; }
constexpr bool is_effect(op what) { return what >= op::set; }
constexpr bool is_real(dtype type) { return kind_of(type) == type_kind::floating; }

struct statement {
  op what = op::constant;
  dtype type = dtype::boolean;
  /// The entry of `kernel::names` for the operation that this belongs to.
  std::uint16_t name = 0;
  /// Earlier statements, and then -1.
  list<int, 5> operands{{-1, -1, -1, -1, -1}};
  std::uint64_t immediate = 0;

  int slot() const { return static_cast<int>(immediate); }
};

/// A `std::vector` with signed indices.
template <class T>
struct sequence : std::vector<T> {
  using std::vector<T>::vector;

  T& operator[](int i) { return this->data()[i]; }
  const T& operator[](int i) const { return this->data()[i]; }
  int count() const { return static_cast<int>(this->size()); }
  void fill(int n, const T& item) { this->assign(static_cast<std::size_t>(n), item); }

  int add(T item) {
    this->push_back(std::move(item));
    return count() - 1;
  }
};

struct buffer_slot {
  /// A lane type, `u8` or `u16`.
  dtype type = dtype::u32;
  bool is_written = false;
  /// A constant table of the vector maths, which the runtime supplies.
  const void* table = nullptr;
  index_t table_bytes = 0;
};

struct shared_array {
  dtype type;
  int count;
};

/// A kernel takes its buffers, and a list of 32-bit words that hold sizes, strides and scalars.
struct kernel {
  std::string name;
  int threads = 256;
  int words = 0;
  sequence<buffer_slot> buffers;
  sequence<shared_array> shared;
  sequence<statement> code;
  sequence<std::string> names{""};

  dtype operand_type(const statement& s, int k = 0) const { return code[s.operands[k]].type; }
};

/// If `file` is set, the code names its values and points at that line.
struct debug_info {
  const char* file = nullptr;
  int line = 0;
};

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 29);
}

inline std::uint64_t hash_of(const statement& s) {
  std::uint64_t hash = mix(static_cast<unsigned>(s.what) << 8 | static_cast<unsigned>(s.type), 1);
  for (int k = 0; k < 5 && s.operands[k] >= 0; ++k) {
    hash = mix(hash, static_cast<std::uint64_t>(s.operands[k]));
  }
  return mix(hash, s.immediate);
}

/// The same in every process, for kernels that print alike.
inline std::uint64_t fingerprint(const kernel& k, const gpu::target& on) {
  std::uint64_t hash = 0;
  for (const int n : {k.threads, k.words, +on.keeps_special_values, +on.keeps_subnormals}) {
    hash = mix(hash + 1, static_cast<std::uint64_t>(n));
  }
  for (const char c : k.name) hash = mix(hash, static_cast<std::uint8_t>(c));
  for (const buffer_slot& b : k.buffers) {
    hash = mix(hash, 2 * static_cast<unsigned>(b.type) + (b.is_written ? 1 : 0));
  }
  for (const shared_array& a : k.shared) {
    hash = mix(mix(hash, static_cast<unsigned>(a.type)), static_cast<std::uint64_t>(a.count));
  }
  for (const statement& s : k.code) hash = mix(hash, hash_of(s));
  return hash;
}

}  // namespace weft::detail::accel
