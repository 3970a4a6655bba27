// Threads that fold one row together.
#pragma once

#include <weft/gpu/kernels/call.hpp>

namespace weft::detail::accel {

/// A running fold: its value and, if it finds one, its index.
struct partial {
  value best;
  value index;
};

/// How a group of 256 threads is divided among rows.
struct team {
  int size = 32;
  /// Neighbouring threads take neighbouring rows, as suits a fold down columns.
  bool is_across = false;

  /// For rows of `length`, whose elements lie side by side unless `across`.
  static team suited_to(call& c, index_t rows, index_t length, bool across, bool is_generic) {
    team t;
    if (!is_generic) {
      t.is_across = across && rows >= 32;
      t.size = length <= 8 ? 1 : t.is_across ? 8 : length < 2048 ? 32 : 256;
    }
    c.choose(t.size);
    c.choose(t.is_across);
    return t;
  }

  int rows() const { return 256 / size; }
  index_t groups(index_t count) const { return ceil_div(count, rows()); }
  index_t trips(index_t length) const { return ceil_div(length, size) + 1; }

  value lane(builder& b) const { return is_across ? b.thread() / rows() : b.thread() & (size - 1); }
  value row(builder& b) const {
    return b.group() * rows() + (is_across ? b.thread() & (rows() - 1) : b.thread() / size);
  }

  /// Gives every thread of a team the fold of all their partials, as a binary tree. All threads of
  /// the group must get here.
  template <class Combine>
  partial merge(partial mine, Combine combine) {
    builder& b = *mine.best.owner;
    for (int step = 1; step < size; step *= 2) {
      const int mask = is_across ? step * rows() : step;
      const bool in_registers = mask < b.target().subgroup_size;
      partial other;
      other.best = in_registers ? shuffled(mine.best, mask) : exchanged(mine.best, mask);
      if (mine.index.id >= 0) {
        other.index = in_registers ? shuffled(mine.index, mask) : exchanged(mine.index, mask);
      }
      mine = combine(mine, other);
    }
    return mine;
  }

  /// The arrays through which 32- and 64-bit values pass, once they are needed.
  int narrow = nowhere;
  int wide = nowhere;

 private:
  static value shuffled(value x, int mask) {
    builder& b = *x.owner;
    const auto word = [&](value bits) { return b.at(op::shuffle, dtype::u32, mask, {bits}); };
    if (bytes_of(x.type()) == 4) return bits_as(x.type(), word(bits_as(dtype::u32, x)));
    const auto half = [&](int shift) {
      return convert(dtype::u64, word(convert(dtype::u32, bits_as(dtype::u64, x) >> shift)))
             << shift;
    };
    return bits_as(x.type(), half(0) | half(32));
  }

  value exchanged(value x, int mask) {
    builder& b = *x.owner;
    const dtype bits = integer_type(false, bytes_of(x.type()));
    int& array = bits == dtype::u32 ? narrow : wide;
    if (array == nowhere) array = b.shared(bits, 256);
    b.store_shared(array, b.thread(), bits_as(bits, x));
    b.barrier();
    const value other = b.load_shared(array, binary(op::bit_xor, b.thread(), mask));
    b.barrier();
    return bits_as(x.type(), other);
  }
};

/// A floating sum, and what rounding has left out of it.
struct carried_sum {
  value sum;
  value error;

  /// The error goes back into the sum as soon as it counts, or it would be a long sum itself.
  carried_sum plus(value x) const {
    const value rounded = sum + x;
    const value lost = error + sum_error(sum, x, rounded);
    const value owed = select(is_finite(lost), lost, 0);
    const value mended = rounded + owed;
    return {mended, owed - (mended - rounded)};
  }
};

/// A sum along a loop. One of floats carries its rounding errors, so it is at least as accurate as
/// a pairwise one.
class running_sum {
 public:
  running_sum(builder& b, dtype type)
      : b_(b), sum_(b.variable(b.whole(0, type))), error_(b.variable(b.whole(0, type))) {}

  void add(value x) {
    if (!is_real(x.type())) return b_.set(sum_, b_.get(sum_) + x);
    const carried_sum next = carried_sum{b_.get(sum_), b_.get(error_)}.plus(x);
    b_.set(sum_, next.sum);
    b_.set(error_, next.error);
  }

  void scale(value factor) {
    b_.set(sum_, b_.get(sum_) * factor);
    b_.set(error_, b_.get(error_) * factor);
  }

  value total() const { return b_.get(sum_); }

 private:
  builder& b_;
  value sum_;
  value error_;
};

}  // namespace weft::detail::accel
