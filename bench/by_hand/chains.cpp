// Elementwise work by hand. The maths are weft's own functions, in a bare loop.
#include <cmath>

#include "loops.hpp"

namespace bench::by_hand {
namespace {

constexpr index group = 4 * lanes;
constexpr index ahead = 512;

enum class stores { plain, prefetched, streaming };

/// Writes `value(row, col)` to all of the output.
template <stores How, class F>
entry map(job j, const char* variant, index rows, index cols, F value) {
  if (j.count() < least_parallel_count) j.threads = 1;
  const auto run = [a = j.in(0), y = j.out(), cols, value](index row, index first, index count) {
    for (index col = first; col < first + count; col += group) {
      const index at = row * cols + col;
      if constexpr (How == stores::prefetched) {
        each<group / line_floats>([&](index i) {
          __builtin_prefetch(a + at + ahead + i * line_floats);
          __builtin_prefetch(y + at + ahead + i * line_floats);
        });
      }
      vec results[4];
      each<4>([&](index i) { results[i] = value(row, col + i * lanes); });
      each<4>([&](index i) {
        if constexpr (How == stores::streaming) {
          simd::stream(y + at + i * lanes, to_weft(results[i]));
        } else {
          store(y + at + i * lanes, results[i]);
        }
      });
    }
  };
  return shared(j, variant, rows > 1 ? rows : cols, group,
                [run, rows, cols](index first, index count) {
                  const auto own = run;  // No store can change a copy.
                  if (rows == 1) own(0, first, count);
                  for (index row = first; rows > 1 && row < first + count; ++row) own(row, 0, cols);
                  if constexpr (How == stores::streaming) simd::stream_fence();
                });
}

template <class F>
void add_maps(const job& j, entries& to, F value) {
  const index cols = j.sizes.back();
  const index rows = j.count() / cols;
  if (cols % group != 0) return;
  to.push_back(map<stores::plain>(j, "plain", rows, cols, value));
  to.push_back(map<stores::prefetched>(j, "prefetched", rows, cols, value));
  to.push_back(map<stores::streaming>(j, "streaming", rows, cols, value));
}

template <bool Prefetches>
entry adamw(const job& j) {
  constexpr adamw_settings s;
  const auto rate = static_cast<float>(s.rate / (1 - std::pow(s.beta1, s.step)));
  const auto scale = static_cast<float>(1 / (1 - std::pow(s.beta2, s.step)));
  const index n = j.count();
  entry step = shared(j, Prefetches ? "prefetched" : "plain", n, lanes,
                      [=, gradient = j.in(3), out = j.out()](index first, index count) {
                        const float* const g = gradient;
                        float* const w = out;
                        float* const m = w + n;
                        float* const v = m + n;
                        for (index i = first; i < first + count; i += lanes) {
                          if constexpr (Prefetches) {
                            for (const float* p : std::initializer_list<const float*>{g, w, m, v})
                              __builtin_prefetch(p + i + ahead);
                          }
                          const vec slope = load(g + i);
                          const vec m1 = float{s.beta1} * load(m + i) + float{1 - s.beta1} * slope;
                          const vec v1 =
                              float{s.beta2} * load(v + i) + float{1 - s.beta2} * slope * slope;
                          const vec root = from_weft(simd::sqrt(to_weft(v1 * scale)));
                          store(w + i, float{1 - s.rate * s.decay} * load(w + i) -
                                           rate * m1 / (root + float{s.epsilon}));
                          store(m + i, m1);
                          store(v + i, v1);
                        }
                      });
  step.start = [j] { start_adamw(j); };
  return step;
}

}  // namespace

void add_chains(const job& j, entries& to) {
  const float* const a = j.in(0);
  const float* const b = j.in(1);
  const index cols = j.sizes.back();
  const auto gated = [&](auto f) {
    add_maps(j, to,
             [=](index, index i) { return from_weft(f(to_weft(load(a + i)))) * load(b + i); });
  };
  switch (j.kind) {
    case op::arithmetic:
    case op::arithmetic_owning:
      return add_maps(j, to, [=, c = j.in(2), d = j.in(3), e = j.in(4)](index, index i) {
        return load(a + i) * load(b + i) + load(c + i) * load(d + i) - load(e + i);
      });
    case op::exp: return gated([](const auto& x) { return simd::exp(x); });
    case op::tanh: return gated([](const auto& x) { return simd::tanh(x); });
    case op::erf: return gated([](const auto& x) { return simd::erf(x); });
    case op::add_row:
      return add_maps(j, to,
                      [=](index row, index i) { return load(a + row * cols + i) + load(b + i); });
    case op::add_column:
      return add_maps(j, to, [=](index row, index i) { return load(a + row * cols + i) + b[row]; });
    case op::adamw:
      if (cols % lanes == 0) to.insert(to.end(), {adamw<false>(j), adamw<true>(j)});
      return;
    default: return;
  }
}

}  // namespace bench::by_hand
