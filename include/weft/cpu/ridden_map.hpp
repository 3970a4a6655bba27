// The job that runs a map with its riders, where each operand is one run of memory or one element.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include <weft/bind/overlap.hpp>
#include <weft/cpu/geometry.hpp>
#include <weft/cpu/job.hpp>
#include <weft/cpu/pairwise.hpp>
#include <weft/cpu/staggered_chain.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Each tile leaves a partial result for each rider, and those are merged at the end.
class ridden_map final : public job {
 public:
  /// The `stages` of `pass` are the riders, in the order of their numbers, and then the map. Each
  /// rider has memory for its result.
  WEFT_SETUP explicit ridden_map(const pass_request& pass)
      : stages_(pass.stages),
        targets_(pass.targets),
        threads_(pass.threads),
        count_(count_of(stages_[0]->shape, stages_[0]->rank)),
        tile_(lesser(tuning.free_tile_elements, tuning.longest_fold * base_lanes)) {
    double cycles = 0;
    index_t operands = targets_.size;
    for (const bound_stage* s : stages_) {
      cycles += vector_cycles(*s->planned) * static_cast<double>(count_) / base_lanes;
      operands += s->operands.size;
    }
    workers_ = static_cast<int>(lesser(workers_for(threads_, cycles), tiles()));
    slot_.reserve<tile>(stages_.size);
    pointers_at_ = slot_.reserve<const tile*>(stages_.size);
    operands_at_ = slot_.reserve<tile_operand>(operands);
    streams_ = pass.is_fresh && can_stream() &&
               repays_streaming(count_ * element_bytes(), count_ * targets_[0].bytes, workers_);
  }

  /// Whether the elements of `x` follow each other in the order of the loops.
  static bool is_one_run(const bound_operand& x) {
    return is_row_major(x.shape, x.strides.begin(), x.rank);
  }

  int workers() const { return workers_; }
  index_t tile_elements() const { return lesser(tile_, count_); }
  bool streams() const { return streams_; }

  index_t scratch_bytes() const override {
    return workers_ * slot_.bytes() + tiles() * riders() * partial_bytes;
  }

  void run(std::byte* scratch) override {
    std::byte* const partials = scratch + workers_ * slot_.bytes();
    run_tasks(threads_, workers_, tiles(), [&](index_t first, index_t last, int slot) {
      for (index_t i = first; i < last; ++i)
        run_tile(i * tile_, scratch + slot * slot_.bytes(),
                 partials + i * riders() * partial_bytes);
      if (streams_) simd::stream_fence();
    });
    for (int k = 0; k < riders(); ++k) store_total(*stages_[k], partials + k * partial_bytes);
  }

 private:
  static constexpr index_t partial_bytes = size_of<double>;

  int riders() const { return stages_.size - 1; }
  index_t tiles() const { return ceil_div(count_, tile_); }

  /// All the targets must meet their cache lines at the same elements.
  bool can_stream() const {
    for (const bound_operand& target : targets_) {
      if (target.bytes != targets_[0].bytes || !lie_alike(open(target, 0), open(targets_[0], 0)))
        return false;
    }
    return true;
  }

  /// What one element takes in all the tensors that are read or written.
  index_t element_bytes() const {
    const auto first_like = [this](const bound_operand& x) {
      for (const bound_stage* const* s = stages_.begin();; ++s) {
        for (const bound_operand& y : (*s)->operands) {
          if (y.has_memory_of(x)) return &y;
        }
      }
    };
    index_t bytes = targets_.size * targets_[0].bytes;
    for (const bound_stage* s : stages_) {
      for (const bound_operand& x : s->operands)
        bytes += is_one_run(x) && first_like(x) == &x ? x.bytes : 0;
    }
    return bytes;
  }

  static tile_operand open(const bound_operand& x, index_t first) {
    const bool advances = distinct_count(x) > 1;
    return {address_of(x, x.offset + (advances ? first : 0)), 0, advances, memo_role::none};
  }

  void run_tile(index_t first, std::byte* scratch, std::byte* partials) const {
    tile* const work = part_of<tile>(scratch, 0);
    const tile** const each = part_of<const tile*>(scratch, pointers_at_);
    tile_operand* next = part_of<tile_operand>(scratch, operands_at_);
    for (int k = 0; k < stages_.size; ++k) {
      const tile_operand out = k < riders()
                                   ? tile_operand{partials + k * partial_bytes, 0, true, {}}
                                   : open(targets_[0], first);
      each[k] = ::new (work + k)
          tile{next, constants_of(*stages_[k]), 1, lesser(tile_, count_ - first), out, false, 0};
      for (const bound_operand& x : stages_[k]->operands) *next++ = open(x, first);
    }
    for (const bound_operand& target : targets_) *next++ = open(target, first);
    tile& map = work[riders()];
    map.streams = streams_;
    const stage_code& code = code_of(*stages_.back());
    // Only the map's own function can start part-way through a cache line and still stream.
    const bool may_join = code.with_riders != nullptr && (!streams_ || may_stream(map));
    if (may_join && code.with_riders(each)) return;
    for (int k = 0; k < riders(); ++k) code_of(*stages_[k]).fold_rows(work[k]);
    map_aligned(code.map, map, targets_[0].bytes);
  }

  void store_total(const bound_stage& rider, std::byte* partials) const {
    const auto of_tile = [&](index_t i) { return partials + i * riders() * partial_bytes; };
    const auto bytes = static_cast<std::size_t>(bytes_of(rider.planned->type));
    merge_pairwise(tiles(), [&](index_t into, index_t later) {
      // Merging writes a whole vector.
      alignas(double) std::byte lanes[base_lanes * partial_bytes];
      std::memcpy(lanes, of_tile(into), bytes);
      code_of(rider).merge(lanes, of_tile(later), 0, 1);
      std::memcpy(of_tile(into), lanes, bytes);
    });
    std::memcpy(const_cast<void*>(rider.result), partials, bytes);
  }

  table<bound_stage* const> stages_;
  table<const bound_operand> targets_;
  allowed_threads threads_;
  index_t count_;
  index_t tile_;
  int workers_ = 1;
  bool streams_ = false;
  /// A worker's scratch: a tile for each stage, and at these offsets their addresses and operands.
  scratch_layout slot_;
  index_t pointers_at_ = 0;
  index_t operands_at_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
