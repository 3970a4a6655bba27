// Pooling over the last two axes of `[batch, channels, height, width]`, as PyTorch defines it.
#pragma once

#include <string_view>
#include <utility>

#include <weft/nn/checks.hpp>
#include <weft/nn/window.hpp>
#include <weft/ops/folds.hpp>
#include <weft/ops/selection.hpp>

namespace weft {

struct pool2d_options {
  size2d kernel = 0;
  /// By default, the kernel.
  size2d stride = kernel;
  /// On both sides, and at most half the kernel.
  size2d padding = 0;
  /// Keeps a last window that runs past the padding, unless it starts past the input.
  bool ceil_mode = false;
  size2d dilation = 1;
  /// Whether an average counts the padding, as zeros.
  bool count_include_pad = true;
};

namespace detail {

namespace accel {
struct pooling_kernel;
}  // namespace accel

namespace adjoints {
struct average_pooling;
struct max_pooling;
}  // namespace adjoints

template <bool IsMax>
struct pool2d_op {
  static constexpr node_facts facts{.kind = node_kind::producer,
                                    .name = IsMax ? "max_pool2d" : "avg_pool2d",
                                    .needs_memory = true,
                                    .kernel = pattern::pooling_epilogue};
  using on_gpu = accel::pooling_kernel;
  using adjoint = std::conditional_t<IsMax, adjoints::max_pooling, adjoints::average_pooling>;
  static constexpr bool is_max = IsMax;
  windows at;
  index_t counts_padding = 0;
};

using max_pool2d_op = pool2d_op<true>;
using avg_pool2d_op = pool2d_op<false>;

inline void check_has_pixels(std::string_view operation, const shape_t<4>& image) {
  if (image[2] == 0 || image[3] == 0) {
    fail<shape_error>(operation, {"cannot pool ", image, ": an image has no pixels"});
  }
}

WEFT_NOINLINE inline windows pooling_windows(std::string_view operation, const shape_t<4>& image,
                                             const pool2d_options& options) {
  check_has_pixels(operation, image);
  const windows at = place_windows(operation, image, options.kernel, options.stride,
                                   options.padding, options.dilation, options.ceil_mode);
  if (at.y.padding > at.y.kernel / 2 || at.x.padding > at.x.kernel / 2) {
    fail<shape_error>(operation,
                      {"the padding ", shape_t<2>{at.y.padding, at.x.padding},
                       " is above half the kernel ", shape_t<2>{at.y.kernel, at.x.kernel}});
  }
  return at;
}

/// Windows that divide the input evenly are ordinary ones.
constexpr window_axis adaptive_windows(index_t input, index_t output) {
  const index_t size = output > 0 && input % output == 0 ? input / output : 0;
  return {input, output, size, greater(size, 1)};
}

template <class T, class Op, class X>
auto pooled(const Op& op, X&& x) {
  constexpr index_t batch = shape_of<X>[0];
  constexpr index_t channels = shape_of<X>[1];
  const shape_t<4> shape{x.extent(0), x.extent(1), op.at.y.output, op.at.x.output};
  checked_count(Op::facts.name, shape);
  return make_node<T, sizes<batch, channels, dyn, dyn>>(shape, op, std::forward<X>(x));
}

template <class X>
using average_t = type_of<floating_type(dtype_of<element_t<X>>)>;

}  // namespace detail

/// The largest element of each window, or NaN if it holds one. The padding is never chosen.
template <expression X>
auto max_pool2d(X&& x, const pool2d_options& options) {
  using T = detail::element_t<X>;
  constexpr bool is_floating = detail::floating_element<T>;
  constexpr bool fits = detail::rank_of<X> == 4 && (is_floating || sizeof(T) < 8);
  static_assert(fits, "weft::max_pool2d: x has rank 4, and no 64-bit integers or complex numbers");
  if constexpr (fits) {
    // Integers go through a floating type that holds them all.
    using Exact =
        std::conditional_t<is_floating, T, std::conditional_t<sizeof(T) < 4, float, double>>;
    const detail::max_pool2d_op op{detail::pooling_windows("max_pool2d", x.shape(), options)};
    auto largest = detail::pooled<Exact>(op, std::forward<X>(x));
    if constexpr (is_floating) {
      return largest;
    } else {
      // A dilated window may lie wholly in the padding.
      return weft::cast<T>(maximum(std::move(largest), detail::folds::lowest<T>));
    }
  } else {
    return detail::after_error();
  }
}

template <expression X>
auto avg_pool2d(X&& x, const pool2d_options& options) {
  static_assert(detail::rank_of<X> == 4, "weft::avg_pool2d: x has rank 4");
  if constexpr (detail::rank_of<X> == 4) {
    const detail::avg_pool2d_op op{detail::pooling_windows("avg_pool2d", x.shape(), options),
                                   options.count_include_pad ? 1 : 0};
    return detail::pooled<detail::average_t<X>>(op, std::forward<X>(x));
  } else {
    return detail::after_error();
  }
}

/// Averages each image down, or up, to `height` x `width`.
template <expression X>
auto adaptive_avg_pool2d(X&& x, index_t height, index_t width) {
  static_assert(detail::rank_of<X> == 4, "weft::adaptive_avg_pool2d: x has rank 4");
  if constexpr (detail::rank_of<X> == 4) {
    detail::check_has_pixels("adaptive_avg_pool2d", x.shape());
    detail::check_option("adaptive_avg_pool2d", "size", {height, width}, 0);
    const detail::avg_pool2d_op op{{detail::adaptive_windows(x.extent(2), height),
                                    detail::adaptive_windows(x.extent(3), width)},
                                   0};
    return detail::pooled<detail::average_t<X>>(op, std::forward<X>(x));
  } else {
    return detail::after_error();
  }
}

}  // namespace weft
