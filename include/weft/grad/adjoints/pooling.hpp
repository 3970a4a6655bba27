// The gradients of the poolings. One thread takes all the windows of an image's channel, in order.
#pragma once

#include <weft/grad/adjoints/operands.hpp>
#include <weft/nn/pooling.hpp>
#include <weft/runtime/parallel.hpp>

namespace weft::detail::adjoints {
inline namespace WEFT_ISA {

/// The taps of one window that lie in the image, as offsets in a contiguous batch.
struct window_taps {
  index_t first;
  index_t rows, cols;
  index_t row_step, col_step;

  template <class Visit>
  void for_each(Visit visit) const {
    for (index_t i = 0; i < rows; ++i) {
      for (index_t j = 0; j < cols; ++j) visit(first + i * row_step + j * col_step);
    }
  }
};

/// Calls `visit(taps, row, col, its seed)` for each window that has taps in the image.
template <class T, class Visit>
void for_each_window(const windows& at, const tensor_view<const T, 4>& seed, Visit visit) {
  const auto visit_plane = [&](index_t plane) {
    const T* next = seed.data() + plane * at.y.output * at.x.output;
    for (index_t row = 0; row < at.y.output; ++row) {
      const window_axis::range down = at.y.taps(row);
      const index_t top = plane * at.y.input + at.y.start(row) + down.first * at.y.dilation;
      for (index_t col = 0; col < at.x.output; ++col, ++next) {
        const window_axis::range across = at.x.taps(col);
        if (down.count() == 0 || across.count() == 0) continue;
        visit(window_taps{top * at.x.input + at.x.start(col) + across.first * at.x.dilation,
                          down.count(), across.count(), at.y.dilation * at.x.input, at.x.dilation},
              row, col, *next);
      }
    }
  };
  if (seed.size() == 0) return;
  const auto taps = static_cast<double>(at.y.most_taps() * at.x.most_taps());
  run_tasks({}, workers_for({}, static_cast<double>(seed.size()) * (2 * taps + 10)),
            seed.extent(0) * seed.extent(1), [&](index_t first, index_t last, int /*slot*/) {
              for (index_t plane = first; plane < last; ++plane) visit_plane(plane);
            });
}

}  // namespace WEFT_ISA

/// As in PyTorch, all goes to a window's first largest element, or to its last NaN.
struct max_pooling {
  static constexpr unsigned differentiates = 0b1;
  static constexpr unsigned reads = 0b1;
  static constexpr bool reads_result = false;

  template <class Op, class Call>
  static void add(const Op& op, const Call& call) {
    using T = seed_t<Call>;
    const auto image = row_of<T>(call.template operand<0>());
    const T* const x = image.data();
    T* const gradient = call.template gradient<0>().data();
    for_each_window<T>(op.at, call.seed(),
                       [=](const window_taps& taps, index_t /*row*/, index_t /*col*/, T seed) {
                         index_t best = taps.first;
                         taps.for_each([&](index_t at) {
                           // NOLINTNEXTLINE(misc-redundant-expression): NaN
                           best = x[at] > x[best] || x[at] != x[at] ? at : best;
                         });
                         gradient[best] += seed;
                       });
  }
};

struct average_pooling {
  static constexpr unsigned differentiates = 0b1;
  static constexpr unsigned reads = 0;
  static constexpr bool reads_result = false;

  template <class Op, class Call>
  static void add(const Op& op, const Call& call) {
    using T = seed_t<Call>;
    T* const gradient = call.template gradient<0>().data();
    for_each_window<T>(
        op.at, call.seed(), [&](const window_taps& taps, index_t row, index_t col, T seed) {
          const index_t count = op.counts_padding != 0
                                    ? op.at.y.padded_taps(row) * op.at.x.padded_taps(col)
                                    : taps.rows * taps.cols;
          const T share = seed / static_cast<T>(count);
          taps.for_each([&](index_t at) { gradient[at] += share; });
        });
  }
};

}  // namespace weft::detail::adjoints
