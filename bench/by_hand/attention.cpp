// Attention by hand, for heads of 64 dimensions.
#include <cmath>

#include "tile.hpp"

namespace bench::by_hand {
namespace {

constexpr index dim = 64;
constexpr index dim_vectors = dim / lanes;
constexpr float scale = 0.125F;

entry one_query(const job& j) {
  const index keys = j.sizes[2];
  return shared(j, "one query", j.sizes[0], 1,
                [=, room = buffer<float>(j.sizes[0] * keys)](index first, index count) {
                  float* const scores = room.data() + first * keys;
                  for (index head = first; head < first + count; ++head) {
                    const float* const k = j.in(1) + head * keys * dim;
                    const float* const v = j.in(2) + head * keys * dim;
                    vec q[dim_vectors];
                    each<dim_vectors>(
                        [&](index i) { q[i] = load(j.in(0) + head * dim + i * lanes) * scale; });
                    vec most = splat(-INFINITY);
                    for (index key = 0; key < keys; key += lanes) {
                      const vec some = totals<lanes>([&](index r) {
                        vec sum{};
                        each<dim_vectors>(
                            [&](index i) { sum += q[i] * load(k + (key + r) * dim + i * lanes); });
                        return sum;
                      });
                      store(scores + key, some);
                      most = greater(most, some);
                    }
                    most = splat(largest(most));
                    vec weight{};
                    vec sums[dim_vectors]{};
                    for (index key = 0; key < keys; key += lanes) {
                      const vec e = exp(load(scores + key) - most);
                      store(scores + key, e);
                      weight += e;
                      for (index r = key; r < key + lanes; ++r)
                        each<dim_vectors>(
                            [&](index i) { sums[i] += scores[r] * load(v + r * dim + i * lanes); });
                    }
                    each<dim_vectors>([&](index i) {
                      store(j.out() + head * dim + i * lanes, sums[i] / total(weight));
                    });
                  }
                });
}

/// Each query of a block has a lane, so the running softmax needs no sums across lanes.
struct query_block {
  static constexpr index width = tile_cols<float>;
  static constexpr index most_keys = 48;

  alignas(64) float queries[dim * width];
  alignas(64) float results[dim * width]{};
  alignas(64) float scores[most_keys * width];
  vec most[tile_vectors], weight[tile_vectors]{};

  explicit query_block(const float* q) {
    for (index i = 0; i < dim * width; ++i) queries[i] = q[i % width * dim + i / width] * scale;
    each<tile_vectors>([&](index i) { most[i] = splat(-INFINITY); });
  }

  /// Key `i` is hidden from the queries before `hidden + i`.
  void take(const float* k, const float* v, index keys, index hidden) {
    vec raised[tile_vectors];
    each<tile_vectors>([&](index i) { raised[i] = most[i]; });
    in_tiles(keys, [&](index row, auto height) {
      tile<float, height> t;
      t.multiply(
          dim, [&](index r, index p) { return k[(row + r) * dim + p]; }, queries);
      t.for_each([&](index r, index i, vec sum) { store(scores + (row + r) * width + i, sum); });
    });
    for (index key = std::max(index{0}, -hidden); key < keys; ++key)
      std::fill_n(scores + key * width, hidden + key, -INFINITY);
    for (index key = 0; key < keys; ++key)
      each<tile_vectors>(
          [&](index i) { raised[i] = greater(raised[i], load(scores + key * width + i * lanes)); });
    vec fade[tile_vectors];
    vec added[tile_vectors]{};
    for (index key = 0; key < keys; ++key) {
      each<tile_vectors>([&](index i) {
        float* const at = scores + key * width + i * lanes;
        const vec e = exp(load(at) - raised[i]);
        store(at, e);
        added[i] += e;
      });
    }
    each<tile_vectors>([&](index i) {
      fade[i] = exp(std::exchange(most[i], raised[i]) - raised[i]);
      weight[i] = weight[i] * fade[i] + added[i];
    });
    in_tiles(dim, [&](index row, auto height) {
      float* const to = results + row * width;
      tile<float, height> t;
      t.for_each(
          [&](index r, index i, vec& sum) { sum = load(to + r * width + i) * fade[i / lanes]; });
      t.multiply(
          keys, [&](index r, index p) { return v[p * dim + row + r]; }, scores);
      t.for_each([&](index r, index i, vec sum) { store(to + r * width + i, sum); });
    });
  }

  void write(float* y) {
    for (index i = 0; i < dim * tile_vectors; ++i)
      store(results + i * lanes, load(results + i * lanes) / weight[i % tile_vectors]);
    for (index i = 0; i < dim * width; ++i) y[i] = results[i % dim * width + i / dim];
  }
};

entry many_queries(const job& j) {
  const index length = j.sizes[1];
  return shared(j, "a query in each lane", j.sizes[0], 1, [=](index first, index count) {
    for (index row = first * length; row < (first + count) * length; row += query_block::width) {
      const index query = row % length;
      const index keys = j.causal ? query + query_block::width : length;
      query_block block(j.in(0) + row * dim);
      for (index key = 0; key < keys; key += query_block::most_keys) {
        const index at = (row - query + key) * dim;
        block.take(j.in(1) + at, j.in(2) + at, std::min(query_block::most_keys, keys - key),
                   j.causal ? key - query : -length);
      }
      block.write(j.out() + row * dim);
    }
  });
}

}  // namespace

void add_attention(const job& j, entries& to) {
  if (j.kind != op::attention || j.sizes[3] != dim || j.sizes[2] % query_block::width != 0) return;
  if (j.sizes[1] == 1) to = {one_query(j)};
  if (j.sizes[1] == j.sizes[2]) to = {many_queries(j)};
}

}  // namespace bench::by_hand
