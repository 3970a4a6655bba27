// Runs a scatter on threads. They share out the other axes, so each element still takes its indices
// in order.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <tuple>
#include <utility>

#include <weft/cpu/line_sort.hpp>
#include <weft/cpu/scatter_kernels.hpp>
#include <weft/runtime/parallel.hpp>
#include <weft/runtime/workspace.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// The kernels that add by way of sums of a wider type than the target's.
struct wide_sum_kernels {
  index_t sum_bytes;
  scatter_function widen, add, narrow, add_grouped;

  template <class To, class Sum, class From>
  static constexpr wide_sum_kernels of() {
    return {size_of<Sum>, &scatter_slices<Sum, To, false>, &scatter_slices<Sum, From, true>,
            &scatter_slices<To, Sum, false>, &add_grouped_slices<To, Sum, From>};
  }
};

/// Nothing is written before all memory has been taken.
class scatter {
 public:
  /// `slice` has the sides of one slice, and is not empty.
  WEFT_SETUP scatter(const scatter_call& whole, const box& slice, index_t from_bytes,
                     index_t to_bytes, allowed_threads threads)
      : call_(whole),
        outer_(slice),
        from_bytes_(from_bytes),
        to_bytes_(to_bytes),
        threads_(threads) {
    outer_.simplify();
    const auto elements = static_cast<double>(outer_.total() * whole.slices.count);
    const bool lies_inside =
        outer_.size() > 0 && magnitude(outer_.last().to) <= magnitude(whole.slices.to);
    is_pieced_ =
        whole.slices.count * (lies_inside ? outer_.last().count : 1) < 32 && outer_.total() >= 64;
    call_.inner = is_pieced_    ? outer_.take_long(least_piece)
                  : lies_inside ? outer_.take_last()
                                : side{};
    // A long inner side is cut into pieces, if there is no outer one.
    tasks_ = cuts_outer() ? outer_[0].count : greater(call_.inner.count / least_piece, 1);
    workers_ = static_cast<int>(
        lesser(workers_for(threads, elements * (call_.has_vectors() ? 0.3 : 1.5)), tasks_));
  }

  void run(scatter_function kernel) const {
    for_each_call([&](const scatter_call& part, int /*slot*/) { kernel(part); });
  }

  /// Whether a slice may be named more than `most_additions` times. It counts the indices by their
  /// low bits, unless there are so few slices that wide sums cost less than that.
  WEFT_NOINLINE bool may_be_crowded() const {
    const index_t count = call_.slices.count;
    if (count <= built_tuning.most_additions) return false;
    if (count > 16 * call_.size && outer_.total() * call_.inner.count < 4) return true;
    const auto buckets = std::bit_ceil(static_cast<std::uint64_t>(count / 64 + 1));
    stack_workspace space;
    index_t* const counts = list_of(space, static_cast<index_t>(buckets));
    std::fill_n(counts, buckets, 0);
    const index_t* const targets = call_.targets;
    const index_t size = call_.size;
    WEFT_UNROLL_BY_4
    for (index_t i = 0; i < count; ++i)
      ++counts[static_cast<std::uint64_t>(position_of(targets[i], size)) & (buckets - 1)];
    return *std::max_element(counts, counts + buckets) > built_tuning.most_additions;
  }

  WEFT_NOINLINE void add_widely(const wide_sum_kernels& kernels) {
    stack_workspace space;
    const bool is_dense = call_.size <= 2 * call_.slices.count;
    if (is_dense && call_.inner.count < least_piece) return add_in_table(space, kernels);
    group_by_target(space);
    run(kernels.add_grouped);
  }

 private:
  static constexpr index_t least_piece = 64;

  bool cuts_outer() const { return outer_.size() > 0 && !is_pieced_; }

  static index_t* list_of(workspace& space, index_t count) {
    return reinterpret_cast<index_t*>(space.bytes(round_up(count, base_lanes) * size_of<index_t>));
  }

  WEFT_NOINLINE void for_each_call(function_ref<void(const scatter_call&, int slot)> visit) const {
    const index_t tasks =
        lesser(tasks_, workers_ * (cuts_outer() ? tuning.segments_per_worker : 1));
    run_tasks(threads_, workers_, tasks, [&](index_t first_task, index_t last_task, int slot) {
      scatter_call part = call_;
      box outer(outer_);
      side& cut = cuts_outer() ? outer[0] : part.inner;
      const index_t unit = cuts_outer() ? 1 : least_piece;
      const index_t first = first_task * tasks_ / tasks * unit;
      cut.count = (last_task == tasks ? cut.count : last_task * tasks_ / tasks * unit) - first;
      const side whole = part.inner;
      const index_t piece = is_pieced_ ? 2 * least_piece : whole.count;
      for (index_t done = 0; done < whole.count; done += piece) {
        part.inner.count = lesser(piece, whole.count - done);
        outer.for_each([&](index_t from, index_t to) {
          part.from = call_.from + (first * cut.from + done * whole.from + from) * from_bytes_;
          part.to = call_.to + (first * cut.to + done * whole.to + to) * to_bytes_;
          visit(part, slot);
        });
      }
    });
  }

  void group_by_target(workspace& space) {
    const index_t count = call_.slices.count;
    index_t* const positions = list_of(space, count);
    index_t* const order = list_of(space, count);
    index_t* const sorted = list_of(space, count);
    for (index_t i = 0; i < count; ++i) {
      positions[i] = position_of(call_.targets[i], call_.size);
      order[i] = i;
    }
    sort_by_keys(positions, count, order, count);
    for (index_t i = 0; i < count; ++i) sorted[i] = positions[order[i]];
    call_.targets = sorted;
    call_.sources = order;
  }

  /// The slices that are named. Unless most are named often, that is the list of targets itself.
  std::pair<const index_t*, index_t> named_slices(workspace& space) const {
    const index_t size = call_.size;
    const index_t* const targets = call_.targets;
    const index_t count = call_.slices.count;
    if (count <= 2 * size) return {targets, count};
    auto* const is_named = reinterpret_cast<bool*>(space.bytes(size));
    std::fill_n(is_named, size, false);
    index_t* const named = list_of(space, size + 1);
    index_t found = 0;
    // A histogram soon names every slice.
    for (index_t done = 0; done < count && found < size;) {
      for (const index_t end = lesser(count, 2 * done + 16 * size); done < end; ++done)
        is_named[position_of(targets[done], size)] = true;
      found = 0;
      for (index_t i = 0; i < size; ++i) {
        named[found] = i;
        found += is_named[i] ? 1 : 0;
      }
    }
    return {named, found};
  }

  /// Each worker has a table with a row of sums for each slice. Only slices that are named are read
  /// and written.
  void add_in_table(workspace& space, const wide_sum_kernels& kernels) const {
    const index_t size = call_.size;
    const index_t* named = nullptr;
    index_t named_count = 0;
    std::tie(named, named_count) = named_slices(space);
    const index_t width = call_.inner.count;
    const index_t table_bytes = round_up(size * width * kernels.sum_bytes, cache_line);
    std::byte* const tables = space.bytes(workers_ * table_bytes);
    for_each_call([&](const scatter_call& c, int slot) {
      std::byte* const sums = tables + slot * table_bytes;
      const scatter_call widening{.from = c.to,
                                  .to = sums,
                                  .slices = {named_count, c.slices.to, width},
                                  .inner = {width, c.inner.to, 1},
                                  .targets = named,
                                  .size = size,
                                  .sources = named};
      scatter_call adding = c;
      adding.to = sums;
      adding.slices.to = width;
      adding.inner.to = 1;
      scatter_call narrowing = widening;
      narrowing.from = sums;
      narrowing.to = c.to;
      std::swap(narrowing.slices.from, narrowing.slices.to);
      std::swap(narrowing.inner.from, narrowing.inner.to);
      kernels.widen(widening);
      kernels.add(adding);
      kernels.narrow(narrowing);
    });
  }

  scatter_call call_;
  box outer_;
  index_t from_bytes_;
  index_t to_bytes_;
  allowed_threads threads_;
  /// The indices and all inside them are too few for a call. So the kernel's inner side is the
  /// longest, in pieces that stay in cache.
  bool is_pieced_ = false;
  index_t tasks_ = 1;
  int workers_ = 1;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
