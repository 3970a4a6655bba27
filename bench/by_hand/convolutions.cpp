// Convolutions by hand, with the batch norm folded into the weights, and ReLU applied in registers.
#include <cmath>

#include <omp.h>

#include "tile.hpp"

namespace bench::by_hand {
namespace {

/// The weights as [panel][line][tap][input][column], and then a bias for each output.
buffer<float> fold_weights(const job& j, index width) {
  const convolution_sizes c(j);
  const index taps = c.kernel * c.kernel;
  const index inputs = c.inputs / c.groups;
  buffer<float> packed(c.outputs * (c.filter() + 1));
  for (index out = 0; out < c.outputs; ++out) {
    const auto norm = [&](index row) { return j.in(2)[row * c.outputs + out]; };
    const float scale = norm(2) / std::sqrt(norm(1) + variance_offset + norm_epsilon);
    packed.data()[c.outputs * c.filter() + out] = norm(3) - norm(0) * scale;
    for (index i = 0; i < c.filter(); ++i) {
      const index row = out / width * c.filter() + i % taps * inputs + i / taps;
      packed.data()[row * width + out % width] = j.in(1)[out * c.filter() + i] * scale;
    }
  }
  return packed;
}

/// Copies each image into a frame of zeros. A task is one panel of the filters on one image, or on
/// half of it if there is only one panel. `block` pixels meet each line of the panel in turn.
entry direct(const job& j, index block) {
  constexpr index width = tile_cols<float>;
  const convolution_sizes c(j);
  const index pitch = (c.side + 2 * c.padding()) * c.inputs;
  const index frame = (c.side + 2 * c.padding()) * pitch;
  const index pixels = c.out_side() * c.out_side();
  const index parts = c.outputs == width ? 2 : 1;
  const index tasks = parts * c.outputs / width;
  std::vector<index> corners;
  for (index i = 0; i < pixels; ++i)
    corners.push_back(c.stride * (i / c.out_side() * pitch + i % c.out_side() * c.inputs));
  return shared(
      j, std::to_string(block) + " pixels at a time", c.batch * tasks, 1,
      [=, weights = fold_weights(j, width), frames = buffer<float>(frame * j.threads)](
          index first, index count) {
        const index line = c.side * c.inputs;
        const index depth = c.kernel * c.inputs;
        const index outputs = c.outputs;
        float* const framed = frames.data() + omp_get_thread_num() * frame;
        for (index task = first; task < first + count; ++task) {
          const float* const given = j.in(0) + task / tasks * c.side * line;
          for (index y = 0; c.kernel > 1 && (task == first || task % tasks == 0) && y < c.side; ++y)
            std::copy_n(given + y * line, line,
                        framed + (y + c.padding()) * pitch + c.padding() * c.inputs);
          const index col = task % tasks / parts * width;
          const float* const bias = weights.data() + outputs * c.filter() + col;
          const index end = pixels * (task % parts + 1) / parts;
          for (index top = pixels * (task % parts) / parts; top < end; top += block) {
            // With a block of one tile, the sums stay in registers from one line to the next.
            const index lines = block > tile_rows ? 1 : c.kernel;
            for (index y = 0; y < c.kernel; y += lines) {
              in_tiles(std::min(block, end - top), [&](index row, auto height) {
                float* const out = j.out() + (task / tasks * pixels + top + row) * outputs + col;
                tile<float, height> t;
                t.for_each([&](index r, index i, vec& sum) {
                  __builtin_prefetch(out + r * outputs + i);
                  sum = load(y == 0 ? bias + i : out + r * outputs + i);
                });
                for (index ty = y; ty < y + lines; ++ty) {
                  const float* from[height];
                  each<height>([&](index r) {
                    from[r] = (c.kernel > 1 ? framed : given) + corners.data()[top + row + r] +
                              ty * pitch;
                  });
                  t.template multiply<true>(
                      depth, [&](index r, index p) { return from[r][p]; },
                      weights.data() + col * c.filter() + ty * depth * width);
                }
                const vec least = splat(y + lines == c.kernel ? 0 : -INFINITY);
                t.for_each([&](index r, index i, vec sum) {
                  store(out + r * outputs + i, greater(sum, least));
                });
              });
            }
          }
        }
      });
}

/// For 3 x 3 and a stride of 1. It goes along a line with the nine weights of a vector of channels
/// in registers, and loads each input once for the three results that read it.
template <bool Prefetches>
entry depthwise(const job& j) {
  const convolution_sizes c(j);
  return shared(j, Prefetches ? "prefetched" : "plain", c.batch * c.side, 1,
                [=, weights = fold_weights(j, c.outputs),
                 zeros = buffer<float>(c.side * c.outputs)](index first, index count) {
                  const index channels = c.outputs;
                  const index line = c.side * channels;
                  for (index y = first; y < first + count; ++y) {
                    const float* const middle = j.in(0) + y * line;
                    const float* const lines[] = {
                        y % c.side > 0 ? middle - line : zeros.data(), middle,
                        (y + 1) % c.side > 0 ? middle + line : zeros.data()};
                    float* const out = j.out() + y * line;
                    for (index col = 0, ahead = 0; col < channels; col += lanes) {
                      vec w[10];
                      each<10>([&](index i) { w[i] = load(weights.data() + i * channels + col); });
                      vec left = w[9];
                      vec here = w[9];
                      for (index at = col; at < line; at += channels, ahead += lanes) {
                        if constexpr (Prefetches) {
                          __builtin_prefetch(middle + 2 * line + ahead);
                          __builtin_prefetch(out + line + ahead);
                        }
                        vec right = w[9];
                        each<3>([&](index i) {
                          const vec x = load(lines[i] + at);
                          left += x * w[3 * i + 2];
                          here += x * w[3 * i + 1];
                          right += x * w[3 * i];
                        });
                        if (at > col) store(out + at - channels, greater(left, vec{}));
                        left = std::exchange(here, right);
                      }
                      store(out + line - channels + col, greater(left, vec{}));
                    }
                  }
                });
}

/// Applies a `change` from `In` vectors to `Out`, down and then across a square of them.
template <index In, index Out, class From, class To, class Change>
void transform(From from, To to, Change change) {
  vec half[Out][In];
  each<In>([&](index x) {
    const auto column = change([&](index y) { return from(y, x); });
    each<Out>([&](index y) { half[y][x] = column.items[y]; });
  });
  each<Out>([&](index y) {
    const auto line = change([&](index x) { return half[y][x]; });
    each<Out>([&](index x) { to(y, x, line.items[x]); });
  });
}

template <index N>
struct some {
  vec items[N];
};

/// Winograd's method with squares of 2 x 2, for small images, of which it takes `images` together.
/// Threads take other images, or else other panels.
entry winograd(const job& j, index images) {
  constexpr index width = tile_cols<float>;
  const convolution_sizes c(j);
  const buffer<float> plain = fold_weights(j, width);
  const buffer<float> weights(16 * c.inputs * c.outputs);
  for (index col = 0; col < c.outputs; col += lanes) {
    for (index p = 0; p < c.inputs; ++p) {
      const auto at = [&](index taps, index tap) {
        return ((col / width * taps + tap) * c.inputs + p) * width + col % width;
      };
      transform<3, 4>(
          [&](index y, index x) { return load(plain.data() + at(9, 3 * y + x)); },
          [&](index y, index x, vec v) { store(weights.data() + at(16, 4 * y + x), v); },
          [](auto g) {
            return some<4>{{g(0), (g(0) + g(1) + g(2)) / 2, (g(0) - g(1) + g(2)) / 2, g(2)}};
          });
    }
  }
  const index across = (c.side + 1) / 2;
  const index squares = images * across * across;
  const index pitch = c.inputs + line_floats;
  const index room = 16 * squares * (pitch + width);
  const index panels = c.outputs / width;
  return shared(
      j, std::to_string(images) + " images at a time", c.batch / images * panels, 1,
      [=, scratch = buffer<float>(room * j.threads)](index first, index count) {
        float* const inputs = scratch.data() + omp_get_thread_num() * room;
        float* const sums = inputs + 16 * squares * pitch;
        for (index task = first; task < first + count; ++task) {
          // Calls `f(square, pixel)`. `pixel(y, x)` counts from the square's corner, and is -1
          // outside.
          const auto for_each_square = [&](auto f) {
            for (index s = 0; s < squares; ++s) {
              const index image = task / panels * images + s / (across * across);
              f(s, [image, side = c.side, top = s / across % across * 2, left = s % across * 2](
                       index y, index x) {
                const bool is_inside =
                    std::min(top + y, left + x) >= 0 && std::max(top + y, left + x) < side;
                return is_inside ? (image * side + top + y) * side + left + x : -1;
              });
            }
          };
          if (task == first || task % panels == 0) {
            for_each_square([&](index s, auto pixel) {
              for (index p = 0; p < c.inputs; p += lanes) {
                transform<4, 4>(
                    [&](index y, index x) {
                      const index i = pixel(y - 1, x - 1);
                      return i < 0 ? vec{} : load(j.in(0) + i * c.inputs + p);
                    },
                    [&](index y, index x, vec v) {
                      store(inputs + ((4 * y + x) * squares + s) * pitch + p, v);
                    },
                    [](auto d) {
                      return some<4>{{d(0) - d(2), d(1) + d(2), d(2) - d(1), d(1) - d(3)}};
                    });
              }
            });
          }
          const index col = task % panels * width;
          for (index point = 0; point < 16; ++point) {
            in_tiles(squares, [&](index row, auto height) {
              const float* const a = inputs + (point * squares + row) * pitch;
              tile<float, height> t;
              t.template multiply<true>(
                  c.inputs, [&](index r, index p) { return a[r * pitch + p]; },
                  weights.data() + (16 * col + point * width) * c.inputs);
              t.for_each([&](index r, index i, vec sum) {
                store(sums + (point * squares + row + r) * width + i, sum);
              });
            });
          }
          for_each_square([&](index s, auto pixel) {
            for (index i = 0; i < width; i += lanes) {
              const vec bias = load(plain.data() + c.outputs * c.filter() + col + i);
              transform<4, 2>(
                  [&](index y, index x) {
                    return load(sums + ((4 * y + x) * squares + s) * width + i);
                  },
                  [&](index y, index x, vec v) {
                    if (pixel(y, x) >= 0)
                      store(j.out() + pixel(y, x) * c.outputs + col + i, greater(v + bias, vec{}));
                  },
                  [](auto m) {
                    return some<2>{{m(0) + m(1) + m(2), m(1) - m(2) - m(3)}};
                  });
            }
          });
        }
      });
}

}  // namespace

void add_convolutions(const job& j, entries& to) {
  if (j.kind != op::convolution) return;
  const convolution_sizes c(j);
  if (c.outputs % tile_cols<float> != 0) return;
  if (j.winograd) {
    if (c.side < 8) to = {winograd(j, 1)};
    if (c.side < 8 && c.batch % 4 == 0) to.push_back(winograd(j, 4));
    return;
  }
  if (c.groups == 1) to = {direct(j, tile_rows), direct(j, 200)};
  if (c.groups == c.outputs && c.kernel == 3 && c.stride == 1)
    to = {depthwise<false>(j), depthwise<true>(j)};
}

}  // namespace bench::by_hand
