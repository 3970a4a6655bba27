// Writes a kernel. Constants are folded and equal values are merged as statements are added.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <utility>

#include <weft/base/errors.hpp>
#include <weft/gpu/compiler/passes.hpp>

namespace weft::detail::accel {

class builder;

struct value {
  builder* owner = nullptr;
  int id = -1;

  dtype type() const;
};

class builder {
 public:
  builder(const gpu::target& on, std::string_view operation) : on_(on), operation_(operation) {
    buckets_.fill(256, -1);
  }

  /// What has been written so far.
  kernel result;

  const gpu::target& target() const { return on_; }
  const statement& operator[](value x) const { return result.code[x.id]; }

  /// The statements that follow belong to this operation.
  void name(std::string_view operation) {
    const auto found = std::find(result.names.begin(), result.names.end(), operation);
    name_ = static_cast<std::uint16_t>(found - result.names.begin());
    if (found == result.names.end()) result.names.emplace_back(operation);
  }

  value make(op what, dtype type, std::initializer_list<value> operands = {},
             std::uint64_t immediate = 0) {
    if (bytes_of(type) == 8 && !(type == dtype::f64 ? on_.has_double : on_.has_int64)) {
      fail<device_error>(operation_, {"the device has no ", name_of(type)});
    }
    statement s{what, type, name_};
    s.immediate = immediate;
    int count = 0;
    for (const value& x : operands) {
      if (x.id >= 0) s.operands[count++] = x.id;
    }
    if (count > 0 && what < op::extract) {
      const int simpler = simplify(s);
      if (simpler >= 0) return {this, simpler};
    }
    return {this, is_pure(s) ? merge(s) : append(s)};
  }

  value at(op what, dtype type, int slot, std::initializer_list<value> operands = {}) {
    return make(what, type, operands, static_cast<std::uint64_t>(slot));
  }

  value constant(dtype type, std::uint64_t bits) {
    return make(op::constant, type, {}, bits & all_bits(type));
  }
  value real(double x, dtype type) { return constant(type, real_bits(type, x)); }
  value whole(index_t n, dtype type = dtype::i32) {
    if (is_real(type)) return real(static_cast<double>(n), type);
    return constant(type, static_cast<std::uint64_t>(n));
  }
  value thread() { return make(op::thread, dtype::i32); }
  value group() { return make(op::group, dtype::i32); }

  value variable(value initial) {
    const value cell = make(op::variable, initial.type());
    set(cell, initial);
    return cell;
  }
  value get(value cell) { return make(op::get, cell.type(), {cell}); }
  void set(value cell, value x) { make(op::set, x.type(), {cell, x}); }

  int shared(dtype type, int count) { return result.shared.add({type, count}); }
  value load_shared(int array, value index) {
    return at(op::load_shared, result.shared[array].type, array, {index});
  }
  void store_shared(int array, value index, value x) {
    at(op::store_shared, x.type(), array, {index, x});
  }
  void barrier() { make(op::barrier, dtype::boolean); }

  template <class Body>
  void when(value condition, Body body) {
    if ((*this)[condition].what == op::constant) {
      if ((*this)[condition].immediate != 0) body();
      return;
    }
    open(op::begin_if, condition);
    body();
    close(op::end_if);
  }

  /// Calls `body(i)` for `i` from `first`, below `last`.
  template <class Body>
  void loop(value first, value last, int step, Body body) {
    const value counter = variable(first);
    open(op::begin_loop, {});
    const value i = get(counter);
    make(op::exit_unless, dtype::boolean, {make(op::less, dtype::boolean, {i, last})});
    body(i);
    set(counter, make(op::add, dtype::i32, {i, whole(step)}));
    close(op::end_loop);
  }

  kernel finish() {
    remove_dead_code(result.code);
    int bytes = 0;
    for (const shared_array& array : result.shared) bytes += array.count * bytes_of(array.type);
    check_limit(bytes, on_.max_shared_bytes, " bytes of shared memory");
    check_limit(result.buffers.count(), on_.max_buffers, " buffers");
    check_limit(result.words, on_.max_argument_words, " words of arguments");
    return std::move(result);
  }

 private:
  void check_limit(int needed, int limit, const char* what) const {
    if (needed <= limit) return;
    fail<device_error>(operation_, {"a kernel needs ", needed, what, ", and the device allows ",
                                    limit, "; eval a part of the expression first"});
  }

  void open(op what, value condition) {
    make(what, dtype::boolean, {condition});
    scopes_.add(is_open_.add(1));
  }

  void close(op what) {
    is_open_[scopes_.back()] = 0;
    scopes_.pop_back();
    make(what, dtype::boolean);
  }

  bool is_pure(const statement& s) const {
    if (s.what == op::load || s.what == op::load4) return !result.buffers[s.slot()].is_written;
    return s.what <= op::extract && s.what != op::variable;
  }

  int append(const statement& s) {
    scope_of_.add(is_prologue(s.what) ? 0 : scopes_.back());
    return result.code.add(s);
  }

  int& bucket_for(const statement& s) {
    const int mask = buckets_.count() - 1;
    for (int i = static_cast<int>(hash_of(s) >> 33) & mask;; i = (i + 1) & mask) {
      if (buckets_[i] < 0) return buckets_[i];
      const statement& t = result.code[buckets_[i]];
      if (t.what == s.what && t.type == s.type && t.immediate == s.immediate &&
          std::equal(t.operands.begin(), t.operands.end(), s.operands.begin())) {
        return buckets_[i];
      }
    }
  }

  /// An equal statement serves only while its scope is open.
  int merge(const statement& s) {
    if (2 * result.code.count() >= buckets_.count()) {
      const sequence<int> old = std::move(buckets_);
      buckets_.fill(8 * old.count(), -1);
      for (const int id : old) {
        if (id >= 0) bucket_for(result.code[id]) = id;
      }
    }
    int& bucket = bucket_for(s);
    if (bucket < 0 || is_open_[scope_of_[bucket]] == 0) bucket = append(s);
    return bucket;
  }

  /// A value that already is the statement's result, or -1.
  int simplify(statement& s) {
    const auto is_constant = [&](int k) {
      return s.operands[k] >= 0 && result.code[s.operands[k]].what == op::constant;
    };
    const auto bits = [&](int k) {
      return s.operands[k] < 0 ? 0 : result.code[s.operands[k]].immediate;
    };
    const dtype from = result.operand_type(s);
    if (s.what == op::select) {
      if (is_constant(0)) return s.operands[bits(0) != 0 ? 1 : 2];
      return s.operands[1] == s.operands[2] ? s.operands[1] : -1;
    }
    if (s.what == op::convert || s.what == op::bit_cast) {
      const statement& x = result.code[s.operands[0]];
      if (from == s.type) return s.operands[0];
      if (s.what == op::bit_cast && x.what == op::bit_cast) {
        return make(op::bit_cast, s.type, {{this, x.operands[0]}}).id;
      }
    }
    if (is_constant(0) && (s.operands[1] < 0 || is_constant(1))) {
      const auto folded = fold(s.what, s.type, from, bits(0), bits(1));
      if (folded) return constant(s.type, *folded).id;
    }
    const bool commutes = s.what == op::add || s.what == op::multiply || s.what == op::equal ||
                          (s.what >= op::bit_and && s.what <= op::bit_xor);
    if (commutes && !is_constant(1) && (is_constant(0) || s.operands[0] > s.operands[1])) {
      std::swap(s.operands[0], s.operands[1]);
    }
    if (is_real(from) || !is_constant(1)) return -1;
    const std::uint64_t n = bits(1);
    switch (s.what) {
      case op::add:
      case op::subtract:
      case op::bit_xor:
      case op::shift_left:
      case op::shift_right: return n == 0 ? s.operands[0] : -1;
      case op::divide: return n == 1 ? s.operands[0] : -1;
      case op::multiply: return n == 0 ? s.operands[1] : n == 1 ? s.operands[0] : -1;
      case op::bit_and: return n == 0 ? s.operands[1] : n == all_bits(from) ? s.operands[0] : -1;
      case op::bit_or: return n == 0 ? s.operands[0] : n == all_bits(from) ? s.operands[1] : -1;
      default: return -1;
    }
  }

  gpu::target on_;
  std::string_view operation_;
  std::uint16_t name_ = 0;
  sequence<int> buckets_;
  sequence<int> scope_of_;
  sequence<int> scopes_{0};
  sequence<int> is_open_{1};
};

inline dtype value::type() const { return (*owner)[*this].type; }

/// The second operand of an operator: a value, or a number that takes the first one's type.
struct second {
  value given;
  index_t literal = 0;

  second(value x) : given(x) {}
  second(index_t n) : literal(n) {}

  value like(value x) const { return given.id >= 0 ? given : x.owner->whole(literal, x.type()); }
};

inline value unary(op what, value a) { return a.owner->make(what, a.type(), {a}); }
inline value binary(op what, value a, second b) {
  const bool compares = what >= op::equal && what <= op::less_equal;
  return a.owner->make(what, compares ? dtype::boolean : a.type(), {a, b.like(a)});
}

inline value operator+(value a, second b) { return binary(op::add, a, b); }
inline value operator-(value a, second b) { return binary(op::subtract, a, b); }
inline value operator*(value a, second b) { return binary(op::multiply, a, b); }
inline value operator/(value a, second b) { return binary(op::divide, a, b); }
inline value operator%(value a, second b) { return a - a / b * b; }
inline value operator&(value a, second b) { return binary(op::bit_and, a, b); }
inline value operator|(value a, second b) { return binary(op::bit_or, a, b); }
inline value operator<(value a, second b) { return binary(op::less, a, b); }
inline value operator<=(value a, second b) { return binary(op::less_equal, a, b); }
inline value operator>=(value a, second b) { return b.like(a) <= a; }
inline value equal(value a, second b) { return binary(op::equal, a, b); }
inline value operator-(value a) { return unary(op::negate, a); }
inline value operator~(value a) { return unary(op::bit_not, a); }

/// A count has 32 bits.
inline value operator<<(value a, second count) {
  return binary(op::shift_left, a, count.like(a.owner->whole(0)));
}
inline value operator>>(value a, second count) {
  return binary(op::shift_right, a, count.like(a.owner->whole(0)));
}

inline value select(value condition, value a, second b) {
  if (a.type() == dtype::boolean) return (condition & a) | (~condition & b);
  return a.owner->make(op::select, a.type(), {condition, a, b.like(a)});
}

inline value bits_as(dtype type, value a) { return a.owner->make(op::bit_cast, type, {a}); }

}  // namespace weft::detail::accel
