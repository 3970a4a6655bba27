// The producers that work along one axis, a line at a time: `cumsum` and the sorts.
#pragma once

#include <algorithm>
#include <string>

#include <weft/cpu/loops.hpp>
#include <weft/cpu/producer.hpp>
#include <weft/cpu/scratch.hpp>
#include <weft/expr/ordering.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Reads several lines at once, so that lines across memory are transposed in registers. `Work`
/// turns a piece of a line of `In` into `Out`; its `state` lives from one piece to the next.
template <class Work, class In, class Out>
class line_producer final : public producer {
 public:
  line_producer(const bound_stage& s, int axis, const producer_request& request)
      : from_(s.operands[0]),
        request_(request),
        axis_(axis),
        length_(s.operands[0].shape[axis]),
        kept_(s.shape[axis]),
        piece_(Work::needs_whole_line ? length_ : lesser(length_, tuning.line_piece)) {
    for (int a = 0; a < s.rank; ++a) {
      if (a != axis) lines_.rest.add({s.shape[a], a});
    }
    lines_.cut = lines_.rest.take_last();
    lines_.tile = clamped(tuning.line_tile / piece_, 1, lines_.cut.extent);
    const double elements = static_cast<double>(lines_.total()) * static_cast<double>(length_);
    const index_t wanted = workers_for(request.threads, elements * Work::cycles_per_element);
    workers_ = static_cast<int>(lesser(wanted, lines_.tiles()));
    in_at_ = slot_.reserve<In>(lines_.tile * piece_);
    out_at_ = slot_.reserve<Out>(lines_.tile * piece_);
    states_at_ = slot_.reserve<state>(Work::needs_whole_line ? length_ : lines_.tile);
  }

  axis_groups groups() const override {
    return {lines_.cut.slot == unit_slot ? 0 : axis_bit(lines_.cut.slot), axis_bit(axis_)};
  }
  int workers() const override { return workers_; }
  index_t scratch_bytes() const override { return workers_ * slot_.bytes(); }
  std::string describe() const override { return join({lines_.tile, " lines at a time"}); }

  void run(std::byte* scratch) const override {
    run_tasks(request_.threads, workers_, lines_.tiles(),
              [&](index_t first, index_t last, int slot) {
                for (index_t t = first; t < last; ++t)
                  run_lines(t, scratch + slot * slot_.bytes(), slot);
              });
  }

 private:
  using state = typename Work::state;

  void run_lines(index_t tile, std::byte* scratch, int slot) const {
    const In* in = part_of<In>(scratch, in_at_);
    Out* out = part_of<Out>(scratch, out_at_);
    state* states = part_of<state>(scratch, states_at_);
    per_slot at{};
    const tiled_loops::span rows = lines_.locate(tile, at);
    index_t offset = from_.offset;
    for (int a = 0; a < max_rank; ++a) offset += at[a] * from_.strides[a];
    const index_t down = lines_.cut.slot == unit_slot ? 0 : from_.strides[lines_.cut.slot];
    const index_t across = from_.strides[axis_];
    for (index_t col = 0; col < length_; col += piece_) {
      const index_t cols = lesser(piece_, length_ - col);
      const index_t results = lesser(cols, kept_);
      read_block(from_, offset + col * across, down, across, scratch + in_at_, piece_, rows.count,
                 cols);
      for (index_t r = 0; r < rows.count; ++r) {
        Work::run(in + r * piece_, cols, out + r * piece_, results,
                  states + (Work::needs_whole_line ? 0 : r), col == 0);
      }
      request_.epilogue({rows.first / lines_.cut.extent, rows.first % lines_.cut.extent, col,
                         rows.count, results, out, piece_},
                        slot);
    }
  }

  const bound_operand& from_;
  producer_request request_;
  int axis_;
  /// The elements of a line in the operand, and in the result.
  index_t length_;
  index_t kept_;
  index_t piece_;
  tiled_loops lines_;
  int workers_ = 1;
  scratch_layout slot_;
  index_t in_at_ = 0, out_at_ = 0, states_at_ = 0;
};

/// Floats are summed in `double`, so that a long line does not stall. Integers wrap.
template <class In, class Out>
struct running_sum {
  static constexpr bool needs_whole_line = false;
  static constexpr double cycles_per_element = 3;
  using state = std::conditional_t<floating_element<Out>, double, std::uint64_t>;

  static void run(const In* in, index_t count, Out* out, index_t /*results*/, state* carried,
                  bool is_first) {
    // Minus zero leaves every first element as it is.
    state total = is_first ? static_cast<state>(-0.0) : *carried;
    for (index_t i = 0; i < count; ++i) {
      total += static_cast<state>(static_cast<lane_t<In>>(in[i]));
      out[i] = static_cast<Out>(total);
    }
    *carried = total;
  }
};

template <class In, class Out, ordering Kind>
struct line_sort {
  static constexpr bool needs_whole_line = true;
  static constexpr double cycles_per_element = Kind == ordering::top_indices ? 5 : 60;

  struct state {
    compute_t<In> value;
    index_t index;
  };

  /// NaN is above every number.
  static bool is_below(compute_t<In> a, compute_t<In> b) {
    if constexpr (floating_element<In>) {
      return a < b || (b != b && a == a);  // NOLINT(misc-redundant-expression)
    } else {
      return a < b;
    }
  }

  static void run(const In* in, index_t count, Out* out, index_t results, state* entries,
                  bool /*is_first*/) {
    for (index_t i = 0; i < count; ++i) entries[i] = {in[i], i};
    // Breaking ties by index makes the order stable, without the memory that `stable_sort` takes.
    const auto precedes = [](const state& a, const state& b) {
      if (is_below(a.value, b.value)) return Kind != ordering::top_indices;
      if (is_below(b.value, a.value)) return Kind == ordering::top_indices;
      return a.index < b.index;
    };
    if constexpr (Kind == ordering::top_indices) {
      std::partial_sort(entries, entries + results, entries + count, precedes);
    } else {
      std::sort(entries, entries + count, precedes);
    }
    for (index_t i = 0; i < results; ++i) {
      if constexpr (Kind == ordering::sorted_values) {
        out[i] = entries[i].value;
      } else {
        out[i] = entries[i].index;
      }
    }
  }
};

template <class In, class Out>
WEFT_ENGINE producer& make_cumsum(workspace& space, const bound_stage& s, int axis,
                                  const producer_request& request) {
  return space.make<line_producer<running_sum<In, Out>, In, Out>>(s, axis, request);
}
WEFT_PREBUILT(make_cumsum<float, float>);

template <class In, class Out, ordering Kind>
WEFT_ENGINE producer& make_sort(workspace& space, const bound_stage& s, int axis,
                                const producer_request& request) {
  return space.make<line_producer<line_sort<In, Out, Kind>, In, Out>>(s, axis, request);
}
WEFT_PREBUILT(make_sort<float, float, ordering::sorted_values>);
WEFT_PREBUILT(make_sort<float, index_t, ordering::sorted_indices>);
WEFT_PREBUILT(make_sort<float, index_t, ordering::top_indices>);

}  // namespace WEFT_ISA

template <int Axis, class Out, class In>
struct cpu_implementation<this_isa, cumsum_op<Axis>, Out, In> {
  static producer& make(workspace& space, const bound_stage& s, const producer_request& request) {
    return make_cumsum<In, Out>(space, s, Axis, request);
  }
};

template <int Axis, ordering Kind, class Out, class In>
struct cpu_implementation<this_isa, sort_op<Axis, Kind>, Out, In> {
  static producer& make(workspace& space, const bound_stage& s, const producer_request& request) {
    return make_sort<In, Out, Kind>(space, s, Axis, request);
  }
};

}  // namespace weft::detail
