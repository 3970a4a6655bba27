// Chooses the loops and the tiles of a kernel that has folds. As in geometry.hpp, nothing here
// depends on the number of threads or on alignment.
#pragma once

#include <weft/cpu/dense_records.hpp>
#include <weft/cpu/geometry.hpp>
#include <weft/cpu/partial.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// How many distinct elements an operand has along some loops.
inline index_t count_along(const pass_operand& p, const loops& nest) {
  index_t count = 1;
  for (const loop& l : nest.all()) count *= p.strides[l.slot] != 0 ? l.extent : 1;
  return count;
}

/// The operand that a fold spends most on: the one with the most elements along these loops. Among
/// equals it takes the side, kept or folded, along which most of them are denser.
WEFT_SETUP inline const pass_operand& leading_operand(table<pass_operand> operands,
                                                      const loops& outer, const loops& inner) {
  list<const pass_operand*, 2> leads{{operands.begin(), operands.begin()}};
  list<index_t, 2> most{{-1, -1}};
  list<index_t, 2> totals{};
  for (const pass_operand& p : operands) {
    if (p.kind != operand_role::input || p.is_narrow) continue;
    const index_t count = count_along(p, outer) * count_along(p, inner);
    const index_t kept = least_step(p, outer.all());
    const int way = kept != 0 && kept == least_step(p, inner.all(), kept) ? 1 : 0;
    totals[way] += count;
    if (count <= most[way]) continue;
    most[way] = count;
    leads[way] = &p;
  }
  return *leads[(most[0] != most[1] ? most[1] > most[0] : totals[1] > totals[0]) ? 1 : 0];
}

/// Rows of up to this length cost less to transpose than to give a vector each, and a fold of its
/// lanes. The factors are rough cycles.
inline index_t longest_turned_row(const tiler& tiles, loop kept, loop folded) {
  double vector = 0;
  double ends = 0;
  double transposing = 0;
  for (const member& m : tiles.members) {
    if (!m.sweeps()) continue;
    vector += vector_cycles(*m.bound->planned);
    ends += m.bound->finds_index() ? 24 : m.bound->is(stage_kind::fold) ? 8 : 0;
  }
  for (const pass_operand& p : tiles.operands) {
    if (p.strides[kept.slot] == 0 || p.strides[folded.slot] == 0) continue;
    // With a step on both sides, elements are moved one by one.
    const bool is_stepped = p.distance(kept.slot) > 1 && p.distance(folded.slot) > 1;
    transposing += is_stepped ? 1.2 : 0.15 * static_cast<double>(p.memory->bytes);
  }
  return greater(static_cast<index_t>((vector + ends) / (vector / 16 + transposing + 0.01)), 4);
}

/// Vectors follow the leading operand's memory, unless the loops on that side are too short.
inline bool runs_along_block(const pass_operand& lead, const loops& outer, const loops& inner,
                             index_t short_row) {
  const index_t kept = lead.distance(outer.last().slot);
  const index_t folded = lead.distance(inner.last().slot);
  // A few kept elements between the folded ones go through a buffer either way. Only wide
  // vectors transpose them for less than copying them costs.
  if (base_lanes > 8 && folded != 0 && folded == kept * outer.last().extent &&
      outer.last().extent <= 4 && outer.all().size > 1 && inner.total() > short_row &&
      inner.total() <= outer.total())
    return false;
  if (kept != 0 && (folded == 0 || kept < folded))
    return outer.total() > greater(base_lanes / (lead.memory->bytes >= 8 ? 4 : 2), 4) ||
           inner.total() <= outer.total();
  return inner.total() <= short_row && outer.total() > inner.total();
}

/// Whether memory holds a short folded loop, then kept ones, and then long folded ones. Vectors can
/// then be read as they lie, across the first two.
inline bool has_folded_lanes(const pass_operand& lead, const loops& outer, const loops& inner) {
  const loop lanes = inner.last();
  return lanes.extent > 1 && lanes.extent <= 2 * base_lanes && inner.total() >= 16 * lanes.extent &&
         lead.strides[lanes.slot] == 1 && lead.strides[outer.last().slot] == lanes.extent;
}

/// Whether a fold along rows would have so few that a record must fill its tiles, through buffers.
/// Its innermost loop can instead be the lanes, and another folded loop the rows.
inline bool has_few_results(const pass_operand& lead, const loops& outer, const loops& inner) {
  const loop lanes = inner.last();
  return lead.strides[lanes.slot] == 1 && lanes.extent >= 32 && lanes.extent <= 256 &&
         outer.total() * lanes.extent < least_tile({}) && inner.total() >= 32 * lanes.extent;
}

/// Whether an operand has a row for each step of a fold, and repeats it for every result. To lie
/// beside folded lanes it would be copied in full, which rows of a vector or more do not repay.
inline bool repeats_long_rows(table<pass_operand> operands, const loops& outer,
                              const loops& inner) {
  const loop lanes = inner.last();
  for (const pass_operand& p : operands) {
    const bool repeats = p.strides[lanes.slot] != 0 && p.strides[outer.last().slot] == 0;
    if (repeats && count_along(p, inner) > lanes.extent) return lanes.extent >= 8;
  }
  return false;
}

/// Chooses the loops of a fold's tiles. Returns the fewest columns that a tile should have. Any
/// folded lanes are all the columns, unless they `lie_together` with those of the next result.
inline index_t cut_fold(geometry& g, const loops& outer, const loops& inner,
                        table<pass_operand> operands, bool keeps_order, bool lie_together) {
  tiled_loops& rows = g.along_block ? g.inner : g.outer;
  tiled_loops& cols = g.along_block ? g.outer : g.inner;
  const loops& across = g.along_block ? outer : inner;
  rows.rest = g.along_block ? inner : outer;
  const bool has_only_lanes = g.folded_lanes > 1 && !lie_together;
  const index_t width = has_only_lanes ? g.folded_lanes : greater(across.total(), 1);
  const int chosen = keeps_order && g.along_block
                         ? inner.all().size - 1
                         : find_rows(rows.rest, least_tile(operands) / width);
  if (chosen != nowhere) rows.cut = rows.rest.take(chosen);
  if (has_only_lanes) {
    cols = columns_of(across, 1);
    return width;
  }
  // Along rows, each row of each tile ends in a fold of its lanes, so rows must be longer.
  const index_t least =
      least_columns * (has_picked(operands) ? max_unroll : 1) * (g.along_block ? 1 : 4);
  const index_t height = greater(rows.cut.extent, 1);
  // A row of this length repays a tile of its own sooner than the buffers that a record needs.
  const index_t filling = lesser(least_tile(operands) / height, 512);
  cols = columns_of(across, greater(greater(least, filling), g.folded_lanes + 1));
  // An operand that is densest along an outer loop of this side needs a band of that in each tile.
  const int transposed = find_transposed(cols, rows.cut, operands, g.along_block && height >= 64);
  if (transposed == nowhere) return 1;
  tiled_loops banded = cols;
  while (banded.rest.all().size > transposed) widen_record(banded);
  if (banded.grain > tuning.free_tile_elements) return 1;
  cols = banded;
  return cols.grain * clamped(4 * tuning.free_tile_elements / cols.grain / height, 4, 16);
}

/// The most rows that one call folds down columns.
inline constexpr index_t tallest_fold = 256;

/// For a fold over all pairs, such as of points and centres, which reads each operand many times.
/// Vectors run across the results. What varies there goes through a buffer once, for all the rows.
/// Returns false if the loops suit vectors along the fold better.
WEFT_COLD inline bool arrange_pairs(geometry& g, tiler& tiles, const loops& outer,
                                    const loops& inner) {
  loops across;
  across.add(outer.last());
  g.lead = &leading_operand(tiles.operands, across, {});
  const bool is_dense = g.lead->strides[outer.last().slot] == 1;
  const index_t results = outer.last().extent;
  const bool is_shallow = inner.total() <= lesser(results, 96);
  if (!(is_shallow || (is_dense && results >= base_lanes)) || inner.all().size > 1) return false;
  g.along_block = true;
  g.inner.cut = inner.last();
  g.inner.limit_tile(tallest_fold);
  g.outer = columns_of(outer, greater(2 * least_tile({}) / g.inner.tile(), least_columns));
  g.outer.is_cut_outermost = true;
  place_tile(tiles, g);
  const index_t budget = tile_budget(tiles.orient()) * 4 / 3;
  g.outer.limit_tile(round_up(ceil_div(budget, g.inner.tile()), index_t{max_unroll} * base_lanes));
  place_tile(tiles, g);
  return true;
}

/// For a kernel with folds.
WEFT_SETUP inline geometry fold_geometry(tiler& tiles, loops outer, loops inner) {
  bool keeps_order = false;
  bool has_pairs = false;
  int sweeps = 0;
  for (const member& m : tiles.members) {
    keeps_order |= m.bound->finds_index();
    has_pairs |= keeps_pairs(*m.bound);
    sweeps += m.sweeps() ? 1 : 0;
  }
  const bool rereads = sweeps > 1;
  const pass_operand& lead = leading_operand(tiles.operands, outer, inner);
  if (!keeps_order) inner.sort_by(lead);
  inner.merge(tiles.operands);
  const bool is_all_pairs =
      sweeps == 1 && 4 * count_along(lead, outer) <= outer.total() && inner.total() > 0;
  if (is_all_pairs) {
    outer.merge(tiles.operands);
    if (geometry g; outer.all().size > 1 && arrange_pairs(g, tiles, outer, inner)) return g;
  }
  // Where all operands are read many times, it is the results that should be written in order.
  if (!is_all_pairs || outer.last().extent < 64) outer.sort_by(lead);
  outer.merge(tiles.operands);
  if (inner.total() == 0) {
    inner = {};
    inner.add({0, first_inner_slot});
  }
  if (inner.all().size == 1 && dense_records::suit(tiles, outer.last(), inner.last())) {
    geometry g{.outer = columns_of(outer, 1),
               .lead = &lead,
               .along_block = true,
               .has_dense_records = true};
    g.outer.limit_tile(outer.last().extent);
    g.inner.cut = inner.last();
    g.inner.limit_tile(dense_records::joined * (g.outer.tile() <= 8 ? 8 : 2) * run_length);
    place_tile(tiles, g);
    tiles.orient();
    return g;
  }
  const index_t short_row = lesser(longest_turned_row(tiles, outer.last(), inner.last()), 40);
  geometry g{.lead = &lead, .along_block = runs_along_block(lead, outer, inner, short_row)};
  const bool lie_together =
      has_folded_lanes(lead, outer, inner) && !repeats_long_rows(tiles.operands, outer, inner);
  if (!has_pairs && (lie_together || has_few_results(lead, outer, inner))) {
    outer.add(inner.take_last());
    g.along_block = true;
    g.folded_lanes = outer.last().extent;
  }
  const index_t band = cut_fold(g, outer, inner, tiles.operands, keeps_order, lie_together);
  place_tile(tiles, g);
  // Half the usual buffers: the operands then take turns often enough for their reads to overlap.
  // But a picker is slow to start on a tile.
  index_t staged_bytes = tiles.orient();
  // A short row that all rows of a tile share takes next to no room.
  for (const pass_operand& p : tiles.operands) {
    const bool is_short = (g.along_block ? g.outer : g.inner).line() <= 4 * base_lanes;
    if (p.is_staged && p.down == 0 && is_short && !p.is_narrow) staged_bytes -= p.memory->bytes;
  }
  const index_t budget = tile_budget((has_picked(tiles.operands) ? 1 : 2) * staged_bytes);
  const index_t row_elements = greater(g.inner.total(), 1);
  constexpr index_t group = index_t{max_unroll} * base_lanes;

  if (g.along_block) {
    // Each row of a tile is a stream for the prefetcher, which can follow only so many.
    constexpr index_t streams = 16;
    index_t widest = lesser(budget / clamped(g.inner.line(), 1, streams), 2048);
    const index_t cached =
        share_of(caches().l2, tuning.column_block_share_of_l2) / size_of<float> / row_elements;
    if (rereads && cached >= group) widest = lesser(widest, cached);
    g.outer.limit_tile(greater(greater(widest / group, 1) * group, band));
    const index_t width = g.outer.tile();
    g.inner.limit_tile(width > 256 && band == 1 ? streams : lesser(budget / width, tallest_fold));
  } else {
    const bool is_staged = budget < tuning.free_tile_elements;
    const index_t longest =
        is_staged ? budget / lesser(g.outer.line(), base_lanes) : tuning.longest_fold * base_lanes;
    g.inner.limit_tile(greater(greater(longest / group, 1) * group, band));
    // Reading pauses between two blocks. So one sweep takes long ones, if that leaves 32 to share.
    const index_t block =
        rereads ? lesser(share_of(caches().l2, tuning.row_block_share_of_l2) / size_of<float>,
                         tuning.free_tile_elements)
                : clamped(g.outer.total() * row_elements / 32, 2 * tuning.free_tile_elements,
                          8 * tuning.free_tile_elements);
    g.outer.limit_tile(lesser(is_staged ? budget / g.inner.tile() : block / row_elements, 1024));
  }
  place_tile(tiles, g);
  return g;
}

using fold_geometry_function = decltype(&fold_geometry);

}  // namespace WEFT_ISA
}  // namespace weft::detail
