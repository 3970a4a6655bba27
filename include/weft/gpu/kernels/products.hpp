// Matrix products and convolutions, which feed one tiled kernel.
#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <vector>

#include <weft/gpu/kernels/context.hpp>
#include <weft/gpu/kernels/team.hpp>
#include <weft/nn/window.hpp>

namespace weft::detail::accel {

/// A group computes 64 x 64 results, and each thread 4 x 4 of them in registers. The operands pass
/// through shared memory in bands of 16 along the depth.
class tiled_product {
 public:
  /// The flags tell which operands have their neighbouring elements along the depth, and whether
  /// the kernel must suit any size.
  tiled_product(call& c, index_t batches, index_t m, index_t n, index_t k, bool a_is_deep,
                bool b_is_deep, bool is_generic)
      : call_(c),
        groups_(c.check(batches * ceil_div(m, tile) * ceil_div(n, tile))),
        depth_(k),
        is_long_(c.choose(!is_generic && k > longest_plain)),
        m_(c.argument(m)),
        n_(c.argument(n)),
        k_(c.argument(k)),
        a_is_deep_(c.argument(a_is_deep ? 1 : 0)),
        b_is_deep_(c.argument(b_is_deep ? 1 : 0)) {}

  /// Calls `left(batch, row, k)`, `right(batch, col, k)` and `finish(batch, row, col, sum)`.
  template <class Left, class Right, class Finish>
  void run(dtype type, Left left, Right right, Finish finish) {
    const int band = bytes_of(type) == 8 ? 8 : 16;
    call_.run(
        256, groups_, (ceil_div(depth_, band) + 1) * (band / unroll + 12) + 20, [&](builder& b) {
          b.name("product");
          const value across = (n_(b) + (tile - 1)) / tile;
          const value down = (m_(b) + (tile - 1)) / tile;
          const value batch = b.group() / across / down;
          const value top = b.group() / across % down * tile;
          const value side = b.group() % across * tile;
          const value x = b.thread() & 15;
          const value y = b.thread() >> 4;
          const int rows = b.shared(type, band * pitch);
          const int cols = b.shared(type, band * pitch);
          list<value, 16> sums;
          for (value& sum : sums) sum = b.variable(b.whole(0, type));
          std::vector<running_sum> totals;
          if (is_long_)
            std::generate_n(std::back_inserter(totals), 16, [&] { return running_sum(b, type); });

          b.loop(b.whole(0), k_(b), band, [&](value k0) {
            const auto fill = [&](int array, value first, value size, value is_deep, auto read) {
              b.loop(b.thread(), b.whole(band * tile), 256, [&](value e) {
                const value i = select(equal(is_deep, 0), e & (tile - 1), e / band);
                const value k = select(equal(is_deep, 0), e / tile, e & (band - 1));
                const value element =
                    read(batch, at_most(first + i, size - 1), at_most(k0 + k, k_(b) - 1));
                b.store_shared(array, k * pitch + i,
                               select(k0 + k < k_(b), convert(type, element), 0));
              });
            };
            fill(rows, top, m_(b), a_is_deep_(b), left);
            fill(cols, side, n_(b), b_is_deep_(b), right);
            b.barrier();
            b.loop(b.whole(0), b.whole(band * pitch), unroll * pitch, [&](value first) {
              for (int k = 0; k < unroll; ++k)
                accumulate(sums, rows, first + y, cols, first + x, k);
            });
            b.barrier();
            if (is_long_) b.when(equal(k0 & (banked_depth - 1), 0), [&] { bank(sums, totals); });
          });
          if (is_long_) bank(sums, totals);
          for (std::size_t i = 0; i < totals.size(); ++i)
            b.set(sums[static_cast<int>(i)], totals[i].total());

          // A loop, so that the epilogue is written once.
          b.loop(b.whole(0), b.whole(16), 1, [&](value e) {
            value sum = b.get(sums[0]);
            for (int i = 1; i < 16; ++i) sum = select(equal(e, i), b.get(sums[i]), sum);
            const value row = top + y + (e >> 2) * 16;
            const value col = side + x + (e & 3) * 16;
            b.when((row < m_(b)) & (col < n_(b)), [&] { finish(batch, row, col, sum); });
          });
        });
  }

 private:
  static constexpr int tile = 64;
  /// Odd, so that a column of a band lies in different banks.
  static constexpr int pitch = tile + 1;
  static constexpr int unroll = 2;
  /// A deeper product spends registers on totals, to which it moves its sums now and then.
  static constexpr index_t longest_plain = 16384;
  static constexpr int banked_depth = 256;

  static void bank(const list<value, 16>& sums, std::vector<running_sum>& totals) {
    builder& b = *sums[0].owner;
    for (int i = 0; i < 16; ++i) {
      const value sum = b.get(sums[i]);
      totals[static_cast<std::size_t>(i)].add(sum);
      b.set(sums[i], b.whole(0, sum.type()));
    }
  }

  static void accumulate(const list<value, 16>& sums, int rows, value y, int cols, value x, int k) {
    builder& b = *x.owner;
    list<value, 4> left;
    list<value, 4> right;
    for (int i = 0; i < 4; ++i) {
      left[i] = b.load_shared(rows, y + (k * pitch + 16 * i));
      right[i] = b.load_shared(cols, x + (k * pitch + 16 * i));
    }
    for (int i = 0; i < 16; ++i) {
      b.set(sums[i], multiply_add(left[i / 4], right[i % 4], b.get(sums[i])));
    }
  }

  call& call_;
  index_t groups_;
  index_t depth_;
  bool is_long_;
  number m_, n_, k_, a_is_deep_, b_is_deep_;
};

/// With up to this many rows or columns, a team computes each result as a dot product.
inline constexpr index_t few_rows = 4;

struct product_kernel {
  template <class Op>
  static void run(context& ctx, const bound_stage& s, const pass_end& end) {
    const extents shape = extents_of(s);
    const int rows = shape.rank - 2;
    const int cols = shape.rank - 1;
    const bound_operand& left = s.operands[0];
    const bound_operand& right = s.operands[1];
    const index_t depth = left.shape[left.rank - 1];
    const bool left_is_dense = left.strides[left.rank - 1] == 1;
    const bool right_is_dense = right.strides[right.rank - 2] == 1;
    const bool is_thin = !ctx.is_generic && lesser(shape[rows], shape[cols]) <= few_rows;
    const dtype type = lane_type(s.planned->type);

    call c = ctx.begin(is_thin ? "dot" : "matmul", s);
    const traced_shape result = ctx.trace_shape(c, s);
    const traced_operand a = ctx.trace_operand(c, s, 0, shape.rank);
    const traced_operand b = ctx.trace_operand(c, s, 1, shape.rank);
    const epilogue finish(ctx, c, s, end);
    const auto with = [&](coordinates at, value row, value col) {
      at[rows] = row;
      at[cols] = col;
      return at;
    };
    if (!is_thin) {
      const auto at = [&](value batch, value row, value col) {
        return with(result.locate(batch, all_axes(rows)), row, col);
      };
      return tiled_product(c, shape.count(all_axes(rows)), shape[rows], shape[cols], depth,
                           left_is_dense, right_is_dense, ctx.is_generic)
          .run(
              type, [&](value batch, value row, value k) { return a.read(at(batch, row, k)); },
              [&](value batch, value col, value k) { return b.read(at(batch, k, col)); },
              [&](value batch, value row, value col, value sum) {
                finish(at(batch, row, col), sum);
              });
    }
    const number length = c.argument(depth);
    const bool across = !(shape[rows] <= few_rows ? right_is_dense : left_is_dense);
    team threads = team::suited_to(c, shape.count(), depth, across, false);
    const bool is_long = c.choose(threads.trips(depth) > 1024);
    c.run(256, threads.groups(shape.count()), threads.trips(depth), [&](builder& k) {
      k.name("product");
      const coordinates at = result.locate(at_most(threads.row(k), result.count(k) - 1));
      const value sum = k.variable(k.whole(0, type));
      running_sum long_sum(k, type);
      k.loop(threads.lane(k), length(k), threads.size, [&](value i) {
        const value x = convert(type, a.read(with(at, at[rows], i)));
        const value y = convert(type, b.read(with(at, i, at[cols])));
        is_long ? long_sum.add(x * y) : k.set(sum, multiply_add(x, y, k.get(sum)));
      });
      const partial total =
          threads.merge({is_long ? long_sum.total() : k.get(sum), {}}, [](partial x, partial y) {
            return partial{x.best + y.best, {}};
          });
      k.when((threads.row(k) < result.count(k)) & equal(threads.lane(k), 0),
             [&] { finish(at, total.best); });
    });
  }
};

/// The product as the device's library would take it, if it is large and its layout allows.
inline std::optional<library_product> as_library_product(context& ctx, const bound_stage& s) {
  if (!s.node().facts.is_product || ctx.is_generic) return std::nullopt;
  const extents shape = extents_of(s);
  const int rows = shape.rank - 2;
  library_product p{shape.count(all_axes(rows)), shape[rows], shape[rows + 1], 0, {}, {}, 0};
  for (int k = 0; k < 2; ++k) {
    bound_operand x = s.operands[k];
    const index_t sizes[] = {p.batches, x.shape[x.rank - 2], x.shape[x.rank - 1]};
    extents whole = shape;
    whole.sizes[rows] = sizes[1];
    whole.sizes[rows + 1] = sizes[2];
    broadcast(x, whole.sizes.begin(), whole.rank);
    const memory* const buffer = context::memory_of(x);
    if (x.type != dtype::f32 || buffer == nullptr || lesser(sizes[1], sizes[2]) < 128 ||
        !try_reshape(x, sizes, 3) || x.strides[0] < 0 ||
        !((x.strides[2] == 1 && x.strides[1] >= sizes[2]) ||
          (x.strides[1] == 1 && x.strides[2] >= sizes[1])) ||
        shape.count() > max_count || greater(x.strides[1], x.strides[2]) > max_count) {
      return std::nullopt;
    }
    (k == 0 ? p.a : p.b) = {buffer->buffer, x.offset, x.strides[0], x.strides[1], x.strides[2]};
    p.k = sizes[1];
  }
  return ctx.device.has_library_product() ? std::optional(p) : std::nullopt;
}

struct bound_window {
  number input, output, kernel, stride, padding, dilation;

  bound_window(call& c, const window_axis& w)
      : input(c.argument(w.input)),
        output(c.argument(w.output)),
        kernel(c.argument(w.kernel)),
        stride(c.argument(w.stride)),
        padding(c.argument(w.padding)),
        dilation(c.argument(w.dilation)) {
    c.check(w.is_adaptive() ? (w.input + 1) * w.output : w.input + 2 * w.padding + w.stride);
  }

  /// The input index of a tap of window `i`.
  value at(value i, value tap) const {
    builder& b = *i.owner;
    return i * stride(b) - padding(b) + tap * dilation(b);
  }
  value holds(value index) const { return (index >= 0) & (index < input(*index.owner)); }
  value clamp(value index) const { return at_least(at_most(index, input(*index.owner) - 1), 0); }
};

/// For each image and group, the filters times a matrix of patches that is never stored.
struct convolution_kernel {
  template <class Op>
  static void run(context& ctx, const bound_stage& s, const pass_end& end) {
    const auto& windows = s.op<Op>().at;
    const index_t group_count = s.op<Op>().groups;
    const extents shape = extents_of(s);
    const extents filter_shape = extents_of(s.operands[1]);
    const dtype type = s.planned->type;
    call c = ctx.begin("conv2d", s);
    c.check(shape.count());
    const traced_operand image = ctx.trace_operand(c, s, 0);
    const traced_operand filters = ctx.trace_operand(c, s, 1);
    const traced_shape filter = c.arguments(filter_shape);
    const bound_window y(c, windows.y);
    const bound_window x(c, windows.x);
    const number groups = c.argument(group_count);
    const number outputs = c.argument(shape[1] / group_count);
    const epilogue finish(ctx, c, s, end);
    constexpr axis_set taps = 0b1110;
    const auto channel = [&](value batch, value row) {
      return batch % groups(*row.owner) * outputs(*row.owner) + row;
    };
    tiled_product(c, shape[0] * group_count, shape[1] / group_count, shape[2] * shape[3],
                  filter_shape.count(taps), true, false, ctx.is_generic)
        .run(
            type,
            [&](value batch, value row, value k) {
              coordinates at = filter.locate(k, taps);
              at[0] = channel(batch, row);
              return filters.read(at);
            },
            [&](value batch, value pixel, value k) {
              builder& b = *k.owner;
              const coordinates tap = filter.locate(k, taps);
              const value i = y.at(pixel / x.output(b), tap[2]);
              const value j = x.at(pixel % x.output(b), tap[3]);
              const value element =
                  image.read({{batch / groups(b), batch % groups(b) * filter.sizes[1](b) + tap[1],
                               y.clamp(i), x.clamp(j)}});
              return select(y.holds(i) & x.holds(j), convert(type, element), 0);
            },
            [&](value batch, value row, value pixel, value sum) {
              builder& b = *sum.owner;
              finish({{batch / groups(b), channel(batch, row), pixel / x.output(b),
                       pixel % x.output(b)}},
                     sum);
            });
  }
};

}  // namespace weft::detail::accel
