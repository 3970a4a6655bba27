// Rows times weights by hand. The weights are converted and laid out before the timing starts.
#include <bit>
#include <cmath>
#include <cstdint>

#include "tile.hpp"

namespace bench::by_hand {
namespace {

constexpr index width = tile_cols<float>;

/// Dot products of one row with `Streams` rows of weights that lie far apart.
template <index Streams, class Weight>
entry one_row(const job& j, const buffer<Weight>& weights) {
  return shared(
      j, std::to_string(Streams) + " streams", j.sizes[3], Streams, [=](index first, index count) {
        const index k = j.sizes[2];
        const index apart = count / Streams;
        const Weight* const w = std::is_same_v<Weight, float> ? j.in<Weight>(1) : weights.data();
        for (index col = first; col < first + apart; ++col) {
          vec sums[Streams]{};
          for (index p = 0; p < k; p += lanes)
            each<Streams>([&](index s) {
              sums[s] += load(w + (col + s * apart) * k + p) * load(j.in(0) + p);
            });
          each<Streams>([&](index s) { j.out()[col + s * apart] = total(sums[s]); });
        }
      });
}

/// Panels of `width` outputs, in which `value(output, p)` is row `p` of `depth`.
template <class Weight, class F>
buffer<Weight> panels(index outputs, index depth, F value) {
  buffer<Weight> packed(outputs * depth);
  for (index i = 0; i < outputs * depth; ++i)
    packed.data()[i] =
        static_cast<Weight>(value(i / (width * depth) * width + i % width, i / width % depth));
  return packed;
}

/// Each panel meets all the rows of `a`, `step` of its own rows at a time.
template <class Weight, class Add = add_product>
entry by_panels(const job& j, const buffer<float>& a, const buffer<Weight>& weights, index depth,
                index step, Add add = {}) {
  return shared(j, "panels", j.sizes[3], width, [=](index first, index count) {
    const index n = j.sizes[3];
    for (index col = first; col < first + count; col += width) {
      for (index done = 0; done < depth; done += step) {
        in_tiles(j.sizes[1], [&](index row, auto height) {
          const float* const x = a.data() + row * depth + done;
          float* const y = j.out() + row * n + col;
          tile<float, height> t;
          if (done > 0) t.for_each([&](index r, index i, vec& sum) { sum = load(y + r * n + i); });
          t.template multiply<true>(
              std::min(step, depth - done), [&](index r, index p) { return x[r * depth + p]; },
              weights.data() + col * depth + done * width, width, add);
          t.for_each([&](index r, index i, vec sum) { store(y + r * n + i, sum); });
        });
      }
    }
  });
}

template <class Weight>
void add_floating(const job& j, entries& to) {
  const auto [batch, m, k, n] = j.shape<4>();
  if (m == 1) {
    const index count = std::is_same_v<Weight, float> ? 0 : k * n;
    const buffer<Weight> converted(count);
    std::transform(j.in(1), j.in(1) + count, converted.data(), [](float x) { return Weight(x); });
    to = {one_row<4>(j, converted), one_row<8>(j, converted)};
    return;
  }
  const buffer<float> a(m * k);
  std::copy_n(j.in(0), m * k, a.data());
  const auto packed =
      panels<Weight>(n, k, [&](index col, index p) { return j.in(1)[col * j.sizes[2] + p]; });
  to = {by_panels(j, a, packed, k, 64), by_panels(j, a, packed, k, k)};
}

#if defined(__AVX512BF16__)
/// Each `float` here holds two `bf16`s.
void add_paired(const job& j, entries& to) {
  const auto pair_at = [](const float* x) {
    return std::bit_cast<float>(weft::bf16(x[0]).bits | std::uint32_t{weft::bf16(x[1]).bits} << 16);
  };
  const index depth = j.sizes[2] / 2;
  const buffer<float> a(j.sizes[1] * depth);
  for (index i = 0; i < j.sizes[1] * depth; ++i) a.data()[i] = pair_at(j.in(0) + 2 * i);
  const auto packed = panels<float>(j.sizes[3], depth, [&](index col, index p) {
    return pair_at(j.in(1) + 2 * (col * depth + p));
  });
  to.push_back(by_panels(j, a, packed, depth, depth, [](vec& sum, vec x, vec y) {
    sum = _mm512_dpbf16_ps(sum, std::bit_cast<__m512bh>(x), std::bit_cast<__m512bh>(y));
  }));
}
#else
void add_paired(const job& j, entries& to) { add_floating<weft::bf16>(j, to); }
#endif

#if defined(__AVX2__)
using pairs = vec_of<std::int32_t>;

WEFT_INLINE void add_pairs(pairs& sum, pairs a, pairs b) {
#if defined(__AVX512VNNI__)
  __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#else
  __asm__("vpmaddwd %2, %1, %1\n\tvpaddd %1, %0, %0" : "+v"(sum), "+v"(a) : "v"(b));
#endif
}

/// As in weft, 32 weights share a scale, and the rows are rounded to 16 bits. Unlike there, the
/// rows have one scale, and are rounded before the timing starts.
template <index Bits, index Rows>
entry quantized(const job& j) {
  constexpr index zero = 1 << (Bits - 1);
  constexpr float unit = 32767;
  const index k = j.sizes[2];
  const index n = j.sizes[3];
  const auto step_of = [](const float* w) {
    const float extreme =
        *std::max_element(w, w + 32, [](float a, float b) { return std::abs(a) < std::abs(b); });
    return weft::bf16(extreme / -zero);
  };
  const auto steps = panels<weft::bf16>(
      n, k / 32, [&](index col, index g) { return step_of(j.in(1) + col * k + 32 * g); });
  const auto codes = panels<std::int32_t>(n, k * Bits / 32, [&](index col, index word) {
    const float* const w = j.in(1) + col * k + word * 32 / Bits;
    const float step = steps.data()[(col / width * k / 32 + word / Bits) * width + col % width];
    std::uint32_t bits = 0;
    for (index i = 0; i < 32 / Bits; ++i) {
      const auto code = std::clamp<index>(std::lround(w[i] / step) + zero, 0, 2 * zero - 1);
      bits |= static_cast<std::uint32_t>(code) << (i % 2 * 16 + i / 2 * Bits);
    }
    return bits;
  });
  const buffer<std::int32_t> x(j.sizes[1] * k / 2);
  const buffer<std::int32_t> starts(j.sizes[1] * k / 32);
  for (index i = 0; i < j.sizes[1] * k; ++i) {
    const auto rounded = static_cast<std::int32_t>(std::lround(j.in(0)[i] * unit));
    x.data()[i / 2] |= (rounded & 0xFFFF) << (i % 2 * 16);
    starts.data()[i / 32] -= static_cast<std::int32_t>(zero * rounded);
  }
  return shared(j, "16-bit rows", n, width, [=](index first, index count) {
    const index groups = k / 32;
    for (index col = first; col < first + count; col += width) {
      for (index row = 0; row < j.sizes[1]; row += Rows) {
        tile<float, Rows> t;
        for (index g = 0; g < groups; ++g) {
          const std::int32_t* const words = codes.data() + (col * groups + g * width) * Bits;
          const std::int32_t* const steps_of_rows = x.data() + (row * groups + g) * 16;
          pairs totals[Rows][tile_vectors];
          each<Rows * tile_vectors>([&](index i) {
            totals[i % Rows][i / Rows] = splat(starts.data()[(row + i % Rows) * groups + g]);
          });
          each<16 * tile_vectors>([&](index i) {
            const index p = i / tile_vectors;
            const std::int32_t* const at = words + p * Bits / 16 * width + i % tile_vectors * lanes;
            if (p * Bits % 16 == 0 && i * lanes % line_floats == 0) __builtin_prefetch(at + 2048);
            const pairs w = load(at) >> static_cast<int>(p * Bits % 16) &
                            std::int32_t{(2 * zero - 1) * 0x10001};
            each<Rows>([&](index r) {
              add_pairs(totals[r][i % tile_vectors], w, splat(steps_of_rows[r * groups * 16 + p]));
            });
          });
          t.for_each([&](index r, index i, vec& sum) {
            sum += __builtin_convertvector(totals[r][i / lanes], vec) *
                   load(steps.data() + col * groups + g * width + i);
          });
        }
        t.for_each([&](index r, index i, vec sum) {
          store(j.out() + (row + r) * n + col + i, sum / unit);
        });
      }
    }
  });
}

template <index Bits>
void add_quantized(const job& j, entries& to) {
  if (j.sizes[1] == 1) to = {quantized<Bits, 1>(j)};
  if (j.sizes[1] % 4 == 0) to = {quantized<Bits, 4>(j)};
}
#else
template <index Bits>
void add_quantized(const job& /*j*/, entries& /*to*/) {}
#endif

}  // namespace

void add_weights(const job& j, entries& to) {
  if (j.kind != op::linear || j.sizes[2] % 32 != 0 || j.sizes[3] % width != 0) return;
  switch (j.stored) {
    case weights::full: return add_floating<float>(j, to);
    case weights::bf16: return j.narrow_a ? add_paired(j, to) : add_floating<weft::bf16>(j, to);
    case weights::int8: return add_quantized<8>(j, to);
    case weights::int4: return add_quantized<4>(j, to);
  }
}

}  // namespace bench::by_hand
