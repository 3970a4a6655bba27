// Where the windows of a convolution or a pooling lie on an image.
#pragma once

#include <concepts>
#include <string_view>

#include <weft/expr/node.hpp>

namespace weft {

/// An option with a value for each axis of an image. One integer means both.
struct size2d {
  index_t height;
  index_t width;

  template <detail::whole_number I>
  constexpr size2d(I both) : size2d(both, both) {}
  template <detail::whole_number I, detail::whole_number J>
  constexpr size2d(I down, J across)
      : height(detail::to_index(down)), width(detail::to_index(across)) {}
};

namespace detail {

/// The windows along one axis. A *tap* is one position within a window.
struct window_axis {
  index_t input = 0;
  index_t output = 0;
  /// 0 for adaptive pooling, whose windows cover the input as evenly as they can.
  index_t kernel = 1;
  index_t stride = 1;
  index_t padding = 0;
  index_t dilation = 1;

  constexpr bool is_adaptive() const { return kernel == 0; }
  constexpr index_t span() const { return (kernel - 1) * dilation + 1; }

  /// The input index of window `i`'s first tap, which may lie in the padding.
  constexpr index_t start(index_t i) const {
    return is_adaptive() ? i * input / output : i * stride - padding;
  }

  /// One past the input index of its last tap.
  constexpr index_t end(index_t i) const {
    return is_adaptive() ? ceil_div((i + 1) * input, output) : start(i) + span();
  }

  /// The most input indices that `count` neighbouring windows spread over.
  constexpr index_t reach(index_t count) const {
    return is_adaptive() ? lesser(input, ceil_div(count * input, output) + 1)
                         : (count - 1) * stride + span();
  }

  constexpr index_t most_taps() const { return is_adaptive() ? reach(1) : kernel; }

  struct range {
    index_t first;
    index_t last;

    constexpr index_t count() const { return last - first; }
  };

  /// Those `i` below `count` for which `origin + i * step` lies in the input.
  constexpr range inside(index_t origin, index_t step, index_t count) const {
    const index_t first = lesser(origin < 0 ? ceil_div(-origin, step) : 0, count);
    if (origin + (count - 1) * step < input) return {first, count};
    return {first, greater(first, ceil_div(greater(input - origin, 0), step))};
  }

  /// The taps of window `i` that lie in the input.
  constexpr range taps(index_t i) const {
    return is_adaptive() ? range{0, end(i) - start(i)} : inside(start(i), dilation, kernel);
  }

  /// How many of its taps lie in the input or the padding. With `ceil_mode`, some lie past both.
  constexpr index_t padded_taps(index_t i) const {
    if (is_adaptive()) return end(i) - start(i);
    return lesser(kernel, ceil_div(input + padding - start(i), dilation));
  }

  /// How many windows from `i` on, up to `last`, have the same taps as `i` and are evenly spaced.
  constexpr index_t run(index_t i, index_t last) const {
    if (is_adaptive() || start(i) < 0 || end(i) > input) return 1;
    return lesser(last - i, (input - end(i)) / stride + 1);
  }
};

struct windows {
  window_axis y;
  window_axis x;
};

/// The side of the squares in which Winograd's method computes with OIHW weights of this shape.
/// Larger ones take fewer multiplications and larger weights, which a small image cannot repay.
/// With few input channels the transforms cost more than they save, and the side is 0. No CPU or
/// flag changes this.
constexpr index_t winograd_side(const shape_t<4>& weights) {
  constexpr index_t least_channels = 8;
  constexpr index_t most_filters = 1 << 17;
  return weights[1] < least_channels ? 0 : weights[0] * weights[1] <= most_filters ? 4 : 2;
}

/// No image is this large, and the product of two such numbers cannot overflow.
inline constexpr index_t max_window_option = (index_t{1} << 31) - 1;

inline void check_option(std::string_view operation, const char* name, size2d value,
                         index_t least) {
  const index_t smaller = lesser(value.height, value.width);
  if (smaller >= least && greater(value.height, value.width) <= max_window_option) return;
  fail<shape_error>(operation, {"the ", name, " ", shape_t<2>{value.height, value.width},
                                smaller < least ? " must be at least " : " must be at most ",
                                smaller < least ? least : max_window_option});
}

/// Checks the options against an NCHW `image`, and counts the windows as PyTorch does.
WEFT_NOINLINE inline windows place_windows(std::string_view operation, const shape_t<4>& image,
                                           size2d kernel, size2d stride, size2d padding,
                                           size2d dilation, bool ceil_mode = false) {
  check_option(operation, "kernel", kernel, 1);
  check_option(operation, "stride", stride, 1);
  check_option(operation, "padding", padding, 0);
  check_option(operation, "dilation", dilation, 1);
  windows result{{image[2], 0, kernel.height, stride.height, padding.height, dilation.height},
                 {image[3], 0, kernel.width, stride.width, padding.width, dilation.width}};
  for (window_axis* axis : {&result.y, &result.x}) {
    const index_t padded = axis->input + 2 * axis->padding;
    const index_t room = padded - axis->span() + (ceil_mode ? axis->stride - 1 : 0);
    if (room < 0) {
      fail<shape_error>(operation, {"the kernel ", shape_t<2>{kernel.height, kernel.width},
                                    " is larger than the padded input ", image, ": ", axis->span(),
                                    " > ", padded});
    }
    axis->output = room / axis->stride + 1;
    if (ceil_mode && axis->start(axis->output - 1) >= axis->input) --axis->output;
  }
  return result;
}

}  // namespace detail
}  // namespace weft
