// Chooses the loops and the tiles of a kernel from its sizes and strides. Nothing here depends on
// the number of threads or on alignment, so neither can change the order of a sum.
#pragma once

#include <weft/cpu/tiler.hpp>
#include <weft/runtime/caches.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A block is a tile of the outer loops. Its stages each run over every tile of the inner loops.
struct geometry {
  tiled_loops outer{};
  tiled_loops inner{};
  /// For folds, the operand that the loops follow.
  const pass_operand* lead = nullptr;
  /// Vectors run along the block, and not along the innermost loop.
  bool along_block = false;
  /// Then the innermost loop of the record may be a folded one, of this extent. Its lanes are
  /// folded last, and each of them gets the result.
  index_t folded_lanes = 1;
  /// Or the block is a few columns, whose rows are `dense_records`.
  bool has_dense_records = false;
};

/// Whether this much memory is beyond the core's own caches.
inline bool is_far(index_t bytes) { return bytes > share_of(caches().l2, tuning.far_share_of_l2); }

/// Whether a result of `written` bytes should bypass the cache, in a kernel that touches so many.
inline bool repays_streaming(index_t touched, index_t written, int workers) {
  const double cached_share = tuning.streaming_share_of_l3 * workers;
  return touched > share_of(caches().l3, cached_share < 1 ? cached_share : 1) && is_far(written);
}

/// How many elements a tile may have, if each takes `staged_bytes` in buffers.
inline index_t tile_budget(index_t staged_bytes) {
  if (staged_bytes == 0) return tuning.free_tile_elements;
  const index_t unit = tuning.staged_tile_unit;
  return clamped(share_of(caches().l1, tuning.staged_share_of_l1) / staged_bytes / unit * unit,
                 unit, tuning.free_tile_elements);
}

inline void place_tile(tiler& tiles, const geometry& g) {
  const tiled_loops& rows = g.along_block ? g.inner : g.outer;
  const tiled_loops& cols = g.along_block ? g.outer : g.inner;
  tiles.shape.row_slot = rows.cut.slot;
  tiles.shape.col_slot = cols.cut.slot;
  tiles.shape.block_slot = g.outer.cut.slot;
  tiles.shape.rows = rows.tile();
  tiles.shape.cols = cols.tile();
  tiles.shape.record = cols.record;
  tiles.shape.grain = cols.grain;
}

/// The least step other than 0 that an operand takes along some loops, or than `least`.
inline index_t least_step(const pass_operand& p, table<const loop> nest, index_t least = 0) {
  for (const loop& l : nest) {
    const index_t step = p.distance(l.slot);
    if (least == 0 || (step != 0 && step < least)) least = step;
  }
  return least;
}

/// The loop of `cols.rest` along which an operand is densest, if a tile skips through it.
/// With `tall`, a tile is a long fold, which pays little for an operand that its rows all share.
WEFT_SETUP inline int find_transposed(const tiled_loops& cols, loop rows,
                                      table<pass_operand> operands, bool tall = false) {
  const table<const loop> rest = cols.rest.all();
  for (const pass_operand& p : operands) {
    if (tall && p.strides[rows.slot] == 0) continue;
    const index_t across = least_step(p, cols.record.all(), p.distance(cols.cut.slot));
    const index_t least = least_step(p, rest);
    if (least == 0 || across == 0 || least >= least_step(p, {&rows, 1}, across)) continue;
    int densest = 0;
    while (p.distance(rest[densest].slot) != least) ++densest;
    return densest;
  }
  return nowhere;
}

inline bool has_picked(table<pass_operand> operands) {
  for (const pass_operand& p : operands) {
    if (p.memory->is_picked()) return true;
  }
  return false;
}

/// A tile of fewer elements costs more to open than to compute.
inline index_t least_tile(table<pass_operand> operands) {
  return has_picked(operands) ? 2048 : 512;
}

/// The innermost loop; but if that has fewer than `least` steps, the longest.
inline int find_rows(const loops& nest, index_t least) {
  int best = nest.all().size - 1;
  for (int i = best - 1; i >= 0 && nest.all()[best].extent < least; --i) {
    if (nest.all()[i].extent > nest.all()[best].extent) best = i;
  }
  return best;
}

inline void widen_record(tiled_loops& cols) {
  cols.record.add_outside(cols.cut);
  cols.grain *= cols.cut.extent;
  cols.cut = cols.rest.take_last();
}

/// Makes columns of the innermost loop, with as many more as it takes to have `least` of them.
WEFT_SETUP inline tiled_loops columns_of(const loops& nest, index_t least) {
  tiled_loops cols;
  cols.rest = nest;
  cols.cut = cols.rest.take_last();
  while (cols.line() < least && cols.rest.all().size > 0) {
    widen_record(cols);
    // Operands now go through buffers, where longer rows cost nothing more.
    least = greater(least, index_t{max_unroll} * base_lanes);
  }
  return cols;
}

/// Rows of fewer columns are better computed as one.
inline constexpr index_t least_columns = greater(base_lanes, 8);

/// Whether the two innermost loops are one, but for operands that repeat a row. A buffer holds
/// those once for many tiles.
inline bool joins_freely(const loops& nest, table<pass_operand> operands) {
  if (nest.all().size != 2 || nest.last().extent % (max_unroll * base_lanes) == 0) return false;
  for (const pass_operand& p : operands) {
    const index_t down = p.strides[nest.all()[0].slot];
    if (down != 0 && down != p.strides[nest.last().slot] * nest.last().extent) return false;
  }
  return true;
}

/// Whether a map would have few rows, or short ones, and the next loop can join its columns. It can
/// if only operands that go through a buffer anyway would be uneven there. It must if a transposed
/// operand would leave the tiles tiny.
WEFT_SETUP inline bool should_widen(const tiled_loops& cols, table<pass_operand> operands) {
  const table<const loop> rest = cols.rest.all();
  if (rest.size == 0) return false;
  const loop next = rest.back();
  const int transposed = rest.size > 1 ? find_transposed(cols, {}, operands) : nowhere;
  const index_t rows = transposed != nowhere ? rest[transposed].extent : next.extent;
  const bool has_few_rows = rest.size > 1 && rows * cols.line() < least_tile(operands);
  const bool has_tails = has_picked(operands) && cols.line() < max_unroll * base_lanes;
  if (!has_few_rows && !has_tails) return false;
  const bool is_tiny = transposed != nowhere && 4 * rows * cols.line() < least_tile(operands);
  if (is_tiny || (transposed == rest.size - 1 && rows < 8)) return true;
  for (const pass_operand& p : operands) {
    const index_t across = p.strides[(cols.grain > 1 ? cols.record.last() : cols.cut).slot];
    const bool is_staged = p.memory->is_picked() || (across != 0 && across != 1);
    if (!is_staged && p.strides[next.slot] != p.strides[cols.cut.slot] * cols.cut.extent)
      return false;
  }
  return true;
}

/// For a kernel that is one map. Tiles follow the destination's memory.
WEFT_SETUP inline geometry map_geometry(tiler& tiles, loops axes) {
  axes.sort_by(tiles.operands.back());
  axes.merge(tiles.operands);
  geometry g{.inner = columns_of(axes, joins_freely(axes, tiles.operands) ? max_unroll * base_lanes
                                                                          : least_columns)};
  while (should_widen(g.inner, tiles.operands)) widen_record(g.inner);
  const int transposed = find_transposed(g.inner, {}, tiles.operands);
  axes = std::exchange(g.inner.rest, {});
  const index_t cols = g.inner.line();
  const index_t out_bytes = tiles.operands.back().memory->bytes;
  const index_t least = least_tile(tiles.operands) / (out_bytes >= 8 ? 2 : 1);
  const int chosen = transposed != nowhere ? transposed : find_rows(axes, least / greater(cols, 1));
  for (int i = 0; i < axes.all().size; ++i) {
    // Loops that lie inside the rows run inside them, so that memory is passed over once.
    if (i != chosen) (i < chosen ? g.outer : g.inner).rest.add(axes.all()[i]);
  }
  if (chosen != nowhere) g.outer.cut = axes.all()[chosen];
  const index_t rows = g.outer.cut.extent;

  tiles.shape.is_far = transposed != nowhere && is_far(axes.total() * cols * out_bytes);
  place_tile(tiles, g);
  const index_t staged_bytes = tiles.orient();
  // A plain copy needs no buffer, but may write a tile in several passes.
  const bool is_pieced = g.inner.grain > 1 || has_picked(tiles.operands);
  index_t budget = tile_budget(greater(staged_bytes, is_pieced ? out_bytes : 0));
  index_t widest = budget;
  if (transposed != nowhere) {
    // From memory, both sides need long runs, and the tile is sized for the second-level cache.
    const index_t bytes = greater(staged_bytes, out_bytes);
    budget = tiles.shape.is_far
                 ? greater(share_of(caches().l2, tuning.transposed_share_of_l2) / bytes, 256)
                 : tile_budget(bytes);
    widest = round_up(budget / lesser(rows, tiles.shape.is_far ? 64 : 32), 64);
  }
  g.inner.limit_tile(widest);
  g.outer.limit_tile(budget / g.inner.tile());
  if (g.outer.steps > base_lanes && g.outer.steps < rows)
    g.outer.steps -= g.outer.steps % base_lanes;
  place_tile(tiles, g);
  return g;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
