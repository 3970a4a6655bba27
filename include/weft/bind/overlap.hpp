// Whether writing a destination could change what has yet to be read, or another destination.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include <weft/base/errors.hpp>
#include <weft/base/function_ref.hpp>
#include <weft/bind/placement.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

inline bool spans_meet(const bound_operand& a, const bound_operand& b) {
  return a.low < b.high && b.low < a.high && a.is_on_device == b.is_on_device &&
         (!a.is_on_device || a.memory == b.memory);
}

/// Whether `x`, or what it is picked from, lies among the bytes of `out`.
WEFT_NOINLINE inline bool may_read(const bound_operand& x, const bound_operand& out) {
  for (int k = 0; x.is_picked() && k < x.origin->operands.size; ++k) {
    if (may_read(x.origin->operands[k], out)) return true;
  }
  return spans_meet(x, out);
}

/// Whether they start at one element, and are read from memory as they lie.
inline bool start_together(const bound_operand& x, const bound_stage& reader,
                           const bound_operand& out) {
  if (x.origin != nullptr || reader.is(stage_kind::producer) || x.bytes != out.bytes) return false;
  const auto start = [](const bound_operand& y) {
    return reinterpret_cast<std::uintptr_t>(y.memory) +
           static_cast<std::uintptr_t>(y.offset * y.bytes);
  };
  return start(x) == start(out);
}

inline per_slot strides_by_slot(const bound_operand& x, const bound_stage& s) {
  const placement place(s);
  per_slot strides{};
  for (int axis = 0; axis < s.rank; ++axis) {
    if (place.slots[axis] != no_axis) strides[place.slots[axis]] = x.strides[axis];
  }
  return strides;
}

/// Whether stage `s` of `pass` reads each element of `x` only where the root writes that of `out`.
WEFT_SETUP inline bool is_read_in_place(const bound_operand& x, const bound_stage& s,
                                        const bound_pass& pass, const bound_operand& out) {
  if (!start_together(x, s, out)) return false;
  const per_slot read = strides_by_slot(x, s);
  const per_slot written = strides_by_slot(out, pass.root());
  return std::memcmp(&read, &written, sizeof read) == 0;
}

/// Calls `spoilt` with each operand that the root of the first of `passes` would overwrite too
/// early if it wrote `out`. Returns the route that the other operands allow.
WEFT_SETUP inline route route_for(table<const bound_pass> passes, const bound_operand& out,
                                  function_ref<void(bound_operand&)> spoilt) {
  route found = route::direct;
  for (const bound_pass& pass : passes) {
    for (const bound_stage* s : pass.stages) {
      for (bound_operand& x : s->operands) {
        if (!may_read(x, out)) continue;
        if (&pass == passes.begin() && is_read_in_place(x, *s, pass, out)) {
          found = route::in_place;
        } else {
          spoilt(x);
        }
      }
    }
  }
  return found;
}

/// Its elements, without those that broadcasting repeats.
inline index_t distinct_count(const layout& x) {
  index_t count = 1;
  for (int axis = 0; axis < x.rank; ++axis) count *= x.strides[axis] != 0 ? x.shape[axis] : 1;
  return count;
}

/// Throws if a destination, which has elements, is broadcast.
inline void check_distinct(std::string_view operation, const layout& dest) {
  for (int axis = 0; axis < dest.rank; ++axis) {
    if (dest.shape[axis] == 1 || dest.strides[axis] != 0) continue;
    fail<shape_error>(
        operation,
        {"the destination ", {dest.shape, dest.rank}, " repeats its elements along axis ", axis});
  }
}

/// False if each stride clears all that the smaller ones span, so that no two indices can meet.
WEFT_SETUP inline bool may_overlap_itself(const layout& out) {
  for (int axis = 0; axis < out.rank; ++axis) {
    const index_t stride = magnitude(out.strides[axis]);
    index_t span = 0;
    for (int other = 0; other < out.rank; ++other) {
      const index_t smaller = magnitude(out.strides[other]);
      if (other != axis && smaller <= stride) span += (out.shape[other] - 1) * smaller;
    }
    if (out.shape[axis] > 1 && span >= stride) return true;
  }
  return false;
}

/// Two tensors whose spans meet have a byte in common if steps up from the first byte of one and
/// down from the last byte of the other can meet.
class common_bytes {
 public:
  WEFT_COLD common_bytes(const bound_operand& a, const bound_operand& b)
      : gap_(static_cast<index_t>(b.high - 1 - a.low)) {
    for (const bound_operand* x : {&a, &b}) {
      add(1, x->bytes - 1);
      for (int axis = 0; axis < x->rank; ++axis) {
        add(magnitude(x->strides[axis]) * x->bytes, x->shape[axis] - 1);
      }
    }
  }

  bool exist() const { return can_cover(0, gap_); }

 private:
  /// Up to `most` steps of one length.
  struct steps {
    index_t length;
    index_t most;
  };

  /// Keeps the longest first, and each length once.
  void add(index_t length, index_t most) {
    if (length == 0 || most == 0) return;
    for (int i = 0; i < count_; ++i) {
      if (steps_[i].length != length) continue;
      steps_[i].most += most;
      return;
    }
    int at = count_++;
    for (; at > 0 && steps_[at - 1].length < length; --at) steps_[at] = steps_[at - 1];
    steps_[at] = {length, most};
  }

  WEFT_COLD bool can_cover(int first, index_t gap) const {
    if (first == count_) return gap == 0;
    index_t rest = 0;
    for (int i = first + 1; i < count_; ++i) rest += steps_[i].length * steps_[i].most;
    const auto [length, most] = steps_[first];
    for (index_t n = lesser(most, gap / length); n >= 0 && gap - n * length <= rest; --n) {
      if (can_cover(first + 1, gap - n * length)) return true;
    }
    return false;
  }

  index_t gap_;
  list<steps, 2 * max_rank + 1> steps_{};
  int count_ = 0;
};

/// Whether two tensors have a byte in common, which two columns of one matrix do not.
inline bool share_bytes(const bound_operand& a, const bound_operand& b) {
  return spans_meet(a, b) && common_bytes(a, b).exist();
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
