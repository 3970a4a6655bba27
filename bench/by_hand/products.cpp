// Matrix products by hand: small ones in place, and large ones in packed blocks.
#include <omp.h>

#include "tile.hpp"

namespace bench::by_hand {
namespace {

template <class T>
struct product {
  const T *a, *b;
  T* c;
  index m, k, n;
  index a_down, a_across;

  explicit product(const job& j)
      : a(j.in<T>(0)),
        b(j.in<T>(1)),
        c(j.out<T>()),
        m(j.sizes[1]),
        k(j.sizes[2]),
        n(j.sizes[3]),
        a_down(j.a_transposed ? 1 : k),
        a_across(j.a_transposed ? m : 1) {}
};

/// Threads take rows, counted through the whole batch.
template <class T>
entry in_place(const job& j) {
  const index step = j.sizes[0] > 1 ? j.sizes[1] : 2;
  return shared(
      j, "in place", j.sizes[0] * j.sizes[1], step,
      [given = product<T>(j)](index first, index count) {
        const product<T> x = given;
        for (index top = first; top < first + count; top += x.m) {
          const T* const a = x.a + top / x.m * x.m * x.k + top % x.m * x.a_down;
          const T* const b = x.b + top / x.m * x.k * x.n;
          for (index col = 0; col < x.n; col += tile_cols<T>) {
            in_tiles(std::min(count, x.m), [&](index row, auto height) {
              tile<T, height> t;
              t.multiply(
                  x.k, [&](index r, index p) { return a[(row + r) * x.a_down + p * x.a_across]; },
                  b + col, x.n);
              t.for_each([&](index r, index i, auto sum) {
                store(x.c + (top + row + r) * x.n + col + i, sum);
              });
            });
          }
        }
      });
}

/// A block of B stays in level 2, and meets each few rows of A. Threads take columns.
/// `finish(sum, row, col)` is applied in registers.
template <class T, class Finish>
entry in_blocks(const job& j, index block_depth, index block_cols, Finish finish) {
  const index room = (j.sizes[1] + block_cols) * block_depth;
  const std::string variant =
      "blocks of " + std::to_string(block_depth) + " x " + std::to_string(block_cols);
  return shared(
      j, variant, j.sizes[3], tile_cols<T>,
      [=, given = product<T>(j), scratch = buffer<T>(room * j.threads)](index first, index count) {
        constexpr index width = tile_cols<T>;
        const product<T> x = given;
        T* const b = scratch.data() + omp_get_thread_num() * room;
        T* const a = b + block_cols * block_depth;
        for (index done = 0; done < x.k; done += block_depth) {
          const index depth = std::min(block_depth, x.k - done);
          for (index left = first; left < first + count; left += block_cols) {
            const index cols = std::min(block_cols, first + count - left);
            for (index p = 0; p < depth; ++p) {
              for (index i = 0; i < cols; i += lanes_of<T>)
                store(b + i / width * width * depth + p * width + i % width,
                      load(x.b + (done + p) * x.n + left + i));
            }
            in_tiles(x.m, [&](index row, auto height) {
              T* const rows = a + row * depth;
              for (index p = 0; left == first && p < depth; ++p) {
                each<height>([&](index r) {
                  rows[p * height + r] = x.a[(row + r) * x.a_down + (done + p) * x.a_across];
                });
              }
              for (index col = 0; col < cols; col += width) {
                T* const c = x.c + row * x.n + left + col;
                tile<T, height> t;
                t.for_each([&](index r, index i, auto) { __builtin_prefetch(c + r * x.n + i); });
                t.template multiply<true>(
                    depth, [&](index r, index p) { return rows[p * height + r]; }, b + col * depth);
                if (done > 0)
                  t.for_each([&](index r, index i, auto& sum) { sum += load(c + r * x.n + i); });
                if (done + depth == x.k)
                  t.for_each([&](index r, index i, auto& sum) {
                    sum = finish(sum, row + r, left + col + i);
                  });
                t.for_each([&](index r, index i, auto sum) { store(c + r * x.n + i, sum); });
              }
            });
          }
        }
      });
}

template <class T, class Finish>
void add_blocks(const job& j, entries& to, Finish finish) {
  constexpr index cols = 2048 / sizeof(T);
  to.push_back(in_blocks<T>(j, 256, cols / 2, finish));
  to.push_back(in_blocks<T>(j, 256, cols, finish));
  to.push_back(in_blocks<T>(j, 512, cols / 2, finish));
}

template <class T>
void add_plain(const job& j, entries& to) {
  if (j.b_transposed || j.sizes[3] % tile_cols<T> != 0) return;
  if (j.sizes[2] <= 256) to.push_back(in_place<T>(j));
  if (j.sizes[2] >= 256) add_blocks<T>(j, to, [](auto sum, index, index) { return sum; });
}

}  // namespace

void add_products(const job& j, entries& to) {
  if (j.kind == op::product)
    return j.is_double ? add_plain<double>(j, to) : add_plain<float>(j, to);
  if (j.kind == op::product_epilogue && j.sizes[3] % tile_cols<float> == 0) {
    add_blocks<float>(
        j, to, [bias = j.in(2), residual = j.in(3), n = j.sizes[3]](vec sum, index row, index col) {
          return from_weft(simd::gelu(to_weft(sum + load(bias + col)))) +
                 load(residual + row * n + col);
        });
  }
}

}  // namespace bench::by_hand
