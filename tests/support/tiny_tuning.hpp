#pragma once

#include <weft/base/tuning.hpp>

namespace testing {

/// While it lives, every tile, slab, task and threshold is tiny, so that small tensors take the
/// paths of huge ones.
class tiny_tuning {
 public:
  explicit tiny_tuning(bool is_wanted = true) {
    if (!is_wanted) return;
    weft::detail::tuning_table& t = weft::detail::tuning;
    t.cycles_per_worker = 50;
    t.set_up_cycles = 0;
    t.free_tile_elements = 96;
    t.staged_share_of_l1 = 0;
    t.staged_tile_unit = 48;
    t.longest_fold = 4;
    t.long_row = 64;
    t.least_piece_bytes = 40;
    t.least_piece_run_bytes = 8;
    t.strip_share_of_l1 = 2e-3;
    t.chained_strip_elements = 100;
    t.chained_block_elements = 700;
    t.memo_share_of_l2 = 1e-3;
    t.far_share_of_l2 = 4e-4;
    t.streaming_share_of_l3 = 3e-5;
    t.line_piece = 6;
    t.line_tile = 20;
    t.slab_share_of_l2 = 3e-5;
    t.product_slab_share_of_l2 = 4e-3;
    t.slab_rows = 2;
    t.product_slab_rows = 8;
    t.slab_columns = 2;
    t.depth_share_of_l1 = 4e-3;
    t.least_split_depth = 16;
    t.least_mirrored_depth = 2;
    t.in_place_share_of_l2 = 0;
    t.one_row_panels = 5;
    t.scores_share_of_l1 = 0.1;
    t.band_share_of_l2 = 4e-3;
    t.narrowest_patch = 2;
    t.shallow_sums_share_of_l1 = 0.02;
    t.deep_sums_share_of_l2 = 1e-3;
    t.least_patch_pixels = 6;
    t.winograd_squares = 6;
    t.stencil_results_share_of_l1 = 0.01;
    t.stencil_patch_share_of_l2 = 4e-3;
  }

  tiny_tuning(const tiny_tuning&) = delete;
  tiny_tuning& operator=(const tiny_tuning&) = delete;
  ~tiny_tuning() { weft::detail::tuning = before_; }

 private:
  weft::detail::tuning_table before_ = weft::detail::tuning;
};

}  // namespace testing
