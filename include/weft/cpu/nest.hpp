// Runs a kernel of maps and folds: an elementwise chain, a reduction with its epilogue, or a row
// chain.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/bind/overlap.hpp>
#include <weft/cpu/fold_geometry.hpp>
#include <weft/cpu/job.hpp>
#include <weft/cpu/lookahead.hpp>
#include <weft/cpu/pairwise.hpp>
#include <weft/cpu/strips.hpp>
#include <weft/ops/folds.hpp>
#include <weft/runtime/parallel.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class nest final : public job {
 public:
  WEFT_SETUP nest(workspace& space, const pass_request& pass, fold_geometry_function for_folds)
      : tiles_(space, pass.stages, pass.targets.size), threads_(pass.threads) {
    loops outer;
    loops inner;
    bool has_rows = false;
    for (member& m : tiles_.members) {
      const placement place(*m.bound);
      m.is_narrow = place.is_narrow && !is_one_map();
      tiles_.connect(m, place.slots);
      if (!m.is_narrow && !std::exchange(has_rows, true)) add_loops(place, first_inner_slot, inner);
      if (!m.is_narrow && !m.bound->is_sample()) m.sweep = m.siblings > 0 ? sweeps_++ : sweeps_ - 1;
      if (&m != &tiles_.members.back()) continue;
      tiles_.connect_outputs(m, pass.targets, place.slots);
      add_loops(place, 0, is_one_map() ? inner : outer);
    }
    shape_ = is_one_map() ? map_geometry(tiles_, inner) : for_folds(tiles_, outer, inner);
    share_out();
    lay_out();
    if (sweeps_ > 1) strips_.lay_out(tiles_, shape_);
    const bool is_direct =
        pass.stages.back()->is(stage_kind::map) && !tiles_.operands.back().is_staged;
    const index_t read = bytes_in(operand_role::input) * pass.slabs;
    const index_t touched = read + bytes_in(operand_role::output) * pass.slabs;
    tiles_.streams =
        pass.is_fresh && !pass.is_handed_on && is_direct &&
        repays_streaming(touched, footprint(tiles_.operands.back()) * pass.slabs, workers_);
    reads_far_ = is_far(read) && !pass.reads_again && !is_one_map() && !shape_.lead->is_staged;
    const bool is_all_far = is_far(touched) && !strips_.is_staggered();
    if (is_all_far && pass.slabs > 1 && sweeps_ > 0) {
      ahead_.for_slab(tiles_, shape_, sweeps_);
    } else if (is_all_far && sweeps_ > 1 && pass.targets.size > 1 &&
               strips_.stages() == tiles_.members.size) {
      ahead_.for_rows_of_outputs(tiles_, shape_, sweeps_, strips_.rows());
    } else if (is_all_far && sweeps_ > 1) {
      ahead_.for_rows(tiles_, shape_, sweeps_);
    } else if (is_all_far && is_one_map() && pass.targets.size > 1) {
      // The loop of a cheap map does not prefetch, and is the faster until it waits for memory.
      const planned_stage& map = *pass.stages[0]->planned;
      if (tiles_.streams || touched > caches().l3 || !is_cheap_map(map.cost, map.operands.count))
        ahead_.for_map(tiles_, shape_);
    }
  }

  const tiler& tiles() const { return tiles_; }
  const geometry& shape() const { return shape_; }
  int workers() const { return workers_; }
  bool splits_rows() const { return segments_ > 1; }
  bool is_staggered() const { return strips_.is_staggered(); }

  index_t scratch_bytes() const override {
    const index_t per_block = locals_bytes_ + segments_ * partial_bytes_;
    return workers_ * tiles_.scratch_bytes() + (splits_rows() ? blocks() * per_block : 0);
  }

  void run(std::byte* scratch) override {
    tiles_.empty_buffers(scratch, workers_);
    if (splits_rows()) return run_split(scratch);
    in_parallel(scratch, blocks(), workers_, [&](task& t, index_t block) {
      t.locals = t.scratch + locals_;
      const index_t count = shape_.outer.locate(block, t.at).count;
      if (strips_.stages() > 0) strips_.run(tiles_, ahead_, t, count);
      for (int i = strips_.stages(); i < tiles_.members.size; ++i) {
        const member& m = tiles_.members[i];
        if (m.siblings > 0) run_stage(m, t, count, 0, shape_.inner.tiles(), t.locals + m.local);
        finish_stage(m, t, count);
      }
      tiles_.write_kept(t, count);
    });
  }

 private:
  bool is_one_map() const {
    return tiles_.members.size == 1 && tiles_.members[0].bound->is(stage_kind::map);
  }

  index_t blocks() const { return shape_.outer.tiles(); }

  static void add_loops(const placement& place, int first, loops& to) {
    for (int slot = first; slot < first + max_rank; ++slot) to.add({place.extents[slot], slot});
  }

  WEFT_SETUP index_t footprint(const pass_operand& p) const {
    index_t bytes = p.memory->bytes;
    for (const tiled_loops* half : {&shape_.outer, &shape_.inner}) {
      bytes *= count_along(p, half->rest) * count_along(p, half->record);
      bytes *= p.strides[half->cut.slot] == 0 ? 1 : half->cut.extent;
    }
    return bytes;
  }

  /// Whether `p` lies mostly among the elements of an earlier operand, as the shifted slices of a
  /// stencil do.
  bool is_covered(const pass_operand& p) const {
    const bound_operand& x = *p.memory;
    for (const pass_operand* earlier = tiles_.operands.begin(); earlier != &p; ++earlier) {
      const bound_operand& y = *earlier->memory;
      if (earlier->kind != p.kind || !spans_meet(x, y)) continue;
      const std::uintptr_t common =
          (x.high < y.high ? x.high : y.high) - (x.low > y.low ? x.low : y.low);
      if (2 * common > x.high - x.low &&
          2 * footprint(*earlier) > static_cast<index_t>(y.high - y.low))
        return true;
    }
    return false;
  }

  index_t bytes_in(operand_role role) const {
    index_t bytes = 0;
    for (const pass_operand& p : tiles_.operands)
      bytes += p.kind == role && !is_covered(p) ? footprint(p) : 0;
    return bytes;
  }

  double cycles(const member& m) const {
    const index_t elements = shape_.outer.total() * (m.sweeps() ? shape_.inner.total() : 1);
    return static_cast<double>(elements) * tiles_.cycles_per_element(m);
  }

  /// Tasks are whole blocks, unless there are too few. Then each block is cut into segments of a
  /// power of two of tiles, which are subtrees of its pairwise sum.
  WEFT_SETUP void share_out() {
    double total = 0;
    for (const member& m : tiles_.members) total += cycles(m);
    workers_ = workers_for(threads_, total);
    if (sweeps_ > 1) strips_.stagger(tiles_, shape_, workers_);
    const index_t tiles = shape_.inner.tiles();
    const index_t wanted = tuning.segments_per_worker * workers_;
    const bool repays_a_join_per_stage =
        total >= 2 * tuning.cycles_per_worker * static_cast<double>(sweeps_ * blocks());
    segment_tiles_ = tiles;
    if (workers_ > 1 && sweeps_ > 0 && tiles > 1 && blocks() < wanted &&
        (sweeps_ == 1 || repays_a_join_per_stage)) {
      segment_tiles_ = segment_length(tiles * blocks(), wanted);
    }
    segments_ = ceil_div(tiles, segment_tiles_);
    workers_ = static_cast<int>(lesser(workers_, blocks() * segments_));
  }

  WEFT_SETUP void lay_out() {
    const index_t lanes = round_up(shape_.outer.tile(), base_lanes);
    for (const member& m : tiles_.members) {
      const bool is_root_map = &m == &tiles_.members.back() && m.bound->is(stage_kind::map);
      if (is_root_map) continue;
      plane_ = greater(plane_, round_up(lanes * bytes_of(m.bound->planned->type), cache_line));
    }
    for (member& m : tiles_.members) {
      m.local = locals_bytes_;
      locals_bytes_ += keeps_pairs(*m.bound) ? 2 * plane_ : plane_;
      partial_bytes_ = greater(partial_bytes_, partial_bytes_of(m));
      for (pass_operand& p : tiles_.operands) {
        if (p.kind == operand_role::local && p.memory->origin == m.bound) p.buffer = m.local;
      }
    }
    const index_t row = shape_.inner.total();
    const index_t memo_down = shape_.along_block ? lanes : round_up(row, base_lanes);
    const index_t block = memo_down * (shape_.along_block ? row : shape_.outer.tile());
    const bool keeps_blocks =
        !splits_rows() && block * size_of<float> <= share_of(caches().l2, tuning.memo_share_of_l2);
    tiles_.finish({shape_.outer.rest.all(),
                   {&shape_.outer.cut, 1},
                   shape_.inner.rest.all(),
                   {&shape_.inner.cut, 1}},
                  keeps_blocks ? block : 0, memo_down);
    locals_ = tiles_.reserve(locals_bytes_);
    const auto depth = std::bit_width(static_cast<std::uint64_t>(segment_tiles_ - 1));
    if (shape_.folded_lanes > 1)
      apart_ = tiles_.reserve(shape_.folded_lanes * apart_pitch() * most_element_bytes);
    if (shape_.has_dense_records) records_.lay_out(tiles_);
    stack_ = tiles_.reserve(static_cast<index_t>(depth) * partial_bytes_);
  }

  /// Siblings have a plane each, one after another.
  index_t partial_bytes_of(const member& m) const {
    return (keeps_pairs(*m.bound) ? 2 : m.siblings) * plane_;
  }

  void merge(const member& m, std::byte* into, const std::byte* later, index_t count) const {
    for (int k = 0; k < m.siblings; ++k)
      (&m)[k].code->merge(into + k * plane_, later + k * plane_, plane_, count);
  }

  void in_parallel(std::byte* scratch, index_t count, int workers,
                   function_ref<void(task&, index_t)> body) const {
    run_tasks(threads_, workers, count, [&](index_t first, index_t last, int slot) {
      task t = tiles_.task_of(scratch, slot);
      for (index_t i = first; i < last; ++i) body(t, i);
      if (tiles_.streams) simd::stream_fence();
    });
  }

  /// Runs a stage, with its siblings, on the tiles from `first` to `last` of a block of `count`
  /// rows. A fold leaves its partial results at `partials`.
  WEFT_NOINLINE void run_stage(const member& m, task& t, index_t count, index_t first, index_t last,
                               std::byte* partials) const {
    t.upcoming[0] = 0;
    if (m.is_narrow) return tiles_.map(m, t, 1, count);
    const auto level = [&](index_t depth) {
      return depth == 0 ? partials : t.scratch + stack_ + (depth - 1) * partial_bytes_;
    };
    if (m.bound->is_sample()) last = first + 1;
    index_t depth = 0;
    for (index_t i = first; i < last; ++i) {
      tiled_loops::span along = shape_.inner.locate(i, t.at);
      // A sample needs few elements, but a whole tile is readied if a sweep will use it next.
      if (sweeps_ == 0) along.count = lesser(along.count, folds::sample::size * shape_.inner.grain);
      const index_t rows = shape_.along_block ? along.count : count;
      const index_t cols = shape_.along_block ? count : along.count;
      t.first = along.first;
      if (!ahead_.is_empty()) ahead_.aim(tiles_, t, m.sweep, shape_.inner.line(), count);
      if (m.bound->is(stage_kind::map)) {
        tiles_.map(m, t, rows, cols);
        continue;
      }
      fold_tile(m, t, rows, cols, level(depth++));
      for (int k = merges_after(i - first + 1, last - first); k > 0; --k) {
        --depth;
        merge(m, level(depth - 1), level(depth), count);
      }
    }
  }

  void fold_tile(const member& m, const task& t, index_t rows, index_t cols, std::byte* to) const {
    list<tile, most_siblings> work;
    list<const tile*, most_siblings> each;
    tiles_.open_siblings(m, t, rows, cols, work.begin());
    for (int k = 0; k < m.siblings; ++k) {
      work[k].out = {to + k * plane_, plane_, true, memo_role::none};
      work[k].streams = reads_far_ && k == 0;
      if (k > 0) work[k].upcoming = nullptr;
      each[k] = &work[k];
    }
    if (!shape_.has_dense_records || !m.sweeps())
      return fold_tiles(m, each.begin(), shape_.along_block);
    for (int k = 0; k < m.siblings; ++k) records_.fold((&m)[k], t, work[k]);
  }

  void finish_stage(const member& m, const task& t, index_t count) const {
    if (!m.bound->is(stage_kind::fold)) return;
    if (shape_.folded_lanes > 1) fold_lanes(m, t, count);
    const int planes = &m == &tiles_.members.back() ? tiles_.output_count() : 0;
    if (m.code->finish != nullptr && planes < 2) m.code->finish(t.locals + m.local, plane_, count);
    for (int k = 0; k < planes; ++k)
      tiles_.write(k, t.locals + m.local + k * plane_, 0, t, 1, count);
  }

  index_t apart_pitch() const {
    return round_up(shape_.outer.tile() / shape_.folded_lanes, base_lanes);
  }

  /// Takes the lanes of each result apart, into rows that can be merged.
  WEFT_NOINLINE void fold_lanes(const member& m, const task& t, index_t count) const {
    const index_t lanes = shape_.folded_lanes;
    const index_t bytes = bytes_of(m.bound->planned->type);
    const index_t pitch = apart_pitch();
    const copy_function copy = copier_for(m.bound->context, bytes);
    std::byte* const rows = t.scratch + apart_;
    copy(t.locals + m.local, rows, {{lanes, 1, pitch}, {count / lanes, lanes, 1}});
    merge_pairwise(lanes, [&](index_t into, index_t later) {
      m.code->merge(rows + into * pitch * bytes, rows + later * pitch * bytes, 0, count / lanes);
    });
    copy(rows, t.locals + m.local, {{count / lanes, 1, lanes}, {lanes, 0, 1}});
  }

  /// Runs one stage at a time over all blocks, each in segments.
  WEFT_SETUP void run_split(std::byte* scratch) const {
    std::byte* locals = scratch + workers_ * tiles_.scratch_bytes();
    std::byte* partials = locals + blocks() * locals_bytes_;
    for (const member& m : tiles_.members) {
      if (m.siblings == 0) continue;
      const index_t segments = m.sweeps() ? segments_ : 1;
      const int workers = m.sweeps() ? workers_ : 1;
      in_parallel(scratch, blocks() * segments, workers, [&](task& t, index_t i) {
        t.locals = locals + i / segments * locals_bytes_;
        const index_t count = shape_.outer.locate(i / segments, t.at).count;
        const index_t first = i % segments * segment_tiles_;
        const index_t last = lesser(first + segment_tiles_, shape_.inner.tiles());
        run_stage(m, t, count, first, last, partials + i * partial_bytes_);
      });
      if (!m.bound->is(stage_kind::fold)) continue;
      in_parallel(scratch, blocks(), 1, [&](task& t, index_t block) {
        t.locals = locals + block * locals_bytes_;
        const index_t count = shape_.outer.locate(block, t.at).count;
        merge_segments(m, partials + block * segments * partial_bytes_, segments,
                       t.locals + m.local, count);
        for (int k = 0; k < m.siblings; ++k) finish_stage((&m)[k], t, count);
      });
    }
    in_parallel(scratch, blocks(), 1, [&](task& t, index_t block) {
      t.locals = locals + block * locals_bytes_;
      tiles_.write_kept(t, shape_.outer.locate(block, t.at).count);
    });
  }

  WEFT_COLD void merge_segments(const member& m, std::byte* partials, index_t segments,
                                std::byte* result, index_t count) const {
    merge_pairwise(segments, [&](index_t into, index_t later) {
      merge(m, partials + into * partial_bytes_, partials + later * partial_bytes_, count);
    });
    std::memcpy(result, partials, static_cast<std::size_t>(partial_bytes_of(m)));
  }

  tiler tiles_;
  geometry shape_;
  allowed_threads threads_;
  int workers_ = 1;
  int sweeps_ = 0;
  /// The inputs come from beyond the second-level cache.
  bool reads_far_ = false;
  lookahead ahead_;
  strips strips_;
  dense_records records_;
  index_t segment_tiles_ = 1;
  index_t segments_ = 1;
  /// The bytes of one result for each row of a block, and of a fold's partial results.
  index_t plane_ = 0;
  index_t partial_bytes_ = 0;
  index_t locals_bytes_ = 0;
  /// Offsets in a task's scratch.
  index_t locals_ = 0;
  index_t stack_ = 0;
  index_t apart_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
