// Windowed operations with too few channels in a group for a product: pooling, and depthwise or
// thin convolution. Vectors run across channels, or along the lines of one plane.
#pragma once

#include <cstdint>
#include <string>

#include <weft/cpu/producer.hpp>
#include <weft/nn/cpu/filters.hpp>
#include <weft/nn/cpu/patches.hpp>
#include <weft/nn/cpu/stencil_kernel.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// What a window's total is divided by.
enum class divisor : std::uint8_t { none, taps_in_image, taps_with_padding };

template <class T>
struct stencil_code {
  void (*across_channels)(const stencil_call<T>&);
  void (*along_lines)(const stencil_call<T>&);
  /// What the padding holds.
  T identity;
  divisor divides = divisor::none;
  /// Null for pooling.
  const filter_bank* filters = nullptr;
  index_t weight_bytes = 0;
  /// The input channels that each output channel reads.
  index_t planes = 1;
};

template <class T>
class stencil final : public producer {
 public:
  stencil(const bound_stage& s, const producer_request& request, const windows& at,
          const block_reader<T>& image, const stencil_code<T>& code)
      // The results of one column lie as those of one line do.
      : stencil(s, request, at.x.output == 1 ? windows{at.x, at.y} : at,
                at.x.output == 1 ? image.turned() : image, code, at.x.output == 1) {}

  stencil(const bound_stage& s, const producer_request& request, const windows& at,
          const block_reader<T>& image, const stencil_code<T>& code, bool is_turned)
      : at_(at),
        code_(code),
        is_turned_(is_turned),
        channel_stride_(image.stride(1)),
        outputs_(s.shape[1]),
        multiplier_(outputs_ * code.planes / s.operands[0].shape[1]),
        is_planar_(prefers_planes(image)),
        block_(is_planar_ ? 1 : lesser(outputs_, most_channels(image))),
        grid_(image, at,
              {block_, most_pixels(), is_planar_ ? has_whole_lines(image) : is_channels_last(image),
               is_planar_, is_planar_ && !skips_columns()}),
        epilogue_(request.epilogue),
        threads_(request.threads) {
    if (request.may_borrow_out && request.only_copies && is_planar_ &&
        is_row_major(s.shape, request.out->strides.begin(), 4))
      direct_ = reinterpret_cast<T*>(address_of(*request.out, request.out->offset));
    const index_t taps = at.y.taps(at.y.output / 2).count() * at.x.taps(at.x.output / 2).count();
    const double cycles =
        static_cast<double>(taps * code.planes + 4) / lanes + request.epilogue_cycles_per_element;
    tasks_ = s.shape[0] * blocks() * grid_.per_image();
    workers_ = static_cast<int>(
        lesser(workers_for(threads_, static_cast<double>(count_of(s.shape, 4)) * cycles), tasks_));
    band_at_ = slot_.reserve<T>(grid_.band_size() * code.planes);
    const index_t results = is_planar_ ? grid_.lines() * grid_.width() : pixels_at_once() * block_;
    results_at_ = slot_.reserve<T>(results);
    const bool is_large = at.y.most_taps() * at.x.most_taps() > most_plain_taps;
    totals_at_ = slot_.reserve<double>(is_large ? results : 0);
  }

  axis_groups groups() const override {
    if (is_planar_) return {0, axis_bit(2) | axis_bit(3)};
    return {axis_bit(2) | axis_bit(3), axis_bit(1)};
  }
  int workers() const override { return workers_; }
  index_t scratch_bytes() const override { return shared_bytes() + workers_ * slot_.bytes(); }

  void run(std::byte* scratch) const override {
    const std::byte* weights =
        code_.filters != nullptr ? code_.filters->panels(scratch, threads_, 1) : nullptr;
    run_tasks(threads_, workers_, tasks_, [&](index_t first, index_t last, int slot) {
      std::byte* own = scratch + shared_bytes() + slot * slot_.bytes();
      for (index_t task = first; task < last; ++task) run_task(task, weights, own, slot);
    });
  }

  WEFT_COLD std::string describe() const override {
    return join({is_planar_ ? "vectors along lines" : "vectors across channels", ", patches of ",
                 grid_.lines(), " x ", grid_.width(), grid_.is_in_place() ? " read in place" : "",
                 code_.filters != nullptr ? code_.filters->describe() : ""});
  }

 private:
  static constexpr index_t lanes = simd::width<T>;

  bool prefers_planes(const block_reader<T>& image) const {
    if (at_.y.is_adaptive() || at_.x.is_adaptive()) return false;
    if (multiplier_ > 1 || code_.planes > 1) return true;
    // A padded plane would be mostly padding.
    if (at_.y.span() > 3 * at_.y.input || at_.x.span() > 3 * at_.x.input) return false;
    if (2 * outputs_ <= lanes) return at_.x.output > outputs_;
    return image.stride(3) == 1 && at_.x.stride <= 2 && at_.x.output > lanes;
  }

  bool skips_columns() const { return at_.x.stride == 2 && can_skip_columns<T>; }

  /// Whether every window lies inside the image, whose lines a kernel can read.
  bool has_whole_lines(const block_reader<T>& image) const {
    const auto is_inside = [](const window_axis& a) {
      return a.padding == 0 && a.end(a.output - 1) <= a.input;
    };
    return image.is_native() && image.stride(3) == 1 && (at_.x.stride == 1 || skips_columns()) &&
           is_inside(at_.x) && is_inside(at_.y);
  }

  bool is_channels_last(const block_reader<T>& image) const {
    return !is_planar_ && image.is_native() && image.stride(1) == 1;
  }

  index_t most_channels(const block_reader<T>& image) const {
    return (is_channels_last(image) ? 16 : 1) * packed_panel_cols;
  }

  index_t most_pixels() const {
    return is_planar_
               ? share_of(caches().l1, tuning.stencil_results_share_of_l1) / size_of<T>
               : share_of(caches().l2, tuning.stencil_patch_share_of_l2) / (block_ * size_of<T>);
  }

  /// Across channels, results go to the epilogue while they are still in level 1.
  index_t pixels_at_once() const {
    return greater(
        share_of(caches().l1, tuning.stencil_results_share_of_l1) / (block_ * size_of<T>), 6);
  }

  index_t blocks() const { return ceil_div(outputs_, block_); }
  index_t shared_bytes() const {
    return code_.filters != nullptr ? code_.filters->scratch_bytes() : 0;
  }

  void run_task(index_t task, const std::byte* weights, std::byte* scratch, int slot) const {
    const index_t patches = grid_.per_image();
    const index_t channel = task / patches % blocks() * block_;
    const index_t channels = lesser(block_, outputs_ - channel);
    const patch p = grid_.at(task / (patches * blocks()) * patches + task % patches);
    const auto open = [&](index_t plane) {
      return grid_.open(p, channel / multiplier_ * code_.planes + plane, channels,
                        part_of<T>(scratch, band_at_) + plane * grid_.band_size(), code_.identity);
    };
    const band<T> input = open(0);
    for (index_t plane = 1; plane < code_.planes && !grid_.is_in_place(); ++plane) open(plane);
    stencil_call<T> call{};
    call.planes = code_.planes;
    call.plane_step = grid_.is_in_place() ? channel_stride_ : grid_.band_size();
    call.tap_down = input.tap_down();
    call.tap_across = input.tap_across();
    call.out = part_of<T>(scratch, results_at_);
    call.totals = part_of<double>(scratch, totals_at_);
    if (weights != nullptr) {
      call.filter_down = (is_turned_ ? 1 : at_.x.kernel) * code_.planes;
      call.filter_across = (is_turned_ ? at_.y.kernel : 1) * code_.planes;
      call.filter_size = at_.y.kernel * at_.x.kernel * code_.planes;
      call.weights = weights + packed_offset(0, channel, call.filter_size) * code_.weight_bytes;
    }
    call.cols = call.out_stride = is_planar_ ? p.width : channels;
    if (is_planar_) {
      const index_t plane = p.image * outputs_ + channel;
      const index_t first = p.y * at_.x.output + p.x;
      if (direct_ != nullptr) call.out = direct_ + plane * at_.y.output * at_.x.output + first;
      run_plane(call, input, p);
      if (direct_ == nullptr)
        epilogue_({plane, 0, first, 1, p.pixels(), call.out, p.pixels()}, slot);
    } else {
      run_channels(call, input, p, channel, slot);
    }
  }

  /// Every window has all its taps, in the image or in a padded band.
  void run_plane(stencil_call<T> call, const band<T>& input, const patch& p) const {
    call.in = input.data + input.line_offset(p, p.y) + input.pixel_offset(p, p.x);
    call.rows = p.lines;
    call.row_step = input.line_offset(p, p.y + 1) - input.line_offset(p, p.y);
    call.taps_down = at_.y.kernel;
    call.taps_across = at_.x.kernel;
    call.col_step = input.pixel_offset(p, p.x + 1) - input.pixel_offset(p, p.x);
    code_.along_lines(call);
    for (index_t j = 0, count = 0; code_.divides != divisor::none && j < p.width; j += count) {
      count = at_.x.run(p.x + j, p.x + p.width);
      const index_t across = counted_taps(at_.x, p.x + j);
      for (index_t i = 0; i < p.lines; ++i) {
        divide(call.out + i * p.width + j, count, counted_taps(at_.y, p.y + i) * across);
      }
    }
  }

  /// Taps in the padding are left out, so each run of like windows is one call.
  void run_channels(const stencil_call<T>& whole, const band<T>& input, const patch& p,
                    index_t channel, int slot) const {
    const index_t most = pixels_at_once();
    finished_block done{p.image,   p.y * at_.x.output + p.x, channel, 0, whole.cols, whole.out,
                        whole.cols};
    const auto hand_over = [&] {
      epilogue_(done, slot);
      done.row += std::exchange(done.rows, 0);
    };
    stencil_call<T> call = whole;
    call.row_step = input.pixel_offset(p, p.x + 1) - input.pixel_offset(p, p.x);
    for (index_t y = p.y; y < p.y + p.lines; ++y) {
      const window_axis::range down = at_.y.taps(y);
      for (index_t x = p.x; x < p.x + p.width; x += call.rows) {
        const window_axis::range across = at_.x.taps(x);
        call.rows = lesser(at_.x.run(x, p.x + p.width), most / 6 * 6);
        if (done.rows + call.rows > most) hand_over();
        call.taps_down = across.count() > 0 ? down.count() : 0;
        call.taps_across = across.count();
        const index_t first = input.line_offset(p, y) + down.first * call.tap_down +
                              input.pixel_offset(p, x) + across.first * call.tap_across;
        const index_t skipped =
            (down.first * call.filter_down + across.first * call.filter_across) * packed_panel_cols;
        call.in = input.data + (call.taps_down > 0 ? first : 0);
        call.weights = static_cast<const std::byte*>(whole.weights) + skipped * code_.weight_bytes;
        call.out = whole.out + done.rows * call.cols;
        code_.across_channels(call);
        if (code_.divides != divisor::none) {
          divide(call.out, call.rows * call.cols, counted_taps(at_.y, y) * counted_taps(at_.x, x));
        }
        done.rows += call.rows;
      }
    }
    hand_over();
  }

  index_t counted_taps(const window_axis& axis, index_t i) const {
    return code_.divides == divisor::taps_in_image ? axis.taps(i).count() : axis.padded_taps(i);
  }

  static void divide(T* values, index_t count, index_t taps) {
    const simd::vec<T> by(static_cast<T>(taps));
    for (index_t i = 0; i < count; i += lanes) {
      const int some = static_cast<int>(lesser(lanes, count - i));
      simd::store_partial(values + i, simd::load_partial(values + i, some) / by, some);
    }
  }

  windows at_;
  stencil_code<T> code_;
  /// The axes of the image have changed places.
  bool is_turned_;
  index_t channel_stride_;
  index_t outputs_;
  /// The output channels that read each input channel.
  index_t multiplier_;
  bool is_planar_;
  /// The channels of a task.
  index_t block_;
  patch_grid<T> grid_;
  function_ref<void(const finished_block&, int)> epilogue_;
  allowed_threads threads_;
  /// The destination, if the kernel can write there itself.
  T* direct_ = nullptr;
  int workers_ = 1;
  index_t tasks_ = 0;
  scratch_layout slot_;
  index_t band_at_ = 0, results_at_ = 0, totals_at_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
