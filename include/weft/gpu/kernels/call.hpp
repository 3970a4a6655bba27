// One launch of a kernel. Its arguments are collected every time; its code is written only the
// first time, from the places of those arguments and never from their values.
#pragma once

#include <cstring>
#include <initializer_list>
#include <utility>

#include <weft/bind/views.hpp>
#include <weft/gpu/kernels/traced.hpp>
#include <weft/gpu/runtime/backend.hpp>

namespace weft::detail::accel {

/// Kernels count in 32 bits, and may overshoot by a tile.
inline constexpr index_t max_count = 0x7FF00000;

struct extents {
  int rank = 0;
  per_axis sizes{};

  extents() = default;
  extents(const index_t* shape, int axes) : rank(axes) {
    for (int axis = 0; axis < rank; ++axis) sizes[axis] = shape[axis];
  }

  index_t operator[](int axis) const { return sizes[axis]; }
  index_t count(axis_set axes = ~0U) const {
    index_t total = 1;
    for (int axis = 0; axis < rank; ++axis) total *= contains(axes, axis) ? sizes[axis] : 1;
    return total;
  }

  /// With leading axes of size 1, up to `axes`.
  extents widened(int axes) const {
    extents wide = *this;
    if (axes <= rank) return wide;
    add_leading_axes(wide.sizes, rank, axes);
    for (int axis = 0; axis < axes - rank; ++axis) wide.sizes[axis] = 1;
    wide.rank = axes;
    return wide;
  }
};

/// One of a kernel's words, or the constant 1.
struct number {
  int word = nowhere;

  value operator()(builder& b) const {
    return word == nowhere ? b.whole(1) : b.at(op::argument, dtype::i32, word);
  }
};

using coordinates = list<value, max_rank>;

inline coordinates origin_in(builder& b) {
  coordinates at;
  for (value& x : at) x = b.whole(0);
  return at;
}

/// A shape as a kernel knows it.
struct traced_shape {
  int rank = 0;
  list<number, max_rank> sizes;

  value count(builder& b, axis_set axes = ~0U) const {
    value total = b.whole(1);
    for (int axis = 0; axis < rank; ++axis) {
      if (contains(axes, axis)) total = total * sizes[axis](b);
    }
    return total;
  }

  /// Sets `axes` of `at` to those of the element at a row-major position among them.
  coordinates locate(value position, axis_set axes, coordinates at) const {
    for (int axis = 0; axis < rank; ++axis) {
      if (sizes[axis].word == nowhere) axes &= ~axis_bit(axis);
    }
    for (int axis = rank - 1; axis >= 0; --axis) {
      if (!contains(axes, axis)) continue;
      const bool is_first = (axes & all_axes(axis)) == 0;
      at[axis] = is_first ? position : position % sizes[axis](*position.owner);
      position = position / sizes[axis](*position.owner);
    }
    return at;
  }

  coordinates locate(value position, axis_set axes = ~0U) const {
    return locate(position, axes, origin_in(*position.owner));
  }
};

/// A `bound_operand` as a kernel knows it.
struct traced_operand {
  dtype type = dtype::f32;
  int buffer = nowhere;
  int local = nowhere;
  number offset;
  traced_shape strides;
  /// Each four elements along the last axis are one aligned vector.
  bool is_vector = false;
  /// Without a buffer or a local stage: what is at each position of `shape`. A plain role reads
  /// its one part there.
  node_code picker;
  traced_shape shape;
  sequence<traced_operand> parts;
  /// Where each part of a `concat` ends, or the size of the axis that is taken from.
  sequence<number> limits;

  /// No active output needs it.
  bool is_left_out() const { return buffer == nowhere && local == nowhere && parts.empty(); }

  value position(const coordinates& at) const {
    builder& b = *at[0].owner;
    value sum = offset(b);
    for (int axis = 0; axis < strides.rank; ++axis) sum = sum + at[axis] * strides.sizes[axis](b);
    return sum;
  }

  value read(const coordinates& at) const {
    if (buffer != nowhere) return load_element(buffer, type, position(at));
    const coordinates within = shape.locate(position(at));
    if (picker.kind == role::plain) return parts[0].read(within);
    return picker.kind == role::concat ? joined(within) : taken(within);
  }

  void write(const coordinates& at, value x) const { store_element(buffer, type, position(at), x); }

 private:
  value joined(coordinates at) const {
    builder& b = *at[0].owner;
    const value along = at[picker.axis];
    const value result = b.variable(b.whole(0, held_as(type)));
    for (int k = 0; k < parts.count(); ++k) {
      at[picker.axis] = k == 0 ? along : along - limits[k - 1](b);
      b.when((at[picker.axis] >= 0) & (along < limits[k](b)),
             [&] { b.set(result, parts[k].read(at)); });
    }
    return b.get(result);
  }

  /// A wrong index, which another kernel reports, is clamped.
  value taken(const coordinates& at) const {
    builder& b = *at[0].owner;
    coordinates in_values = at;
    coordinates in_indices = at;
    if (picker.kind == role::take) {
      const int inserted = parts[1].strides.rank;
      for (int a = 0; a < inserted; ++a) in_indices[a] = at[picker.axis + a];
      for (int a = picker.axis + 1; a < parts[0].strides.rank; ++a) {
        in_values[a] = at[a + inserted - 1];
      }
    }
    const value index = convert(dtype::i32, parts[1].read(in_indices));
    const value size = limits[0](b);
    in_values[picker.axis] = at_least(at_most(select(index < 0, index + size, index), size - 1), 0);
    return parts[0].read(in_values);
  }
};

/// A kernel with its arguments.
struct launch {
  handle code;
  sequence<handle> buffers;
  sequence<std::int32_t> words;
  index_t groups;

  void start(backend& device) const {
    device.launch(code, buffers, words, groups);
    ++device.stats.launches;
  }
};

/// Everything that changes a kernel's code must go through `choose`.
class call {
 public:
  call(backend& device, std::string_view operation, std::string_view name)
      : device_(device), operation_(operation), name_(name) {
    for (const char c : name) choose(c);
  }

  template <class T>
  T choose(T choice) {
    key_.add(static_cast<std::uint64_t>(choice));
    return choice;
  }

  index_t check(index_t n) const {
    if (magnitude(n) <= max_count) return n;
    fail<device_error>(operation_, {"a kernel counts up to ", max_count, ", and this needs ", n});
  }

  number word(std::int32_t bits) { return {words_.add(bits)}; }
  number argument(index_t n) { return word(static_cast<std::int32_t>(check(n))); }

  /// Sizes outside `long_axes` are known to be 1.
  traced_shape arguments(const extents& shape, axis_set long_axes = ~0U) {
    check(shape.count());
    traced_shape result{choose(shape.rank), {}};
    choose(long_axes);
    for (int axis = 0; axis < shape.rank; ++axis) {
      if (contains(long_axes, axis)) result.sizes[axis] = argument(shape[axis]);
    }
    return result;
  }

  /// One word, or two for a 64-bit type.
  number scalar(dtype type, const void* data) {
    std::int32_t bits[2] = {};
    std::memcpy(bits, data, static_cast<std::size_t>(bytes_of(type)));
    if (type == dtype::i8) bits[0] = static_cast<std::int8_t>(bits[0]);
    if (type == dtype::i16) bits[0] = static_cast<std::int16_t>(bits[0]);
    const number first = word(bits[0]);
    if (bytes_of(type) == 8) word(bits[1]);
    return first;
  }

  static value scalar(builder& b, dtype type, number first) {
    if (type == dtype::boolean) return ~equal(first(b), 0);
    if (bytes_of(type) < 8) return bits_as(lane_type(type), first(b));
    const auto half = [&](int word) {
      return convert(dtype::u64, bits_as(dtype::u32, number{word}(b)));
    };
    return bits_as(type, half(first.word) | half(first.word + 1) << 32);
  }

  /// Operands of one `identity` are known to have one buffer, and share a slot.
  int buffer(handle memory, dtype type, bool is_written, int identity = nowhere) {
    for (int slot = 0; slot < slots_.count() && identity != nowhere; ++slot) {
      if (identities_[slot] == identity) return choose(slot);
    }
    buffers_.add(memory);
    identities_.add(identity);
    return choose(slots_.add({stored_as(choose(type), device_.target), is_written}));
  }

  /// Leaves out what the positions are in.
  traced_operand trace(const layout& x, dtype type) {
    traced_operand result;
    result.type = type;
    result.offset = argument(x.offset);
    result.strides.rank = choose(x.rank);
    index_t reach = x.offset;
    for (int axis = 0; axis < x.rank; ++axis) {
      result.strides.sizes[axis] = argument(x.strides[axis]);
      reach += (x.shape[axis] - 1) * greater(x.strides[axis], 0);
    }
    check(reach);
    return result;
  }

  /// `run` then adds its launch to `queue`, and does not start it.
  void wait_in(sequence<launch>& queue) { queue_ = &queue; }

  /// `trips` bounds how often a thread repeats its loops.
  template <class Write>
  void run(int threads, index_t groups, index_t trips, Write write) {
    if (trips > device_.target.max_loop_trips) {
      fail<device_error>(operation_,
                         {device_.name, " cuts loops short after ", device_.target.max_loop_trips,
                          " trips, and this ", name_, " kernel needs ", trips});
    }
    const number wanted = argument(groups);
    auto found = device_.programs.find(key_);
    if (found == device_.programs.end()) {
      builder b(device_.target, operation_);
      b.result.name = name_;
      b.result.threads = threads;
      b.result.words = words_.count();
      b.result.buffers = slots_;
      // A runtime may round the number of groups up.
      b.when(b.group() < wanted(b), [&] { write(b); });
      found = device_.programs.emplace(key_, device_.load(b.finish())).first;
    }
    if (groups == 0) return;
    for (const handle table : found->second.tables) buffers_.add(table);
    launch ready{found->second.code, std::move(buffers_), std::move(words_), groups};
    if (queue_ == nullptr) return ready.start(device_);
    queue_->add(std::move(ready));
  }

  /// Calls `write(b, i)` on a thread for each `i` below `count`.
  template <class Write>
  void run_each(index_t count, index_t trips, Write write) {
    const number total = argument(count);
    run(256, ceil_div(count, 256), trips, [&](builder& b) {
      const value i = b.group() * 256 + b.thread();
      b.when(i < total(b), [&] { write(b, i); });
    });
  }

 private:
  backend& device_;
  std::string_view operation_;
  std::string_view name_;
  sequence<std::uint64_t> key_;
  sequence<std::int32_t> words_;
  sequence<handle> buffers_;
  sequence<buffer_slot> slots_;
  sequence<int> identities_;
  sequence<launch>* queue_ = nullptr;
};

}  // namespace weft::detail::accel
