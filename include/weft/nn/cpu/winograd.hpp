// Convolution by Winograd's method. The output is cut into *squares* of 2 x 2 or 4 x 4 pixels. Each
// *point* of their transforms is a product of its own, with a row for each square.
#pragma once

#include <string>
#include <utility>

#include <weft/cpu/producer.hpp>
#include <weft/cpu/product/schedule.hpp>
#include <weft/nn/cpu/reader.hpp>
#include <weft/nn/cpu/winograd_transforms.hpp>
#include <weft/nn/window.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A task is a block of squares, which may span images, and one panel of output channels. The
/// weights are panels of `T`, whose rows are in the order of point and input channel.
template <class T>
class winograd final : public producer {
 public:
  winograd(const bound_stage& s, const producer_request& request, const windows& at, index_t groups,
           int side, const block_reader<T>& image)
      : weights_(s.operands[1]),
        at_(at),
        image_(image),
        kernels_(gemm::kernels_for<T>(dispatch_isa())),
        transforms_(winograd_transforms<T>::of(side)),
        side_(side),
        points_((side + 2) * (side + 2)),
        channels_(s.operands[0].shape[1]),
        outputs_(s.shape[1]),
        group_channels_(channels_ / groups),
        group_outputs_(outputs_ / groups),
        across_(ceil_div(at.x.output, side)),
        down_(ceil_div(at.y.output, side)),
        squares_(s.shape[0] * down_ * across_),
        pitch_(gemm::padded_stride(channels_, size_of<T>)),
        epilogue_(request.epilogue),
        threads_(request.threads) {
    const double each =
        static_cast<double>(points_ * group_channels_) / 2 / static_cast<double>(kernels_.lanes) +
        side * side * request.epilogue_cycles_per_element;
    workers_ = workers_for(threads_, static_cast<double>(squares_ * outputs_) * each);
    block_ = gemm::even_part(squares_, tuning.winograd_squares, gemm::tile_rows);
    workers_ = static_cast<int>(lesser(workers_, tasks()));

    const index_t strip_width = lesser(block_, across_) * side;
    inputs_plane_ = gemm::padded_stride(block_ * pitch_, size_of<T>);
    sums_plane_ = gemm::padded_stride(block_ * panel, size_of<T>);
    held_at_ = slot_.reserve<index_t>(1);
    inputs_at_ = slot_.reserve<T>(points_ * inputs_plane_);
    sums_at_ = slot_.reserve<T>(points_ * sums_plane_);
    strip_at_ = slot_.reserve<T>((side + 2) * (strip_width + 2) * greater(pitch_, panel));
  }

  axis_groups groups() const override { return {axis_bit(2) | axis_bit(3), axis_bit(1)}; }
  int workers() const override { return workers_; }
  index_t scratch_bytes() const override { return workers_ * slot_.bytes(); }

  void run(std::byte* scratch) const override {
    const auto held_by = [&](int slot) -> index_t& {
      return *part_of<index_t>(scratch + slot * slot_.bytes(), held_at_);
    };
    for (int slot = 0; slot < workers_; ++slot) held_by(slot) = -1;
    run_tasks(threads_, workers_, tasks(), [&](index_t first, index_t last, int slot) {
      std::byte* const own = scratch + slot * slot_.bytes();
      for (index_t task = first; task < last; ++task) {
        const index_t start = task / panels() * block_;
        const index_range block{start, lesser(start + block_, squares_)};
        const index_t col = task % panels() * panel;
        if (std::exchange(held_by(slot), start) != start)
          for_each_strip(block, [&](const strip& s) { transform_inputs(s, own); });
        multiply(block.size(), col, own);
        for_each_strip(block, [&](const strip& s) { finish(s, col, own, slot); });
      }
    });
  }

  WEFT_COLD std::string describe() const override {
    return join({"Winograd's method for ", side_, " x ", side_, " outputs on ",
                 name_of(kernels_.level), ", blocks of ", block_});
  }

 private:
  static constexpr index_t panel = packed_panel_cols;

  /// Squares that lie side by side. `row` is the place of the first in its block.
  struct strip {
    index_t image, y, x, count, row;
  };

  index_t panels() const { return ceil_div(outputs_, panel); }
  index_t tasks() const { return ceil_div(squares_, block_) * panels(); }

  template <class Visit>
  void for_each_strip(index_range block, Visit visit) const {
    for (index_t i = block.first, count = 0; i < block.last; i += count) {
      count = lesser(across_ - i % across_, block.last - i);
      visit(strip{i / across_ / down_, i / across_ % down_ * side_, i % across_ * side_, count,
                  i - block.first});
    }
  }

  /// Copies the pixels under a strip, with zeros beyond the image, and transforms each square.
  void transform_inputs(const strip& s, std::byte* scratch) const {
    T* const band = part_of<T>(scratch, strip_at_);
    const index_t width = s.count * side_ + 2;
    const index_t line = width * pitch_;
    const window_axis::range lines = at_.y.inside(at_.y.start(s.y), 1, side_ + 2);
    const window_axis::range pixels = at_.x.inside(at_.x.start(s.x), 1, width);
    for (index_t i = 0; i < side_ + 2; ++i) {
      T* const to = band + i * line;
      const bool is_inside = i >= lines.first && i < lines.last;
      // The transform takes whole vectors, so the lanes past the last channel must be numbers too.
      const index_t skipped = is_inside && channels_ % simd::width<T> == 0 ? pixels.count() : 0;
      fill_elements<T>(to, pixels.first * pitch_, 0);
      fill_elements<T>(to + (pixels.first + skipped) * pitch_,
                       line - (pixels.first + skipped) * pitch_, 0);
      if (!is_inside) continue;
      image_.read(s.image * image_.stride(0) + (at_.y.start(s.y) + i) * image_.stride(2) +
                      (at_.x.start(s.x) + pixels.first) * image_.stride(3),
                  image_.stride(3), image_.stride(1), to + pixels.first * pitch_, pitch_,
                  pixels.count(), channels_);
    }
    T* const inputs = part_of<T>(scratch, inputs_at_) + s.row * pitch_;
    for (index_t k = 0; k < s.count; ++k) {
      transforms_.input({band + k * side_ * pitch_, line, pitch_},
                        {inputs + k * pitch_, (side_ + 2) * inputs_plane_, inputs_plane_},
                        channels_);
    }
  }

  void multiply(index_t rows, index_t first_col, std::byte* scratch) const {
    T* const sums = part_of<T>(scratch, sums_at_);
    const index_t last_col = lesser(first_col + panel, outputs_);
    if (last_col % simd::width<T> != 0) fill_elements<T>(sums, points_ * sums_plane_, 0);
    const auto* const weights = reinterpret_cast<const T*>(address_of(weights_, weights_.offset));
    const index_t step = gemm::even_part(group_channels_, built_tuning.convolution_depth, 16);
    for (index_t col = first_col, cols = 0; col < last_col; col += cols) {
      const index_t group = col / group_outputs_;
      cols = lesser((group + 1) * group_outputs_, last_col) - col;
      for (index_t point = 0; point < points_; ++point) {
        for (index_t p = 0; p < group_channels_; p += step) {
          gemm::kernel_call<T> call = gemm::call_on_panel(
              kernels_, rows, cols, lesser(step, group_channels_ - p),
              weights + packed_offset(point * group_channels_ + p, col, points_ * group_channels_));
          call.a =
              part_of<T>(scratch, inputs_at_) + point * inputs_plane_ + group * group_channels_ + p;
          call.a_row_stride = pitch_;
          call.c = sums + point * sums_plane_ + col - first_col;
          call.accumulate = p > 0;
          gemm::multiply_tiles(kernels_, call);
        }
      }
    }
  }

  void finish(const strip& s, index_t col, std::byte* scratch, int slot) const {
    const T* const sums = part_of<T>(scratch, sums_at_) + s.row * panel;
    T* const results = part_of<T>(scratch, strip_at_);
    const index_t line = s.count * side_ * panel;
    const index_t cols = lesser(panel, outputs_ - col);
    for (index_t k = 0; k < s.count; ++k) {
      transforms_.output({sums + k * panel, (side_ + 2) * sums_plane_, sums_plane_},
                         {results + k * side_ * panel, line, panel}, cols);
    }
    for (index_t i = 0; i < lesser(side_, at_.y.output - s.y); ++i) {
      epilogue_({s.image, (s.y + i) * at_.x.output + s.x, col,
                 lesser(s.count * side_, at_.x.output - s.x), cols, results + i * line, panel},
                slot);
    }
  }

  const bound_operand& weights_;
  windows at_;
  block_reader<T> image_;
  const gemm::kernel_table<T>& kernels_;
  winograd_transforms<T> transforms_;
  index_t side_, points_;
  index_t channels_, outputs_, group_channels_, group_outputs_;
  /// Squares: along a line of an image, down it, and in all.
  index_t across_, down_, squares_;
  /// From one pixel's or square's channels to the next.
  index_t pitch_;
  function_ref<void(const finished_block&, int)> epilogue_;
  allowed_threads threads_;
  int workers_ = 1;
  index_t block_ = 0;
  /// From one point to the next.
  index_t inputs_plane_ = 0, sums_plane_ = 0;
  scratch_layout slot_;
  index_t held_at_ = 0, inputs_at_ = 0, sums_at_ = 0, strip_at_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
