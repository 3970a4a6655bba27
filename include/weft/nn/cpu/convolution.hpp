// Convolution on the product's micro-kernel. Its rows are output pixels, which it finds in the band
// through a table of offsets, and its columns are output channels.
#pragma once

#include <string>

#include <weft/cpu/long_sums.hpp>
#include <weft/cpu/producer.hpp>
#include <weft/cpu/product/schedule.hpp>
#include <weft/nn/cpu/filters.hpp>
#include <weft/nn/cpu/patches.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class T>
class convolution final : public producer {
 public:
  convolution(const bound_stage& s, const producer_request& request, const windows& at,
              index_t groups, const block_reader<T>& image, const filter_bank& filters,
              const gemm::kernel_table<T>& kernels)
      : at_(at),
        channels_(s.operands[0].shape[1]),
        outputs_(s.shape[1]),
        group_channels_(channels_ / groups),
        group_outputs_(outputs_ / groups),
        depth_(at.y.kernel * at.x.kernel * group_channels_),
        grid_(image, at, {channels_, most_pixels(), reads_in_place(image), true, false}),
        filters_(filters),
        kernels_(&kernels),
        out_(*request.out),
        epilogue_(request.epilogue),
        threads_(request.threads) {
    const auto results = static_cast<double>(count_of(s.shape, 4));
    const double cycles = static_cast<double>(depth_) / 2 /
                          static_cast<double>(lesser(kernels.lanes, group_outputs_));
    workers_ = workers_for(threads_, results * (cycles + request.epilogue_cycles_per_element));
    if (workers_ > 1) {
      grid_.refine(ceil_div(tasks_per_worker * workers_, s.shape[0] * panels()),
                   tuning.least_patch_pixels);
    }
    tasks_ = s.shape[0] * grid_.per_image() * panels();
    workers_ = static_cast<int>(lesser(workers_, tasks_));

    const index_t pixels = grid_.lines() * grid_.width();
    band_at_ = slot_.reserve<T>(grid_.band_size());
    offsets_at_ = slot_.reserve<index_t>(pixels);
    sums_at_ = slot_.reserve<T>(pixels * panel);
    totals_at_ =
        slot_.reserve<double>(most_calls() > built_tuning.most_additions ? pixels * panel : 0);
  }

  axis_groups groups() const override { return {axis_bit(2) | axis_bit(3), axis_bit(1)}; }
  int workers() const override { return workers_; }
  index_t scratch_bytes() const override {
    return filters_.scratch_bytes() + workers_ * slot_.bytes();
  }

  void run(std::byte* scratch) const override {
    const std::byte* weights = filters_.panels(scratch, threads_, workers_);
    run_tasks(threads_, workers_, tasks_, [&](index_t first, index_t last, int slot) {
      std::byte* own = scratch + filters_.scratch_bytes() + slot * slot_.bytes();
      while (first < last) {
        const index_t begin = first % panels();
        const index_t end = lesser(panels(), begin + last - first);
        run_patch(grid_.at(first / panels()), begin, end, weights, own, slot);
        first += end - begin;
      }
    });
  }

  WEFT_COLD std::string describe() const override {
    return join({"products on ", name_of(kernels_->level), ", patches of ", grid_.lines(), " x ",
                 grid_.width(), grid_.is_in_place() ? " read in place" : "", filters_.describe()});
  }

 private:
  static constexpr index_t panel = packed_panel_cols;
  static constexpr index_t tasks_per_worker = 4;
  /// Below this depth, a run does not repay a tile's trip to the sums.
  static constexpr index_t short_run = 32;
  static constexpr index_t most_depth = built_tuning.convolution_depth;

  /// The output channels of one group within one panel.
  struct columns {
    const T* input;  ///< the band, from the group's first channel
    const std::byte* weights;
    T* sums;
    double* totals;
    index_t count;
  };

  /// A filter is read as *runs* of `length` neighbouring elements of the band.
  struct filter_runs {
    index_t length, per_line, down, across;

    index_t offset(index_t run) const { return run / per_line * down + run % per_line * across; }
  };

  index_t panels() const { return ceil_div(outputs_, panel); }

  /// A bound on the calls that add to one sum: each takes a run, or a large part of a long one.
  index_t most_calls() const {
    return at_.y.kernel * at_.x.kernel * ceil_div(group_channels_, most_depth / 2);
  }

  /// A shallow product waits on its sums, which should then stay in level 1.
  index_t most_pixels() const {
    return (depth_ <= most_depth ? share_of(caches().l1, tuning.shallow_sums_share_of_l1)
                                 : share_of(caches().l2, tuning.deep_sums_share_of_l2)) /
           (panel * size_of<T>)+gemm::tile_rows;
  }

  bool reads_in_place(const block_reader<T>& image) const {
    return image.is_native() && image.stride(1) == 1 && at_.y.padding == 0 && at_.x.padding == 0 &&
           (group_channels_ >= short_run || at_.y.kernel * at_.x.kernel == 1);
  }

  void run_patch(const patch& p, index_t first_panel, index_t last_panel, const std::byte* weights,
                 std::byte* scratch, int slot) const {
    const band<T> input = grid_.open(p, 0, channels_, part_of<T>(scratch, band_at_), 0);
    index_t* const offsets = part_of<index_t>(scratch, offsets_at_);
    for (index_t i = 0; i < p.lines; ++i) {
      for (index_t j = 0; j < p.width; ++j) {
        offsets[i * p.width + j] = input.line_offset(p, p.y + i) + input.pixel_offset(p, p.x + j);
      }
    }
    const bool joins_taps = input.tap_across() == group_channels_;
    const filter_runs runs{group_channels_ * (joins_taps ? at_.x.kernel : 1),
                           joins_taps ? 1 : at_.x.kernel, input.tap_down(), input.tap_across()};
    T* const sums = part_of<T>(scratch, sums_at_);
    for (index_t first = first_panel * panel; first < last_panel * panel; first += panel) {
      const index_t last = lesser(first + panel, outputs_);
      for (index_t col = first; col < last;) {
        const index_t group = col / group_outputs_;
        const columns part{input.data + group * group_channels_,
                           weights + packed_offset(0, col, depth_) * kernels_->stored_bytes,
                           sums + col - first, part_of<double>(scratch, totals_at_),
                           lesser((group + 1) * group_outputs_, last) - col};
        if (depth_ == 0) {
          clear(part, 0, p.pixels());
        } else if (runs.length < short_run && runs.length < depth_) {
          multiply_short_runs(part, runs, offsets, p);
        } else {
          multiply_band(part, runs, offsets, p);
        }
        col += part.count;
      }
      epilogue_({p.image, p.y * at_.x.output + p.x, first, p.pixels(), last - first, sums, panel},
                slot);
    }
  }

  static void clear(const columns& part, index_t first, index_t last) {
    for (index_t row = first; row < last; ++row) {
      fill_elements<T>(part.sums + row * panel, part.count, 0);
    }
  }

  /// A call for `rows` pixels from `row`, and `depth` rows of the weights from `p`.
  gemm::kernel_call<T> call_for(const columns& part, index_t row, index_t rows, index_t p,
                                index_t depth) const {
    gemm::kernel_call<T> call = gemm::call_on_panel(
        *kernels_, rows, part.count, depth, part.weights + p * panel * kernels_->stored_bytes);
    call.c = part.sums + row * panel;
    call.accumulate = p > 0;
    return call;
  }

  void multiply_band(const columns& part, const filter_runs& runs, const index_t* offsets,
                     const patch& p) const {
    const index_t step = gemm::even_part(runs.length, most_depth, 16);
    long_sums<T> all({part.sums, p.pixels(), part.count, panel}, part.totals);
    for (index_t ky = 0; ky < at_.y.kernel; ++ky) {
      // Lines for which these taps lie in the padding would only add zeros.
      const window_axis::range lines =
          at_.y.inside(at_.y.start(p.y) + ky * at_.y.dilation, at_.y.stride, p.lines);
      const index_t row = lines.first * p.width;
      const index_t rows = lines.count() * p.width;
      if (ky == 0) {
        clear(part, 0, row);
        clear(part, row + rows, p.pixels());
      }
      for (index_t run = ky * runs.per_line; rows > 0 && run < (ky + 1) * runs.per_line; ++run) {
        for (index_t done = 0; done < runs.length; done += step) {
          gemm::kernel_call<T> call =
              call_for(part, row, rows, run * runs.length + done, lesser(step, runs.length - done));
          call.a = part.input + runs.offset(run) + done;
          call.a_offsets = offsets + row;
          all.before_adding();
          gemm::multiply_tiles(*kernels_, call);
        }
      }
    }
    all.finish();
  }

  /// For few input channels: a call takes many runs, and keeps its sums in registers.
  void multiply_short_runs(const columns& part, const filter_runs& runs, const index_t* offsets,
                           const patch& p) const {
    const index_t pixels = p.pixels();
    const index_t total = at_.y.kernel * runs.per_line;
    const index_t at_once = most_depth / runs.length;
    long_sums<T> all({part.sums, pixels, part.count, panel}, part.totals);
    list<index_t, most_depth> starts;
    for (index_t first = 0; first < total; first += at_once) {
      const index_t count = lesser(at_once, total - first);
      for (index_t run = 0; run < count; ++run) starts[run] = runs.offset(first + run);
      gemm::kernel_call<T> call =
          call_for(part, 0, pixels, first * runs.length, count * runs.length);
      call.a = part.input;
      call.a_offsets = offsets;
      call.a_run_offsets = starts.begin();
      call.a_run = runs.length;
      prefetch_results(call, p);
      all.before_adding();
      gemm::multiply_tiles(*kernels_, call);
    }
    all.finish();
  }

  /// So few weights stay in cache, and it is the epilogue's stores that would wait for memory.
  void prefetch_results(gemm::kernel_call<T>& call, const patch& p) const {
    call.b_lookahead = call.sweep_step = 0;
    if (outputs_ != panel || out_.strides[1] != 1 || out_.strides[3] != panel) return;
    const index_t first = p.image * out_.strides[0] + p.y * out_.strides[2] + p.x * panel;
    call.b_lookahead =
        dispatch::address_of(address_of(out_, out_.offset + first)) - dispatch::address_of(call.b);
    call.sweep_step = ceil_div(gemm::tile_rows * kernels_->tile_cols * out_.bytes, call.depth);
  }

  windows at_;
  index_t channels_, outputs_, group_channels_, group_outputs_;
  /// The elements of one filter.
  index_t depth_;
  patch_grid<T> grid_;
  filter_bank filters_;
  const gemm::kernel_table<T>* kernels_;
  const bound_operand& out_;
  function_ref<void(const finished_block&, int)> epilogue_;
  allowed_threads threads_;
  int workers_ = 1;
  index_t tasks_ = 0;
  scratch_layout slot_;
  index_t band_at_ = 0, offsets_at_ = 0, sums_at_ = 0, totals_at_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
