// The gradients of `conv2d`. A convolution is the weights times a matrix of *patches*, which has a
// row for each channel and tap, and a column for each window. So each gradient is one product.
// The windows are taken a block at a time, which bounds the memory.
#pragma once

#include <weft/expr/slice.hpp>
#include <weft/grad/adjoints/operands.hpp>
#include <weft/nn/conv2d.hpp>

namespace weft::detail::adjoints {
inline namespace WEFT_ISA {

/// The windows in some rows of some images.
template <class T>
class window_block {
 public:
  /// `seed` is `[batch, out, rows, cols]`, and `first_row` is where its rows start in the result.
  window_block(const conv2d_op& op, const tensor_view<const T, 4>& seed, index_t first_row)
      : op_(op), first_row_(first_row), seed_(weft::transpose<0, 1>(seed)) {}

  /// Adds to the gradient of the block's images. `weights` is `[groups, out, patch]`.
  template <class G>
  void add_to_images(const tensor_view<G, 4>& gradient,
                     const tensor_view<const T, 3>& weights) const {
    const auto patches = product_of<T, 3>(weft::transpose<1, 2>(weights), grouped(seed_));
    for_each_tap(gradient, patches.data(),
                 [](const auto& pixels, const auto& entries) { add_to(pixels, entries); });
  }

  /// Adds to the gradient of the weights, which is `[groups, out, patch]`.
  template <class G>
  void add_to_weights(const tensor_view<G, 3>& gradient,
                      const tensor_view<const T, 4>& images) const {
    auto patches = unset<T, 3>("backward", {op_.groups, gradient.extent(2), window_count()});
    if (op_.at.y.padding > 0 || op_.at.x.padding > 0) weft::eval_into(patches, 0);
    for_each_tap(images, patches.data(),
                 [](const auto& pixels, const auto& entries) { weft::eval_into(entries, pixels); });
    add_to(gradient, product_of<T, 3>(grouped(seed_), weft::transpose<1, 2>(patches)));
  }

 private:
  index_t window_count() const { return seed_.size() / seed_.extent(0); }

  tensor_view<const T, 3> grouped(const tensor<T, 4>& x) const {
    return with_shape<const T, 3>(x, {op_.groups, x.extent(0) / op_.groups, window_count()});
  }

  /// For each tap, calls `visit(pixels, entries)` with the pixels that it meets and their places in
  /// `patches`. Both are `[batch, channels, rows, cols]`, and leave the padding out.
  template <class Pixel, class Entry, class Visit>
  void for_each_tap(const tensor_view<Pixel, 4>& images, Entry* patches, Visit visit) const {
    const window_axis& y = op_.at.y;
    const window_axis& x = op_.at.x;
    const index_t rows = seed_.extent(2);
    const shape_t<4> pixel_steps{images.stride(0), images.stride(1), images.stride(2) * y.stride,
                                 images.stride(3) * x.stride};
    const shape_t<4> entry_steps{rows * x.output, y.kernel * x.kernel * window_count(), x.output,
                                 1};
    for (index_t tap = 0; tap < y.kernel * x.kernel; ++tap) {
      const index_t top = y.start(first_row_) + tap / x.kernel * y.dilation;
      const index_t left = x.start(0) + tap % x.kernel * x.dilation;
      const window_axis::range down = y.inside(top, y.stride, rows);
      const window_axis::range across = x.inside(left, x.stride, x.output);
      if (down.count() == 0 || across.count() == 0) continue;
      const shape_t<4> shape{images.extent(0), images.extent(1), down.count(), across.count()};
      const index_t pixel = (top + down.first * y.stride) * images.stride(2) +
                            (left + across.first * x.stride) * images.stride(3);
      const index_t entry = tap * window_count() + down.first * x.output + across.first;
      visit(tensor_view<Pixel, 4>(images.data() + pixel, shape, pixel_steps),
            tensor_view<Entry, 4>(patches + entry, shape, entry_steps));
    }
  }

  conv2d_op op_;
  index_t first_row_;
  /// `[out, batch, rows, cols]`
  tensor<T, 4> seed_;
};

}  // namespace WEFT_ISA

struct convolution {
  static constexpr unsigned differentiates = 0b11;
  static constexpr unsigned reads = 0b11;
  static constexpr bool reads_result = false;
  /// The entries of a block's patches, unless one row of windows has more.
  static constexpr index_t most_entries = index_t{1} << 20;

  template <class Call>
  static void add(const conv2d_op& op, const Call& call) {
    constexpr bool is_plain = rank_of<decltype(call.template operand<1>())> == 4;
    static_assert(is_plain,
                  "weft::conv2d: packed weights pass no gradient; use plain ones, or detach(x)");
    if constexpr (is_plain) add_blocks(op, call);
  }

 private:
  template <class Call>
  static void add_blocks(const conv2d_op& op, const Call& call) {
    using T = seed_t<Call>;
    const tensor_view<const T, 4> seed = call.seed();
    const auto x = call.template operand<0>();
    const auto w = call.template operand<1>();
    if (seed.size() == 0 || x.size() == 0) return;
    const shape_t<3> matrices{op.groups, w.extent(0) / op.groups, w.size() / w.extent(0)};
    const auto weights = with_shape<const T>(row_of<T>(w), matrices);

    const index_t height = op.at.y.output;
    const index_t rows = greater(most_entries / (op.groups * matrices[2]) / op.at.x.output, 1);
    const index_t images = greater(rows / height, 1);
    for (index_t image = 0; image < seed.extent(0); image += images) {
      const range some(image, image + images);
      for (index_t row = 0; row < height; row += rows) {
        const window_block<T> block(op, weft::slice(seed, some, all, range(row, row + rows)), row);
        if constexpr (Call::template wants<0>)
          block.add_to_images(weft::slice(call.template gradient<0>(), some), weights);
        if constexpr (Call::template wants<1>) {
          const auto gradient = call.template gradient<1>();
          block.add_to_weights(with_shape<element_t<decltype(gradient)>>(gradient, matrices),
                               values_as<T>(weft::slice(x, some)));
        }
      }
    }
  }
};

}  // namespace weft::detail::adjoints
