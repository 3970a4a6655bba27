// Cuts the output of a windowed operation into patches, and brings the input of one into cache.
#pragma once

#include <cstdint>

#include <weft/nn/cpu/reader.hpp>
#include <weft/nn/window.hpp>
#include <weft/runtime/caches.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Whole lines of one output image, or part of one line; so its pixels follow one another.
struct patch {
  index_t image, y, x, lines, width;

  index_t pixels() const { return lines * width; }
};

/// How a patch's input lies along one axis of its *band*, the memory that kernels read.
struct band_axis {
  enum class holding : std::uint8_t {
    stretch,  ///< All that the patch's windows spread over, padded.
    taps,     ///< The samples of each tap apart, padded. Neighbouring outputs are then neighbours.
    image,    ///< The whole axis, with no padding.
  };

  window_axis at;
  holding holds = holding::image;
  /// Positions for each tap, or in all.
  index_t length = 0;

  /// The smallest band that suits the kernel.
  static band_axis choose(const window_axis& at, index_t outputs, bool needs_neighbours,
                          bool needs_padding) {
    band_axis best{at, holding::stretch, at.reach(outputs)};
    const band_axis by_tap{at, holding::taps, outputs};
    if (!at.is_adaptive() && (by_tap.size() < best.size() || (needs_neighbours && at.stride > 1))) {
      best = by_tap;
    }
    return needs_padding || best.size() < at.input ? best : whole(at);
  }

  static band_axis whole(const window_axis& at) { return {at, holding::image, at.input}; }

  index_t segments() const { return holds == holding::taps ? at.kernel : 1; }
  index_t size() const { return segments() * length; }
  /// Between the input indices of neighbouring positions.
  index_t input_step() const { return holds == holding::taps ? at.stride : 1; }
  index_t tap_step() const { return holds == holding::taps ? length : at.dilation; }

  /// The input index at position 0, in a patch that starts at output `first`.
  index_t origin(index_t first) const { return holds == holding::image ? 0 : at.start(first); }

  /// The position of the first tap of output `i`. Without padding, it may lie outside the band.
  index_t position(index_t i, index_t first) const {
    return holds == holding::taps ? i - first : at.start(i) - origin(first);
  }

  /// The positions of a segment that `count` outputs from `first` use.
  index_t used(index_t first, index_t count) const {
    if (holds != holding::stretch) return holds == holding::taps ? count : length;
    return at.end(first + count - 1) - at.start(first);
  }
};

/// One patch's input as a kernel addresses it. A pixel's channels follow one another.
template <class T>
struct band {
  const T* data;
  band_axis y, x;
  index_t line_pitch, pixel_pitch;

  index_t line_offset(const patch& p, index_t i) const { return y.position(i, p.y) * line_pitch; }
  index_t pixel_offset(const patch& p, index_t j) const { return x.position(j, p.x) * pixel_pitch; }
  index_t tap_down() const { return y.tap_step() * line_pitch; }
  index_t tap_across() const { return x.tap_step() * pixel_pitch; }
};

template <class T>
class patch_grid {
 public:
  struct wishes {
    /// The channels that one band holds.
    index_t channels;
    index_t most_pixels;
    /// The kernel reads the image itself.
    bool in_place;
    /// Otherwise it keeps out of the padding, as it must in place.
    bool needs_padding;
    /// The kernel's vectors run along a line.
    bool needs_neighbours;
  };

  patch_grid(const block_reader<T>& image, const windows& at, const wishes& wanted)
      : image_(image), at_(at), wanted_(wanted) {
    const index_t budget = share_of(caches().l2, tuning.band_share_of_l2) / size_of<T>;
    const auto fits = [&] {
      return lines_ * width_ <= wanted.most_pixels && band_size() <= budget;
    };
    resize(1, at.x.output);
    for (index_t parts = 2; !fits() && width_ > tuning.narrowest_patch;
         parts += ceil_div(parts, 4)) {
      resize(1, ceil_div(at.x.output, parts));
    }
    if (width_ < at.x.output) return;
    resize(clamped(wanted.most_pixels / width_, 1, at.y.output), width_);
    while (!fits() && lines_ > 1) resize(lines_ - ceil_div(lines_, 4), width_);
    resize(ceil_div(at.y.output, ceil_div(at.y.output, lines_)), width_);
  }

  /// Makes patches lower until an image has `wanted` of them, but not below `least_pixels`.
  void refine(index_t wanted, index_t least_pixels) {
    if (per_image() >= wanted) return;
    const index_t lines = greater(ceil_div(at_.y.output, wanted), ceil_div(least_pixels, width_));
    resize(lesser(lines, lines_), width_);
  }

  index_t lines() const { return lines_; }
  index_t width() const { return width_; }
  bool is_in_place() const { return wanted_.in_place; }
  index_t per_image() const { return down() * across(); }
  index_t band_size() const {
    return wanted_.in_place ? 0 : y_.size() * x_.size() * wanted_.channels;
  }

  patch at(index_t index) const {
    const index_t x = index % across() * width_;
    const index_t y = index / across() % down() * lines_;
    return {index / per_image(), y, x, lesser(lines_, at_.y.output - y),
            lesser(width_, at_.x.output - x)};
  }

  /// The input of `p` for `channels` channels from `first`. Unless that is read in place, it is
  /// copied to `buffer`, with `padding` wherever the image ends.
  band<T> open(const patch& p, index_t first, index_t channels, T* buffer, T padding) const {
    const index_t plane = p.image * image_.stride(0) + first * image_.stride(1);
    if (wanted_.in_place) {
      return {image_.in_place(plane), y_, x_, image_.stride(2), image_.stride(3)};
    }
    const band<T> copy{buffer, y_, x_, x_.size() * channels, channels};
    for (index_t ky = 0; ky < y_.segments(); ++ky) {
      for (index_t kx = 0; kx < x_.segments(); ++kx) {
        copy_segment(plane, segment_of(y_, ky, p.y, p.lines), segment_of(x_, kx, p.x, p.width),
                     buffer + ky * y_.length * copy.line_pitch + kx * x_.length * channels, copy,
                     padding);
      }
    }
    return copy;
  }

 private:
  /// `count` positions, which show input indices from `origin` on where they lie `inside`.
  struct segment {
    index_t origin, count;
    window_axis::range inside;
  };

  static segment segment_of(const band_axis& axis, index_t tap, index_t first, index_t outputs) {
    const index_t origin = axis.origin(first) + tap * axis.at.dilation;
    const index_t count = axis.used(first, outputs);
    return {origin, count, axis.at.inside(origin, axis.input_step(), count)};
  }

  void copy_segment(index_t plane, const segment& y, const segment& x, T* to, const band<T>& shape,
                    T padding) const {
    const index_t channels = shape.pixel_pitch;
    const bool is_padded = y.inside.count() < y.count || x.inside.count() < x.count;
    for (index_t i = 0; i < y.count && is_padded; ++i) {
      const bool is_outside = i < y.inside.first || i >= y.inside.last;
      T* line = to + i * shape.line_pitch;
      fill_elements(line, (is_outside ? x.inside.last : x.inside.first) * channels, padding);
      fill_elements(line + x.inside.last * channels, (x.count - x.inside.last) * channels, padding);
    }
    const index_t down = y_.input_step() * image_.stride(2);
    const index_t across = x_.input_step() * image_.stride(3);
    const index_t from = plane + y.origin * image_.stride(2) + y.inside.first * down +
                         x.origin * image_.stride(3) + x.inside.first * across;
    to += y.inside.first * shape.line_pitch + x.inside.first * channels;
    if (channels == 1) {
      return image_.read(from, down, across, to, shape.line_pitch, y.inside.count(),
                         x.inside.count());
    }
    for (index_t i = 0; i < y.inside.count(); ++i) {
      image_.read(from + i * down, across, image_.stride(1), to + i * shape.line_pitch, channels,
                  x.inside.count(), channels);
    }
  }

  void resize(index_t lines, index_t width) {
    lines_ = lines;
    width_ = width;
    y_ = band_axis::whole(at_.y);
    x_ = band_axis::whole(at_.x);
    if (wanted_.in_place) return;
    y_ = band_axis::choose(at_.y, lines, false, wanted_.needs_padding);
    x_ = band_axis::choose(at_.x, width, wanted_.needs_neighbours, wanted_.needs_padding);
  }

  index_t down() const { return ceil_div(at_.y.output, lines_); }
  index_t across() const { return ceil_div(at_.x.output, width_); }

  block_reader<T> image_;
  windows at_;
  wishes wanted_;
  index_t lines_ = 1;
  index_t width_ = 1;
  band_axis y_;
  band_axis x_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
