// Sums of squared differences by hand. Unlike weft's, they fuse each square with its addition.
#include <memory>
#include <numeric>
#include <vector>

#include "loops.hpp"

namespace bench::by_hand {
namespace {

constexpr index run_elements = 4096;

struct differences {
  const float* a;
  const float* b;

  vec square_at(index i) const {
    const vec d = load(a + i) - load(b + i);
    return d * d;
  }

  /// The sums of `Streams` runs that lie `apart`, read side by side.
  template <index Streams, class Result>
  void sum_runs(index first, index length, index apart, Result result) const {
    constexpr index depth = 4 / Streams;
    vec sums[Streams][depth]{};
    for (index i = first; i < first + length; i += depth * lanes) {
      each<4>([&](index k) {
        sums[k / depth][k % depth] += square_at(i + k / depth * apart + k % depth * lanes);
      });
    }
    each<Streams>([&](index s) {
      each<depth - 1>([&](index k) { sums[s][0] += sums[s][k + 1]; });
      result(s, total(sums[s][0]));
    });
  }
};

template <index Streams>
entry sum_all(const job& j) {
  const auto parts = std::make_shared<std::vector<double>>(j.threads);
  constexpr index step = 4 * lanes * Streams;
  entry e = shared(
      j, std::to_string(Streams) + " streams", j.count(), step,
      [d = differences{j.in(0), j.in(1)}, parts, j, n = j.count()](index first, index count) {
        const index apart = count / Streams;
        double sum = 0;
        for (index i = 0; i < apart; i += run_elements) {
          d.sum_runs<Streams>(first + i, std::min(run_elements, apart - i), apart,
                              [&](index, float part) { sum += part; });
        }
        (*parts)[static_cast<std::size_t>(first * j.threads / n)] = sum;
      });
  e.deliver = [parts, y = j.out()] {
    *y = static_cast<float>(std::reduce(parts->begin(), parts->end()));
  };
  return e;
}

template <index Streams>
entry sum_rows(const job& j, index rows, index cols) {
  return shared(j, std::to_string(Streams) + " streams", rows, Streams,
                [d = differences{j.in(0), j.in(1)}, y = j.out(), cols](index first, index count) {
                  const index apart = count / Streams;
                  for (index row = first; row < first + apart; ++row) {
                    d.sum_runs<Streams>(row * cols, cols, apart * cols,
                                        [&](index s, float sum) { y[row + s * apart] = sum; });
                  }
                });
}

entry sum_rows_of_4(const job& j, index rows) {
  return shared(j, "in registers", rows, lanes,
                [a = j.in(0), b = j.in(1), out = j.out()](index first, index count) {
                  const differences d{a, b};
                  float* const y = out;
                  for (index row = first; row < first + count; row += lanes)
                    store(y + row,
                          totals<4>([&](index i) { return d.square_at(4 * row + i * lanes); }));
                });
}

/// Adds `Rows` rows at a time to the results. Threads take other batches, or else other columns.
template <index Rows>
entry sum_columns(const job& j, index batches, index rows, index cols) {
  const auto run = [a = j.in(0), b = j.in(1), out = j.out(), rows, cols](index batch, index first,
                                                                         index count) {
    const differences d{a, b};
    const index width = cols;
    float* const y = out + batch * width;
    std::fill_n(y + first, count, 0);
    for (index row = batch * rows; row < (batch + 1) * rows; row += Rows) {
      for (index col = first; col < first + count; col += lanes) {
        vec sum = load(y + col);
        each<Rows>([&](index i) { sum += d.square_at((row + i) * width + col); });
        store(y + col, sum);
      }
    }
  };
  const std::string variant = std::to_string(Rows) + " rows at a time";
  if (batches == 1)
    return shared(j, variant, cols, lanes,
                  [run](index first, index count) { run(0, first, count); });
  return shared(j, variant, batches, 1, [run, cols](index first, index count) {
    for (index batch = first; batch < first + count; ++batch) run(batch, 0, cols);
  });
}

}  // namespace

void add_reductions(const job& j, entries& to) {
  if (j.kind != op::reduce) return;
  const auto [before, along, after] = j.around_axis();
  if (after % lanes == 0 && along % 4 == 0) {
    to = {sum_columns<1>(j, before, along, after), sum_columns<4>(j, before, along, after)};
  } else if (after == 1 && before == 1 && along % (16 * lanes) == 0) {
    to = {sum_all<1>(j), sum_all<2>(j), sum_all<4>(j)};
  } else if (after == 1 && along % (4 * lanes) == 0 && before % 4 == 0) {
    to = {sum_rows<1>(j, before, along), sum_rows<2>(j, before, along),
          sum_rows<4>(j, before, along)};
  } else if (after == 1 && along == 4 && before % lanes == 0) {
    to = {sum_rows_of_4(j, before)};
  }
}

}  // namespace bench::by_hand
