// Takes a few rows of a block through all the stages of a row chain, and then the next few. They
// stay in the first-level cache, and memory is read at an even pace. The operands are opened once
// for the whole block, since that costs about as much as a strip's work.
//
// Where the sweeps can share a loop (staggered_chain.hpp), they are *staggered*: each is one strip
// behind the sweep before it.
#pragma once

#include <cstdint>

#include <weft/cpu/lookahead.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class strips {
 public:
  /// Decides whether to stagger, and then makes the blocks long, since each starts with sweeps that
  /// run alone. Rows do not affect each other, so this changes no result.
  WEFT_SETUP void stagger(tiler& tiles, geometry& g, int workers) {
    const member& last = tiles.members.back();
    if (last.code->chain == nullptr || !has_whole_rows(g) || tiles.orient() > 0) return;
    chained_stages found;
    for (const member& m : tiles.members) {
      if (m.bound->index >= 32 || !suits(tiles, m)) return;
      found.all |= std::uint32_t{1} << m.bound->index;
      if (m.sweeps()) found.sweeps |= std::uint32_t{1} << m.bound->index;
    }
    if (found.all != last.code->chained.all || found.sweeps != last.code->chained.sweeps) return;
    const index_t cols = greater(g.inner.tile(), 1);
    const index_t rows = cols * base_lanes <= tuning.chained_strip_elements
                             ? base_lanes
                             : greater(tuning.chained_strip_elements / 2 / cols, 1);
    const index_t most_rows = clamped(tuning.chained_block_elements / cols, 32, 2048);
    const index_t least_blocks = ceil_div(g.outer.line(), most_rows);
    const index_t block =
        ceil_div(g.outer.line(), round_up(least_blocks, ceil_div(workers, g.outer.rest.total())));
    if (block < 2 * (last.sweep + 1) * rows) return;
    rows_ = rows;
    is_staggered_ = true;
    g.outer.limit_tile(round_up(block, rows));
    place_tile(tiles, g);
  }

  bool is_staggered() const { return is_staggered_; }

  /// Takes no stages unless a block is one tile, of several strips.
  WEFT_SETUP void lay_out(tiler& tiles, const geometry& g) {
    if (!has_whole_rows(g) || !(is_staggered_ || fit_level_1(tiles, g))) return;
    index_t operands = tiles.output_count();
    for (; stages_ < tiles.members.size && suits(tiles, tiles.members[stages_]); ++stages_) {
      operands += tiles.members[stages_].operands.size + tiles.members[stages_].memos.size;
    }
    opened_at_ = tiles.reserve(stages_ * size_of<opened_stage>);
    operands_at_ = tiles.reserve(operands * size_of<tile_operand>);
  }

  /// How many of the first stages it runs.
  int stages() const { return stages_; }
  index_t rows() const { return rows_; }

  /// Runs those on the block at `t.at`, of `count` rows.
  WEFT_NOINLINE void run(const tiler& tiles, const lookahead& ahead, task& t, index_t count) const {
    const table<opened_stage> opened{reinterpret_cast<opened_stage*>(t.scratch + opened_at_),
                                     stages_};
    auto* room = reinterpret_cast<tile_operand*>(t.scratch + operands_at_);
    for (int i = 0; i < stages_; ++i) {
      const member& m = tiles.members[i];
      t.upcoming[0] = 0;
      if (m.sweeps() && m.siblings > 0) ahead.aim(tiles, t, m.sweep, tiles.shape.cols, count);
      opened_stage& s = opened[i] = {m.is_narrow ? tiles.open(m, t, 1, count, room)
                                                 : tiles.open(m, t, count, tiles.shape.cols, room),
                                     room, m.operands.size + m.memos.size, t.upcoming};
      s.work.out = tiles.result_of(m, t);
      s.work.upcoming = s.upcoming[0] != 0 ? s.upcoming.begin() : nullptr;
      s.work.streams = tiles.streams && !m.is_narrow;
      for (int k = 0; m.is_narrow && k < m.operands.size; ++k)
        room[k].row_stride = room[k].advances ? tiles.operands[m.operands[k]].memory->bytes : 0;
      room += s.operand_count;
      if (&m != &tiles.members.back() || tiles.output_count() == 1) continue;
      tiles.open_outputs(t, s.work, room);
      s.operand_count += tiles.output_count();
    }
    // In rows: how far each sweep is behind the stage before it, and the last behind the start.
    const index_t lag = is_staggered_ ? rows_ : 0;
    const index_t last_lag = lag * (tiles.members.back().sweep + 1);
    for (index_t front = 0; front < count + last_lag; front += rows_) {
      if (is_staggered_ && front == last_lag) front += run_chain(tiles, opened, count - front);
      index_t done = front;
      for (int i = 0; i < stages_; ++i) {
        const member& m = tiles.members[i];
        if (m.sweeps() && m.siblings > 0) done -= lag;
        if (done < 0 || done >= count) continue;
        if (m.siblings > 0) run_strip(tiles, m, &opened[i], lesser(rows_, count - done));
        if (done + rows_ < count) move_on(tiles, opened[i], rows_);
      }
    }
  }

 private:
  struct opened_stage {
    tile work;
    /// Then its memos, and its outputs if it has several.
    tile_operand* operands;
    int operand_count;
    decltype(task::upcoming) upcoming;
  };

  static bool has_whole_rows(const geometry& g) {
    return !g.along_block && g.inner.total() == g.inner.tile();
  }

  bool fit_level_1(const tiler& tiles, const geometry& g) {
    index_t row_bytes = 1;
    for (const pass_operand& p : tiles.operands) {
      if (p.down != 0 && p.across != 0) row_bytes += g.inner.tile() * p.memory->bytes;
    }
    rows_ = greater(share_of(caches().l1, tuning.strip_share_of_l1) / row_bytes, 1);
    return rows_ < g.outer.tile() && rows_ <= tuning.most_strip_rows;
  }

  /// Runs all the stages together on whole strips, short of the last of `left` rows. Returns how
  /// many rows that were.
  index_t run_chain(const tiler& tiles, table<opened_stage> opened, index_t left) const {
    const index_t rows = (left - 1) / rows_ * rows_;
    list<const tile*, 32> each;
    for (int i = 0; i < stages_; ++i) each[i] = &opened[i].work;
    opened.back().work.rows = rows;
    if (rows <= 0 || !tiles.members.back().code->chain(each.begin(), rows_)) return 0;
    for (int i = 0; i < stages_; ++i) move_on(tiles, opened[i], rows);
    return rows;
  }

  static bool suits(const tiler& tiles, const member& m) {
    if (m.bound->is(stage_kind::fold)) return !keeps_pairs(*m.bound) && &m != &tiles.members.back();
    return m.code->map != nullptr && (&m != &tiles.members.back() || tiles.writes_directly());
  }

  /// Runs a stage, with its siblings, on the next strip.
  static void run_strip(const tiler& tiles, const member& m, opened_stage* s, index_t rows) {
    list<const tile*, most_siblings> each;
    for (int k = 0; k < m.siblings; ++k) {
      (m.is_narrow ? s[k].work.cols : s[k].work.rows) = rows;
      each[k] = &s[k].work;
    }
    if (m.bound->is(stage_kind::fold)) {
      fold_tiles(m, each.begin(), false);
    } else if (m.is_narrow) {
      m.code->map(s->work);
    } else {
      map_aligned(m.code->map, s->work, tiles.operands.back().memory->bytes);
    }
  }

  static void move_on(const tiler& tiles, opened_stage& s, index_t rows) {
    for (int k = 0; k < s.operand_count; ++k) s.operands[k].data += rows * s.operands[k].row_stride;
    s.work.out.data += rows * s.work.out.row_stride;
    for (std::uintptr_t* next = s.upcoming.begin(); *next != 0; ++next)
      *next += static_cast<std::uintptr_t>(rows * tiles.shape.cols) * sizeof(float);
  }

  int stages_ = 0;
  index_t rows_ = 0;
  bool is_staggered_ = false;
  /// Offsets in a task's scratch.
  index_t opened_at_ = 0;
  index_t operands_at_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
