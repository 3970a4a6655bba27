// Softmax, RMS norm, layer norm and its backward pass by hand.
#include <cmath>
#include <memory>
#include <vector>

#include "loops.hpp"

namespace bench::by_hand {
namespace {

/// Sums the squares of one strip of `Rows` rows while it writes the strip before. Layer norm takes
/// its variance from the same sweep as its mean, which is less exact than weft's two.
template <bool Centres, index Rows>
struct norm {
  const float *x, *w, *b;
  float* y;
  index cols;

  void operator()(index first, index count) const {
    const norm n = *this;
    vec mean{};
    vec scale{};
    n.sweep<true, false>(first, mean, scale);
    for (index row = first + Rows; row < first + count; row += Rows)
      n.sweep<true, true>(row, mean, scale);
    n.sweep<false, true>(first + count, mean, scale);
  }

  template <bool Reads, bool Writes>
  void sweep(index top, vec& mean, vec& scale) const {
    vec sums[Rows];
    vec squares[Rows];
    for (index r = 0; r < Rows; ++r) {
      const float* const next = x + (top + r) * cols;
      const index last = (top + r - Rows) * cols;
      const vec m = splat(mean[r]);
      const vec s = splat(scale[r]);
      vec sum[2]{};
      vec square[2]{};
      for (index col = 0; col < cols; col += 4 * lanes) {
        each<4>([&](index i) {
          const index at = col + i * lanes;
          if constexpr (Reads) {
            const vec value = load(next + at);
            sum[i % 2] += value;
            square[i % 2] += value * value;
          }
          if constexpr (Writes) {
            const vec value = load(x + last + at);
            store(y + last + at, Centres ? (value - m) * s * load(w + at) + load(b + at)
                                         : value * s * load(w + at));
          }
        });
      }
      sums[r] = sum[0] + sum[1];
      squares[r] = square[0] + square[1];
    }
    const auto mean_of = [&](const vec* parts) {
      const float share = 1 / static_cast<float>(cols);
      return share *
             (Rows == 1 ? splat(total(*parts)) : totals<Rows>([&](index r) { return parts[r]; }));
    };
    if constexpr (Centres) mean = mean_of(sums);
    scale = rsqrt(mean_of(squares) - mean * mean + norm_epsilon);
  }
};

template <bool Centres>
void add_norm(const job& j, entries& to) {
  const auto [rows, cols] = j.shape<2>();
  to.push_back(shared(j, "a row behind", rows, 1,
                      norm<Centres, 1>{j.in(0), j.in(1), j.in(2), j.out(), cols}));
  if (rows % lanes != 0) return;
  to.push_back(shared(j, "a strip behind", rows, lanes,
                      norm<Centres, lanes>{j.in(0), j.in(1), j.in(2), j.out(), cols}));
}

/// Takes `Rows` rows through each of three sweeps.
template <index Rows>
entry softmax(const job& j) {
  const auto [rows, width] = j.shape<2>();
  return shared(
      j, std::to_string(Rows) + " rows at a time", rows, Rows,
      [in = j.in(0), out = j.out(), length = width](index first, index count) {
        const index cols = length;
        for (index top = first; top < first + count; top += Rows) {
          const float* const x = in + top * cols;
          float* const y = out + top * cols;
          float found[Rows];
          for (index r = 0; r < Rows; ++r) {
            vec most[4];
            each<4>([&](index i) { most[i] = splat(-INFINITY); });
            for (index at = r * cols; at < (r + 1) * cols; at += 4 * lanes)
              each<4>([&](index i) { most[i] = greater(most[i], load(x + at + i * lanes)); });
            found[r] = largest(greater(greater(most[0], most[1]), greater(most[2], most[3])));
          }
          for (index r = 0; r < Rows; ++r) {
            vec sum{};
            for (index at = r * cols; at < (r + 1) * cols; at += lanes) {
              __builtin_prefetch(x + Rows * cols + at);
              const vec e = exp(load(x + at) - found[r]);
              store(y + at, e);
              sum += e;
            }
            found[r] = 1 / total(sum);
          }
          for (index r = 0; r < Rows; ++r) {
            for (index at = r * cols; at < (r + 1) * cols; at += lanes)
              store(y + at, load(y + at) * found[r]);
          }
        }
      });
}

/// Two sweeps of each row. The second writes `dx`, and adds to the thread's `dw` and `db`.
template <bool Streams>
entry layer_norm_backward(const job& j) {
  const index rows = j.sizes[0];
  const index width = j.sizes[1];
  const auto parts = std::make_shared<std::vector<float>>(2 * width * j.threads);
  entry e = shared(j, Streams ? "streaming" : "plain", rows, 1, [=](index first, index count) {
    const index cols = width;
    const float* const w = j.in(2);
    std::vector<vec> own(static_cast<std::size_t>(2 * cols / lanes));
    auto* const dw = reinterpret_cast<float*>(own.data());
    float* const db = dw + cols;
    for (index row = first; row < first + count; ++row) {
      const float* const x = j.in(0) + row * cols;
      const float* const dy = j.in(1) + row * cols;
      float* const dx = j.out() + row * cols;
      const float mean = j.in(3)[row];
      const float rstd = j.in(3)[rows + row];
      vec sums[4]{};
      for (index col = 0; col < cols; col += 2 * lanes) {
        each<2>([&](index i) {
          const index at = col + i * lanes;
          const vec g = load(dy + at) * load(w + at);
          sums[i] += g;
          sums[2 + i] += g * (load(x + at) - mean);
        });
      }
      const float shift = total(sums[0] + sums[1]) / static_cast<float>(cols);
      const float slope = total(sums[2] + sums[3]) * rstd / static_cast<float>(cols);
      for (index at = 0; at < cols; at += lanes) {
        __builtin_prefetch(x + 2 * cols + at);
        __builtin_prefetch(dy + 2 * cols + at);
        const vec d = load(dy + at);
        const vec normed = (load(x + at) - mean) * rstd;
        const vec result = (d * load(w + at) - shift - normed * slope) * rstd;
        Streams ? simd::stream(dx + at, to_weft(result)) : store(dx + at, result);
        store(dw + at, load(dw + at) + d * normed);
        store(db + at, load(db + at) + d);
      }
    }
    simd::stream_fence();
    std::copy_n(dw, 2 * cols, parts->data() + first * j.threads / rows * 2 * cols);
  });
  e.deliver = [=] {
    float* const sums = j.out() + rows * width;
    std::fill_n(sums, 2 * width, 0);
    for (index i = 0; i < std::ssize(*parts); ++i) sums[i % (2 * width)] += parts->data()[i];
  };
  return e;
}

}  // namespace

void add_norms(const job& j, entries& to) {
  if (j.sizes.back() % (4 * lanes) != 0) return;
  if (j.kind == op::rms_norm) add_norm<false>(j, to);
  if (j.kind == op::layer_norm) add_norm<true>(j, to);
  if (j.kind == op::softmax && j.sizes[0] % 16 == 0) to = {softmax<1>(j), softmax<16>(j)};
  if (j.kind == op::layer_norm_backward)
    to = {layer_norm_backward<false>(j), layer_norm_backward<true>(j)};
}

}  // namespace bench::by_hand
