// The job that runs a kernel slab by slab, and shares the slabs out among threads.
#pragma once

#include <bit>
#include <cstring>

#include <weft/cpu/scratch.hpp>
#include <weft/cpu/slab_runner.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// One level's loop is shared out, in segments of a power of two of slabs, which are subtrees of
/// its pairwise sums. If no level has slabs enough, each pass shares out its own work instead.
class slabs final : public job {
 public:
  /// `storage` has the targets of the members that are written slab by slab.
  WEFT_SETUP slabs(workspace& space, const slab_layout& layout, table<slab_storage> storage,
                   allowed_threads threads, const observer* watcher)
      : kernel_{layout, storage, threads}, threads_(threads) {
    share_out();
    lay_out_buffers();
    for (unsigned edges = 0; edges < 1U << layout.level_count; ++edges) {
      if (edges == 0 && watcher != nullptr) watcher->see_slabs(layout, workers_);
      measure(space, edges, edges == 0 ? watcher : nullptr);
    }
    job_scratch_ = slot_.reserve(kernel_.job_scratch);
    arena_ = slot_.reserve(arena_bytes_);
  }

  index_t scratch_bytes() const override {
    return workers_ * slot_.bytes() + arena_bytes_ + segments_ * segment_bytes_;
  }

  void run(std::byte* scratch) override {
    std::byte* const spare = scratch + workers_ * slot_.bytes();
    workspace arena(spare, arena_bytes_);
    slab_runner(kernel_, arena, scratch, scratch + job_scratch_)
        .run(0, shared_level_,
             [&](slab_runner& outer) { run_shared(outer, scratch, spare + arena_bytes_); });
  }

 private:
  const slab_layout& layout() const { return kernel_.layout; }

  /// Takes the way that keeps the most threads busy.
  void share_out() {
    const double cycles = layout().cycles();
    const index_t workers = workers_for(threads_, cycles);
    const auto jobs =
        static_cast<double>(layout().slabs_within(layout().level_count) * layout().all.size);
    double best = tuning.joined_efficiency * workers_for(threads_, cycles / jobs);
    for (int level = 0; level < layout().level_count && workers > 1; ++level) {
      const index_t count = layout().slabs_at(level);
      const index_t some = lesser(
          count, workers_for(threads_, cycles / static_cast<double>(layout().slabs_within(level))));
      const double busy = static_cast<double>(count) / static_cast<double>(ceil_div(count, some));
      if (some == 1 || busy <= best * (shared_level_ == nowhere ? 1 : tuning.inner_loop_gain))
        continue;
      best = busy;
      shared_level_ = level;
      workers_ = static_cast<int>(some);
    }
    if (shared_level_ == nowhere) return;
    kernel_.threads = one_thread;
    const index_t count = layout().slabs_at(shared_level_);
    segment_slabs_ = segment_length(count, tuning.segments_per_worker * workers_);
    segments_ = ceil_div(count, segment_slabs_);
  }

  void lay_out_buffers() {
    for (int i = 0; i < layout().all.size; ++i) {
      const slab_member& m = layout().all[i];
      slab_storage& storage = kernel_.storage[i];
      if (storage.is_fused || storage.targets.size > 0) continue;
      // Merging works on whole vectors.
      const index_t count = round_up(m.result_count(layout().cut, layout().sizes), base_lanes);
      storage.plane = round_up(count * bytes_of(m.stage->planned->type), cache_line);
      storage.entry_bytes = storage.plane * (m.merges() && keeps_pairs(*m.stage) ? 2 : 1);
      index_t entries = 1;
      for (int level = m.done; level < m.depth; ++level) {
        entries += static_cast<index_t>(
            std::bit_width(static_cast<std::uint64_t>(layout().slabs_at(level) - 1)));
        if (level == shared_level_) segment_bytes_ += storage.entry_bytes;
      }
      storage.buffer = slot_.reserve(entries * storage.entry_bytes);
    }
  }

  /// Makes every job once, for a slab that is the last along the levels in `edges`, to learn what
  /// memory they take.
  WEFT_SETUP void measure(workspace& space, unsigned edges, const observer* watcher) {
    const workspace::scope scope(space);
    const index_t before = space.taken();
    slab_runner runner(kernel_, space, space.bytes(0), nullptr);
    for (int level = 0; level < layout().level_count; ++level) {
      const int axis = layout().levels[level];
      if (contains(edges, level))
        runner.at.sizes[axis] = (layout().extents[axis] - 1) % layout().sizes[axis] + 1;
    }
    for (int i = 0; i < layout().all.size; ++i) {
      if (kernel_.storage[i].is_fused) continue;
      kernel_.job_scratch = greater(kernel_.job_scratch, runner.make(i, watcher).scratch_bytes());
    }
    arena_bytes_ = greater(arena_bytes_, space.taken() - before);
  }

  /// Calls `f(i, offset)` for each member that folds the shared level, with the place of its
  /// partial results among a segment's.
  template <class F>
  void for_each_partial(const slab_runner& runner, F f) const {
    index_t offset = 0;
    for (int i = 0; i < layout().all.size; ++i) {
      if (runner.folds(i, shared_level_))
        f(i, std::exchange(offset, offset + kernel_.storage[i].entry_bytes));
    }
  }

  void run_shared(slab_runner& outer, std::byte* scratch, std::byte* partials) const {
    const auto copy = [&](int i, std::byte* to, const std::byte* from) {
      std::memcpy(to, from, static_cast<std::size_t>(kernel_.storage[i].entry_bytes));
    };
    const index_t count = layout().slabs_at(shared_level_);
    run_tasks(threads_, workers_, segments_, [&](index_t first, index_t last, int slot) {
      std::byte* const own = scratch + slot * slot_.bytes();
      workspace arena(own + arena_, arena_bytes_);
      slab_runner runner(kernel_, arena, own, own + job_scratch_);
      runner.follow(outer, shared_level_);
      for (index_t s = first; s < last; ++s) {
        runner.run_level(shared_level_, s * segment_slabs_,
                         lesser((s + 1) * segment_slabs_, count));
        for_each_partial(runner, [&](int i, index_t at) {
          copy(i, partials + s * segment_bytes_ + at, runner.partial(i));
        });
      }
    });
    for_each_partial(outer, [&](int i, index_t at) {
      merge_pairwise(segments_, [&](index_t into, index_t later) {
        outer.merge(i, partials + into * segment_bytes_ + at,
                    partials + later * segment_bytes_ + at);
      });
      copy(i, outer.partial(i), partials + at);
    });
  }

  slab_kernel kernel_;
  allowed_threads threads_;
  int workers_ = 1;
  int shared_level_ = nowhere;
  index_t segment_slabs_ = 1;
  index_t segments_ = 0;
  index_t segment_bytes_ = 0;
  /// A worker's scratch: its buffers, and at these offsets its jobs' scratch and their bookkeeping.
  scratch_layout slot_;
  index_t job_scratch_ = 0;
  index_t arena_ = 0;
  index_t arena_bytes_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
