// The numbers that trade one cost for another. None changes a result beyond rounding, so tests
// shrink them to make small tensors take the paths of huge ones. The shapes of register tiles are
// not among them, and stand beside their kernels.
#pragma once

#include <weft/base/index.hpp>

// Designated initialisers for `tuning_table`. It must be the same in a whole program.
#if !defined(WEFT_TUNING)
#define WEFT_TUNING
#endif

namespace weft::detail {

struct tuning_table {
  // ---- Read while compiling, from `built_tuning`

  /// Inlining all that is done to a tree of more nodes would make compile time quadratic, as it is
  /// moved each time that it grows.
  int most_inlined_nodes = 32;
  /// For the same reason, a longer term is a function of its own.
  int most_inlined_steps = 64;
  /// An operation of at least this cost is worth keeping in order not to repeat it.
  int costly = 8;
  /// A map has a second loop, without masks, if its cost is within both of these limits.
  int cheap_cost_per_operand = 5;
  int most_cheap_cost = 64;
  /// Up to so many operands, that loop has a branch for each, and so also serves broadcasts.
  int most_branching_operands = 2;
  /// A stage with static broadcasts has a loop of its own up to this cost, which must be under 32.
  int most_broadcast_cost = 23;
  /// The sweeps of a row chain share a loop up to this cost for each, and so many operands in all.
  int most_chained_cost = 12;
  int most_chained_operands = 16;
  /// A map and its riders share a loop up to this cost in all.
  int most_ridden_cost = 128;
  /// A named value is stored once computing it anew for each reader would add more steps.
  int most_repeated_steps = 600;
  /// An operand of a product is read once, near enough, if it meets this many rows or columns.
  index_t thin_product = 64;
  /// The stack that an evaluation uses before it turns to the pool.
  index_t stack_bytes = index_t{32} * 1024;
  /// How many indices a gather reads at a time.
  int index_chunk = 256;
  /// How often a kernel may add to a running sum in memory before it must keep it more exactly.
  index_t most_additions = 1024;
  /// How deep one call of a convolution's product goes: a multiple of 16.
  index_t convolution_depth = 256;
  /// The groups of quantized weights that are unpacked at a time. They stay in level 1.
  index_t unpacked_groups = 4;
  /// Those that a few rows pass over in turn without unpacking them. They stay in level 2.
  index_t revisited_groups = 64;
  /// The keys that attention takes at a time for a few queries: whole vectors.
  index_t few_queries_keys = 256;

  // ---- Read while running, from `tuning`. A share is a part of the cache that it names.

  /// The least work that repays one more thread: several times the cost of a fork and a join.
  double cycles_per_worker = 20000;
  /// A product's threads hand each other little through the caches, and so repay less work.
  double product_work_weight = 1.5;
  /// A long fold is cut into about this many segments for each thread, so that none waits long.
  index_t segments_per_worker = 8;
  /// About what binding a plan in full and arranging its loops take.
  double set_up_cycles = 3000;

  /// A tile with no buffers is only as small as it must be to share work out.
  index_t free_tile_elements = 16384;
  /// What the buffers of a tile may take, in multiples of `staged_tile_unit` elements.
  double staged_share_of_l1 = 0.5;
  index_t staged_tile_unit = 256;
  /// The most vectors of a row that one call folds, which bounds the length of its running totals.
  index_t longest_fold = 2048;
  /// What a tile of a transposed operand may take if that comes from memory.
  double transposed_share_of_l2 = 0.25;
  /// From this length on, the masked tail of a row costs less than a branch for each vector.
  index_t least_masked_row = 128;
  /// From this length on, rows repay starting their vectors on the output's cache lines.
  index_t long_row = 512;
  /// A map is cut where the parts of a `concat` meet, if its pieces and their runs of memory are so
  /// large on average.
  index_t least_piece_bytes = 24576;
  index_t least_piece_run_bytes = 64;
  /// What a block of `float`s may take if several stages pass over it: of rows, and of columns.
  double row_block_share_of_l2 = 0.125;
  double column_block_share_of_l2 = 0.25;
  /// What a strip of such a block may take. Rows so short that more would fit gain nothing by it.
  double strip_share_of_l1 = 0.625;
  index_t most_strip_rows = 16;
  /// Where the sweeps share a loop, a strip is a vector's worth of rows if those have at most so
  /// many elements. Longer rows make strips of half as many elements, or of one row.
  index_t chained_strip_elements = 3072;
  /// About the elements of a block of such strips.
  index_t chained_block_elements = 196608;
  /// What the values that wait for a later stage may take.
  double memo_share_of_l2 = 1;
  /// Larger operands are prefetched.
  double far_share_of_l2 = 1;
  /// Results bypass the cache once a kernel touches more than this for each worker, or more than
  /// the whole. Ordinary stores gain more from a second worker than those that bypass the cache.
  double streaming_share_of_l3 = 0.8;
  /// How many elements ahead an epilogue, or a map with several outputs, prefetches.
  index_t map_lookahead = 512;
  /// A scan goes along this many elements of a line at a time, in tiles of so many elements.
  index_t line_piece = 256;
  index_t line_tile = 4096;

  /// What a slab may take. One of a large product has more, since it packs its operands anew.
  double slab_share_of_l2 = 0.25;
  double product_slab_share_of_l2 = 1;
  /// The rows that a slab keeps as long as it can cut its columns instead, and the fewest of those.
  index_t slab_rows = 16;
  index_t product_slab_rows = 256;
  index_t slab_columns = 64;
  /// What a join after each pass leaves of the threads' time, and how many more threads an inner
  /// loop must keep busy to be shared out in place of an outer one.
  double joined_efficiency = 0.8;
  double inner_loop_gain = 1.1;

  /// The three matrices of a product that takes one lane of a vector may have so many bytes.
  index_t tiny_product_bytes = 1600;
  /// Each row takes a lane if it meets a floating matrix of at most so many elements.
  index_t tiny_matrix_elements = 16;
  /// Beyond these rows of a product, packing B repays itself.
  index_t most_dot_rows = 12;
  index_t most_streamed_rows = 48;
  /// What a B of short contiguous rows may span and still be read where it lies.
  double in_place_share_of_l2 = 0.25;
  /// The rows that are packed, and finished, together.
  index_t most_group_rows = 48;
  /// How deep a block is: for one row of A, which six of take under half of level 1; for dot
  /// products; and for packed weights that stream by.
  double depth_share_of_l1 = 1.0 / 16;
  index_t dot_depth = 4096;
  index_t streamed_panel_depth = 64;
  /// The packed panels that one row takes in a task, so that its streams are long.
  index_t one_row_panels = 64;
  /// How a long depth is split between threads.
  index_t least_split_depth = 2048;
  index_t most_splits = 64;
  /// From this depth on, mirroring half of a symmetric product costs less than computing it.
  index_t least_mirrored_depth = 64;
  /// How far ahead a kernel prefetches in packed B: enough to hide the latency of level 2.
  index_t packed_lookahead_bytes = 1024;
  /// Of a stream from beyond the core's own caches.
  double bytes_per_cycle = 12;
  /// What it costs to cut a row of a result in two: each thread prefetches into the other's part.
  double result_row_cycles = 100;
  /// What the rows that meet quantized weights together may take, and how many tiles of them.
  double quantized_rows_share_of_l2 = 0.25;
  index_t most_quantized_tiles = 16;
  /// How far ahead a few rows prefetch in such weights: for each row, and over all the panels that
  /// they read at once.
  index_t quantized_lookahead_bytes = 4608;

  /// What the scores of a block of queries may take in attention.
  double scores_share_of_l1 = 0.5;

  /// What the input under a patch of a convolution's or a pooling's results may take, and the width
  /// below which a patch is not cut to fit.
  double band_share_of_l2 = 0.25;
  index_t narrowest_patch = 12;
  /// What the sums of a patch may take. Those of a shallow product stay in level 1.
  double shallow_sums_share_of_l1 = 0.5;
  double deep_sums_share_of_l2 = 1.0 / 16;
  /// A patch that is cut to feed threads keeps enough pixels to repay the wait for the weights.
  index_t least_patch_pixels = 72;
  /// The squares that Winograd's method takes together, which share one pass over the weights.
  index_t winograd_squares = 36;
  /// What a depthwise convolution or a pooling hands to its epilogue at a time, and what a patch of
  /// it may take with channels last.
  double stencil_results_share_of_l1 = 0.5;
  double stencil_patch_share_of_l2 = 0.125;
};

inline constexpr tuning_table built_tuning{WEFT_TUNING};

/// What the engine reads. It may be changed while nothing is being evaluated.
inline constinit tuning_table tuning = built_tuning;

constexpr index_t share_of(index_t cache_bytes, double share) {
  return static_cast<index_t>(static_cast<double>(cache_bytes) * share);
}

}  // namespace weft::detail
