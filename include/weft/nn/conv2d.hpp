// Two-dimensional convolution, as PyTorch defines it.
#pragma once

#include <utility>

#include <weft/cpu/product/pack_kernel.hpp>
#include <weft/nn/checks.hpp>
#include <weft/nn/window.hpp>

namespace weft {

template <class T, std::size_t Rank>
class packed;

struct conv2d_options {
  size2d stride = 1;
  /// Zeros on both sides.
  size2d padding = 0;
  size2d dilation = 1;
  index_t groups = 1;
};

namespace detail {

namespace accel {
struct convolution_kernel;
}  // namespace accel

namespace adjoints {
struct convolution;
}  // namespace adjoints

/// Its second operand is the OIHW weights, or the panels of a `packed`.
struct conv2d_op {
  static constexpr node_facts facts{.kind = node_kind::producer,
                                    .name = "conv2d",
                                    .needs_memory = true,
                                    .kernel = pattern::convolution_epilogue};
  using on_gpu = accel::convolution_kernel;
  using adjoint = adjoints::convolution;
  windows at;
  index_t groups;
  /// Of the squares of Winograd's method, or 0 without it.
  index_t square_side;
};

WEFT_NOINLINE inline conv2d_op checked_conv2d(const shape_t<4>& x, const shape_t<4>& w,
                                              const conv2d_options& options, bool is_winograd) {
  for (const auto& [name, value] :
       {std::pair{"stride", options.stride}, {"dilation", options.dilation}}) {
    if (is_winograd && (value.height != 1 || value.width != 1)) {
      fail<shape_error>("conv2d", {"weights that are packed with winograd need a ", name,
                                   " of 1, not ", shape_t<2>{value.height, value.width}});
    }
  }
  const index_t groups = options.groups;
  if (groups < 1) fail<shape_error>("conv2d", {"the groups must be at least 1, not ", groups});
  if (x[1] % groups != 0 || w[0] % groups != 0) {
    fail<shape_error>("conv2d", {groups, " groups do not divide the ", x[1], " input and ", w[0],
                                 " output channels of ", x, " and ", w});
  }
  if (w[1] != x[1] / groups) {
    fail<shape_error>("conv2d", {"cannot apply weights ", w, " to ", x, " with groups = ", groups,
                                 ": ", w[1], " != ", x[1] / groups});
  }
  return {
      place_windows("conv2d", x, {w[2], w[3]}, options.stride, options.padding, options.dilation),
      groups, is_winograd ? winograd_side(w) : 0};
}

/// `weights` is what `conv2d_op` reads, `Outputs` and `shape` those of the OIHW tensor.
template <index_t Outputs, class X, class W>
auto convolve(X&& x, W&& weights, const shape_t<4>& shape, const conv2d_options& options,
              bool is_winograd = false) {
  using T = promote_t<element_t<X>, element_t<W>>;
  const conv2d_op op = checked_conv2d(x.shape(), shape, options, is_winograd);
  // Their transform was rounded to `float`, so the result would only seem to be more accurate.
  if (!std::is_same_v<element_t<W>, double> && std::is_same_v<T, double> && is_winograd)
    fail<shape_error>(
        "conv2d", {"an image of double needs weights that were double when packed with winograd"});
  const shape_t<4> result{x.extent(0), shape[0], op.at.y.output, op.at.x.output};
  checked_count("conv2d", result);
  constexpr index_t batch = shape_of<X>[0];
  // The kernels widen 16-bit weights to `float`, and convert no others.
  using Stored =
      std::conditional_t<gemm::loads_directly<compute_t<T>, element_t<W>>, element_t<W>, T>;
  return make_node<T, sizes<batch, Outputs, dyn, dyn>>(result, op, std::forward<X>(x),
                                                       as_type<Stored>(std::forward<W>(weights)));
}

}  // namespace detail

/// `x` is indexed `[batch, in, height, width]` and the weights `[out, in / groups, height, width]`,
/// at any strides.
template <expression X, expression W>
auto conv2d(X&& x, W&& weights, const conv2d_options& options = {}) {
  constexpr bool fits = detail::rank_of<X> == 4 && detail::rank_of<W> == 4 &&
                        detail::floating_element<detail::element_t<W>>;
  static_assert(fits, "weft::conv2d: x and the weights have rank 4, and the weights are floating");
  if constexpr (fits) {
    constexpr index_t outputs = detail::shape_of<W>[0];
    const auto shape = weights.shape();
    return detail::convolve<outputs>(std::forward<X>(x), std::forward<W>(weights), shape, options);
  } else {
    return detail::after_error();
  }
}

template <expression X, class T>
auto conv2d(X&& x, const packed<T, 4>& weights, const conv2d_options& options = {}) {
  static_assert(detail::rank_of<X> == 4, "weft::conv2d: x has rank 4");
  if constexpr (detail::rank_of<X> == 4) {
    return detail::convolve<dyn>(std::forward<X>(x), panels_of(weights), weights.shape(), options,
                                 weights.is_winograd());
  } else {
    return detail::after_error();
  }
}

/// The bias is `[out]`.
template <expression X, class W, expression Bias>
auto conv2d(X&& x, W&& weights, Bias&& bias, const conv2d_options& options = {}) {
  auto sums = weft::conv2d(std::forward<X>(x), std::forward<W>(weights), options);
  static_assert(detail::rank_of<Bias> == 1, "weft::conv2d: the bias has rank 1");
  if constexpr (detail::rank_of<Bias> == 1 && detail::rank_of<decltype(sums)> == 4) {
    detail::check_per_channel("conv2d", "bias", bias, sums);
    return std::move(sums) + detail::along_channels<4>(std::forward<Bias>(bias));
  } else {
    return sums;
  }
}

}  // namespace weft
