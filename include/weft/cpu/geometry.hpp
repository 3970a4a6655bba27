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
};

/// Whether this much memory is beyond the core's own caches.
inline bool is_far(index_t bytes) { return bytes > share_of(caches().l2, tuning.far_share_of_l2); }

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
  tiles.shape.rows = rows.tile;
  tiles.shape.cols = cols.tile;
}

/// The loop along which an operand is contiguous although the columns of the tile are not.
inline int find_transposed(const loops& rest, const loop& cols, table<pass_operand> operands) {
  for (const pass_operand& p : operands) {
    for (int i = 0; i < rest.all().size && magnitude(p.strides[cols.slot]) > 1; ++i) {
      if (p.strides[rest.all()[i].slot] == 1) return i;
    }
  }
  return nowhere;
}

inline int find_longest(const loops& nest) {
  int longest = nest.all().size - 1;
  for (int i = 0; i < nest.all().size; ++i) {
    if (nest.all()[i].extent > nest.all()[longest].extent) longest = i;
  }
  return longest;
}

/// The innermost loop; but if that would make a tiny tile with `other`, the longest.
inline loop take_partner(loops& nest, index_t other) {
  const bool is_tiny = nest.all().size > 1 && nest.last().extent * other < 64;
  return is_tiny ? nest.take(find_longest(nest)) : nest.take_last();
}

/// For a kernel that is one map. Tiles follow the destination's memory.
WEFT_SETUP inline geometry map_geometry(tiler& tiles, loops axes) {
  axes.sort_by(tiles.operands.back());
  axes.merge(tiles.operands);
  geometry g;
  const loop cols = g.inner.cut = axes.take_last();
  const int transposed = find_transposed(axes, cols, tiles.operands);
  const loop rows = g.outer.cut =
      transposed != nowhere ? axes.take(transposed) : take_partner(axes, cols.extent);
  g.outer.rest = axes;

  g.inner.tile = cols.extent;
  tiles.shape.is_flat = cols.extent < greater(base_lanes, 8) && rows.extent > 1;
  const index_t out_bytes = tiles.operands.back().memory->bytes;
  tiles.shape.is_far = transposed != nowhere && !tiles.shape.is_flat &&
                       is_far(g.outer.total() * cols.extent * out_bytes);
  place_tile(tiles, g);
  const index_t staged_bytes = tiles.orient();
  index_t budget = tile_budget(staged_bytes);
  index_t widest = budget;
  if (transposed != nowhere) {
    // From memory, both sides need long runs, and the tile is sized for the second-level cache.
    const index_t bytes = greater(staged_bytes, out_bytes);
    budget = tiles.shape.is_far
                 ? greater(share_of(caches().l2, tuning.transposed_share_of_l2) / bytes, 256)
                 : tile_budget(bytes);
    widest = round_up(budget / lesser(rows.extent, tiles.shape.is_far ? 64 : 32), 64);
  }
  g.inner.tile = lesser(cols.extent, widest);
  g.outer.tile = clamped(budget / g.inner.tile, 1, rows.extent);
  if (g.outer.tile > base_lanes && g.outer.tile < rows.extent) {
    g.outer.tile -= g.outer.tile % base_lanes;
  }
  place_tile(tiles, g);
  return g;
}

/// The operand that a fold spends most on: the one with the most elements along these loops.
inline const pass_operand& leading_operand(table<pass_operand> operands, const loops& outer,
                                           const loops& inner) {
  const pass_operand* lead = operands.begin();
  index_t most = -1;
  for (const pass_operand& p : operands) {
    index_t count = 1;
    for (const loops* side : {&outer, &inner}) {
      for (const loop& l : side->all()) count *= p.strides[l.slot] != 0 ? l.extent : 1;
    }
    if (p.kind == operand_role::input && !p.is_narrow && count > most) {
      most = count;
      lead = &p;
    }
  }
  return *lead;
}

/// Vectors follow the leading operand's memory, unless that run is too short to fill them.
inline bool runs_along_block(const pass_operand& lead, const loop& outer, const loop& inner) {
  const index_t kept = magnitude(lead.strides[outer.slot]);
  const index_t folded = magnitude(lead.strides[inner.slot]);
  const bool kept_is_denser = kept != 0 && (folded == 0 || kept < folded);
  const index_t natural = kept_is_denser ? outer.extent : inner.extent;
  const index_t other = kept_is_denser ? inner.extent : outer.extent;
  const bool is_too_short = natural <= greater(base_lanes / 2, 4) && other > natural;
  return kept_is_denser != is_too_short;
}

/// For a kernel with folds. `rereads` says that several stages pass over the same rows.
WEFT_SETUP inline geometry fold_geometry(tiler& tiles, loops outer, loops inner, bool keeps_order,
                                         bool rereads) {
  const pass_operand& lead = leading_operand(tiles.operands, outer, inner);
  outer.sort_by(lead);
  if (!keeps_order) inner.sort_by(lead);
  outer.merge(tiles.operands);
  inner.merge(tiles.operands);
  if (inner.total() == 0) {
    inner = {};
    inner.add({0, first_inner_slot});
  }
  geometry g{.lead = &lead};
  g.outer.cut = take_partner(outer, inner.total());
  g.inner.cut = keeps_order ? inner.take_last() : take_partner(inner, g.outer.cut.extent);
  g.outer.rest = outer;
  g.inner.rest = inner;
  g.along_block = runs_along_block(lead, g.outer.cut, g.inner.cut);
  place_tile(tiles, g);
  // Half the usual buffers: the operands then take turns often enough for their reads to overlap.
  const index_t budget = tile_budget(2 * tiles.orient());
  const index_t kept = g.outer.cut.extent;
  const index_t folded = greater(g.inner.cut.extent, 1);
  const index_t row_elements = greater(g.inner.total(), 1);
  constexpr index_t group = index_t{max_unroll} * base_lanes;

  if (g.along_block) {
    // Each row of a tile is a stream for the prefetcher, which can follow only so many.
    constexpr index_t streams = 16;
    index_t widest = lesser(budget / lesser(folded, streams), 2048);
    const index_t cached =
        share_of(caches().l2, tuning.column_block_share_of_l2) / size_of<float> / row_elements;
    if (rereads && cached >= group) widest = lesser(widest, cached);
    g.outer.tile = lesser(kept, greater(widest / group, 1) * group);
    const index_t deepest =
        g.outer.tile > 4 * group ? streams : clamped(budget / g.outer.tile, 1, 256);
    g.inner.tile = lesser(folded, deepest);
  } else {
    const bool is_staged = budget < tuning.free_tile_elements;
    const index_t longest =
        is_staged ? budget / lesser(kept, base_lanes) : tuning.longest_fold * base_lanes;
    g.inner.tile = lesser(folded, greater(longest / group, 1) * group);
    const index_t block =
        rereads ? lesser(share_of(caches().l2, tuning.row_block_share_of_l2) / size_of<float>,
                         tuning.free_tile_elements)
                : 2 * tuning.free_tile_elements;
    const index_t rows = is_staged ? budget / g.inner.tile : block / row_elements;
    g.outer.tile = clamped(rows, 1, lesser(kept, 1024));
  }
  place_tile(tiles, g);
  return g;
}

using fold_geometry_function = decltype(&fold_geometry);

}  // namespace WEFT_ISA
}  // namespace weft::detail
