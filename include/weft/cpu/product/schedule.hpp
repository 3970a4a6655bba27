// How a product is computed: the path, the block sizes and the split across threads.
//
// The path, the depth of a block and the split of K fix the order of each sum. They follow from
// shapes, strides and the machine alone. Everything else may also depend on threads and on `c`.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>
#include <weft/cpu/long_sums.hpp>
#include <weft/cpu/product/kernel_table.hpp>
#include <weft/cpu/product/packed_weights.hpp>
#include <weft/runtime/caches.hpp>
#include <weft/runtime/parallel.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {
namespace gemm {

enum class path : std::uint8_t {
  blocked,   ///< a block of B stays in cache while the rows of A pass by
  streamed,  ///< few rows: B passes by once, a few of its rows at a time
  dots,      ///< few rows: B passes by once, a few of its contiguous columns at a time
};

/// An operand as scheduling sees it. `outer_stride` is along M for A, and along N for B.
struct operand_layout {
  const kernel_traits* kernels;
  index_t outer_stride, depth_stride;
  bool prepacked;
};

struct product_shape {
  index_t batches, m, n, k;
  operand_layout a, b;
};

/// The rows of B that stream at once. Few suit the hardware's prefetchers; more save trips to the
/// sums, which matters once there are many of those.
constexpr index_t streamed_depth(index_t m) { return m <= 2 ? 8 : m <= 2 * tile_rows ? 16 : 32; }

/// The size of the equal parts, each a multiple of `unit` and at most about `most`, of `total`.
inline index_t even_part(index_t total, index_t most, index_t unit) {
  if (total <= most) return total;
  return round_up(ceil_div(total, ceil_div(total, greater(most, unit))), unit);
}

/// A stride for rows of `count` sums that is an odd number of cache lines, so that they spread over
/// all the sets of a cache.
inline index_t padded_stride(index_t count, index_t sum_bytes) {
  const index_t lines = ceil_div(count * sum_bytes, cache_line) | 1;
  return over_power_of_two(lines * cache_line, sum_bytes);
}

inline bool suits_dots(const operand_layout& b, index_t k) {
  return b.depth_stride == 1 && b.kernels->loads_directly && k >= 2 * b.kernels->lanes;
}

inline bool has_contiguous_rows(const operand_layout& b) {
  return b.outer_stride == 1 && b.kernels->loads_directly;
}

/// Whether it holds integers that lie along a long K.
inline bool has_integer_columns(const operand_layout& x, index_t k) {
  return x.kernels->is_integer && k >= 2 * x.kernels->lanes &&
         magnitude(x.depth_stride) < magnitude(x.outer_stride);
}

/// A result with few columns would leave most lanes idle. Its transpose has few rows instead.
inline bool prefers_transpose(const product_shape& s) {
  const index_t lanes = s.a.kernels->lanes;
  if (s.b.prepacked || s.n >= s.m) return false;
  if (s.m > tuning.most_streamed_rows && s.n < lanes && has_integer_columns(s.a, s.k)) return true;
  if (2 * s.n > greater(lanes, 4)) return false;
  if (suits_dots(s.a, s.k)) return s.k >= 8 * s.n;
  return has_contiguous_rows(s.a) && s.m >= lanes && s.k >= 8;
}

/// Whether B is better packed as contiguous columns than as tiles. Few columns would leave lanes
/// idle, which costs more than packing does if they are integers, or must be packed anyway.
inline bool suits_packed_dots(const product_shape& s) {
  const index_t lanes = s.a.kernels->lanes;
  if (s.b.prepacked || s.m > tuning.most_streamed_rows) return false;
  if (s.m < lanes && has_integer_columns(s.b, s.k)) return !suits_dots(s.b, s.k);
  return s.n < lanes && s.k >= 4 * lanes && (s.a.kernels->is_integer || !has_contiguous_rows(s.b));
}

struct schedule {
  path route = path::blocked;
  bool packs_a = false;
  bool packs_b = false;
  bool shares_b = false;  ///< all of B is packed once, for all workers
  int workers = 1;

  // A task computes one block of the result, over one split of K.
  index_t block_rows = 0, block_cols = 0, block_depth = 0;
  index_t row_blocks = 1, col_blocks = 1;
  index_t splits = 1, split_depth = 0;
  index_t group_rows = 0;  ///< the rows of a block that are packed, and finished, together

  /// `sums_in_place` says whether partial sums can live in the destination. No size may be 0 but K.
  void choose(const product_shape& s, bool sums_in_place, allowed_threads threads,
              double epilogue_cycles) {
    const cache_sizes& cache = caches();
    choose_route(s, cache);
    choose_depth(s, cache);
    choose_block(s, cache, sums_in_place);
    workers = workers_for(threads, tuning.product_work_weight * cycles_of(s, epilogue_cycles));
    if (workers > 1) share_out(s, cache);
  }

  index_t tasks(const product_shape& s) const {
    return s.batches * splits * row_blocks * col_blocks;
  }

  /// Whether a task adds to its sums so often that it must bank them.
  bool is_long() const { return split_depth > built_tuning.most_additions * block_depth; }

  /// How many bytes ahead a kernel prefetches in a B that it reads in place.
  index_t lookahead(const operand_layout& b) const {
    const index_t bytes = b.kernels->stored_bytes;
    if (route == path::dots) {
      return (block_depth * bytes < 1024 ? 4 : 1) * b.outer_stride * bytes;
    }
    if (route == path::blocked) return 4 * b.depth_stride * bytes;
    // One pass prefetches along the rows that it reads; several have time to fetch the next rows.
    if (!b.prepacked && block_rows <= tile_rows) return 6 * cache_line;
    return block_depth * b.depth_stride * bytes;
  }

 private:
  static double cycles_of(const product_shape& s, double epilogue_cycles) {
    // A vector of sums takes half a cycle for each step of K, and an operand two cycles a vector.
    const auto m = static_cast<double>(s.m);
    const auto k = static_cast<double>(s.k);
    const auto vectors = static_cast<double>(over_power_of_two(s.n - 1, s.a.kernels->lanes) + 1);
    constexpr double call_cycles = 100;
    const double each =
        vectors * (m * k / 2 + 2 * k + m) + m * static_cast<double>(s.n) * epilogue_cycles;
    return static_cast<double>(s.batches) * (each + call_cycles);
  }

  void choose_route(const product_shape& s, const cache_sizes& cache) {
    const index_t sum_bytes = s.a.kernels->sum_bytes;
    const bool b_rows = has_contiguous_rows(s.b);
    // An operand that spans this little, or is this dense, has no misses for packing to remove.
    const auto is_compact = [&](const operand_layout& x) {
      const index_t step = magnitude(x.depth_stride) * sum_bytes;
      return s.k * step <= 2 * cache.l1 || step <= 4 * cache_line;
    };
    const bool b_is_small = s.b.prepacked ? s.k * s.n * sum_bytes <= 2 * cache.l1 : is_compact(s.b);

    if (s.m <= tuning.most_dot_rows && suits_dots(s.b, s.k) && s.k >= 4 * s.m) {
      route = path::dots;
      packs_a = s.a.depth_stride != 1;
    } else if (suits_packed_dots(s)) {
      route = path::dots;
      packs_a = s.a.depth_stride != 1;
      packs_b = true;
    } else if (s.m <= tuning.most_streamed_rows && b_rows) {
      route = b_is_small ? path::blocked : path::streamed;
    } else {
      const bool b_is_ready = s.b.prepacked && s.b.kernels->tile_cols == packed_panel_cols;
      // Rows that are further apart would compete for the same sets of level 1.
      const index_t b_step = magnitude(s.b.depth_stride) * sum_bytes;
      const bool b_stays = !s.b.prepacked && b_step <= 16 * cache_line &&
                           s.k * b_step <= share_of(cache.l2, tuning.in_place_share_of_l2);
      packs_b = !(b_rows && s.b.kernels->stores_sums && (b_is_small || b_is_ready || b_stays));
      packs_a = !is_compact(s.a);
    }
    packs_a = packs_a || !s.a.kernels->stores_sums;
  }

  void choose_depth(const product_shape& s, const cache_sizes& cache) {
    const index_t sum_bytes = s.a.kernels->sum_bytes;
    // A small level 2 must still hold several tiles of B.
    index_t most = over_power_of_two(
        lesser(share_of(cache.l1, tuning.depth_share_of_l1), cache.l2 / 256), sum_bytes);
    if (route == path::dots && !packs_b) most = tuning.dot_depth;
    if (route == path::blocked && packs_a)
      most /= 2;  // wider blocks, so that A is packed less often
    if (route == path::streamed)
      most = !s.b.prepacked ? streamed_depth(s.m)
             : s.m == 1     ? tuning.dot_depth
                            : tuning.streamed_panel_depth;

    // A small result has too few blocks to share out, so a long K is shared instead.
    split_depth = s.k;
    if (s.batches == 1 && s.k >= 2 * tuning.least_split_depth &&
        s.m * s.n * sum_bytes <= 2 * cache.l1) {
      const index_t room = cache.l2 / (s.m * s.n * sum_bytes);
      const index_t wanted =
          clamped(room, 1, lesser(s.k / tuning.least_split_depth, tuning.most_splits));
      const auto parts = static_cast<index_t>(std::bit_floor(static_cast<std::uint64_t>(wanted)));
      if (s.n * sum_bytes <= cache.l1 / 16) {
        split_depth = round_up(ceil_div(s.k, parts), 16);
        splits = ceil_div(s.k, split_depth);
      }
    }
    block_depth = greater(1, even_part(split_depth, most, lesser(most, 16)));
  }

  void choose_block(const product_shape& s, const cache_sizes& cache, bool sums_in_place) {
    block_rows = s.m;
    block_cols = s.n;
    // Packing a transposed A reads a run of memory for each step of K, which must not be short.
    const bool is_turned = packs_a && s.a.outer_stride == 1;
    group_rows = lesser(s.m, tuning.most_group_rows * (is_turned ? 2 : 1));
    const index_t sum_bytes = s.a.kernels->sum_bytes;
    if (s.n * greater(s.m, block_depth) * sum_bytes <= cache.l1) return;

    index_t most_cols = cache.l1 / 2 / (s.m * sum_bytes);  // the sums stay in level 1
    if (route == path::blocked) {
      most_cols = lesser(cache.l2 / 2 / block_depth, cache.l1 / 8) / sum_bytes;
    } else if (packs_b) {
      most_cols = cache.l1 / 2 / (block_depth * sum_bytes);
    } else if (s.b.prepacked) {
      most_cols = (s.m == 1 ? tuning.one_row_panels : 1) * packed_panel_cols;
    } else if (route == path::streamed) {
      most_cols = greater(most_cols, 4096 / sum_bytes);  // whole pages of B
    }
    const index_t unit = column_unit(s);
    block_cols = even_part(s.n, most_cols / unit * unit, unit);
    col_blocks = ceil_div(s.n, block_cols);
    if (route != path::blocked) return;

    if (is_long() || (!sums_in_place && splits == 1 && s.k > block_depth)) {
      const index_t kept_bytes = sum_bytes + (is_long() ? size_of<double> : 0);
      block_rows = even_part(s.m, cache.l2 / (block_cols * kept_bytes), tile_rows);
      row_blocks = ceil_div(s.m, block_rows);
    }
    if (!packs_a) {
      const index_t in_level_1 = cache.l1 / (block_cols * sum_bytes) / tile_rows * tile_rows;
      group_rows = lesser(group_rows, greater(in_level_1, 2 * tile_rows));
    }
  }

  index_t column_unit(const product_shape& s) const {
    if (s.b.prepacked) return packed_panel_cols;
    return route == path::dots ? 4 * dot_cols : s.a.kernels->tile_cols;
  }

  /// Cuts the blocks finer, into the grid on which the busiest worker finishes first.
  WEFT_NOINLINE void share_out(const product_shape& s, const cache_sizes& cache) {
    const kernel_traits& kernels = *s.a.kernels;
    const index_t unit = column_unit(s);
    const index_t b_bytes = s.k * round_up(s.n, unit) * kernels.sum_bytes;
    const bool can_share = packs_b && route == path::blocked && s.batches == 1 && splits == 1 &&
                           b_bytes <= workers * cache.l2;

    // Cycles for each step of K: of one sum, and of bringing in one row or column.
    const double sum_cost = 0.5 / static_cast<double>(kernels.lanes);
    const double read_cost = static_cast<double>(kernels.sum_bytes) / tuning.bytes_per_cycle;
    const double row_cost = (packs_a ? read_cost : read_cost / 4) +
                            tuning.result_row_cycles / static_cast<double>(greater(s.k, 1));
    const double col_cost = packs_b ? read_cost : read_cost / 4;

    const index_t most_rows = route == path::blocked ? ceil_div(s.m, tile_rows) : 1;
    const index_t row_end = lesser(row_blocks + workers - 1, greater(most_rows, row_blocks));
    const index_t col_end = lesser(col_blocks + workers - 1, ceil_div(s.n, unit));
    const index_t first_rows = row_blocks;
    const index_t first_cols = col_blocks;
    double best = -1;
    for (index_t down = first_rows; down <= row_end; ++down) {
      const index_t rows = lesser(s.m, round_up(ceil_div(s.m, down), 2));
      for (index_t across = first_cols; across <= col_end; ++across) {
        const index_t cols = lesser(s.n, round_up(ceil_div(s.n, across), unit));
        const index_t count = s.batches * splits * ceil_div(s.m, rows) * ceil_div(s.n, cols);
        const double time =
            static_cast<double>(ceil_div(count, workers)) *
            (static_cast<double>(rows * cols) * sum_cost + static_cast<double>(rows) * row_cost +
             static_cast<double>(cols) * col_cost);
        if (best < 0 || time < best) {
          best = time;
          block_rows = rows;
          block_cols = cols;
        }
        if (count >= 4 * workers) break;  // finer only adds overhead
      }
    }
    row_blocks = ceil_div(s.m, block_rows);
    col_blocks = ceil_div(s.n, block_cols);
    group_rows = lesser(group_rows, block_rows);
    // One pass through shared cache and a barrier cost about as much as packing twice.
    shares_b = can_share && row_blocks > 2;
    workers = static_cast<int>(lesser(workers, tasks(s)));
  }
};

}  // namespace gemm
}  // namespace WEFT_ISA
}  // namespace weft::detail
