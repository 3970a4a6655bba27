// Convolution, attention and narrow weights in weft.
#include <weft/weft.hpp>

#include "entries.hpp"

namespace bench {
namespace {

using weft::view;

entry convolution(const job& j) {
  const convolution_sizes c(j);
  const auto channels_last = [&](auto* data, index side, index channels) {
    return weft::permute<0, 3, 1, 2>(view(data, c.batch, side, side, channels));
  };
  const auto x = channels_last(j.in(0), c.side, c.inputs);
  const auto y = channels_last(j.out(), c.out_side(), c.outputs);
  const auto w = pack(view(j.in(1), c.outputs, c.inputs / c.groups, c.kernel, c.kernel),
                      {.winograd = j.winograd});
  const auto norm = view(j.in(2), 4, c.outputs);
  const weft::tensor<float, 1> var = slice(norm, 1) + variance_offset;
  const weft::conv2d_options options{c.stride, c.padding(), 1, c.groups};
  return repeat("weft", [=, mean = slice(norm, 0), weight = slice(norm, 2), bias = slice(norm, 3)] {
    y = relu(batch_norm(conv2d(x, w, options), mean, var, weight, bias, norm_epsilon));
  });
}

entry attend(const job& j) {
  const auto [heads, queries, keys, dim] = j.shape<4>();
  return repeat("weft",
                [q = view(j.in(0), 1, heads, queries, dim), k = view(j.in(1), 1, heads, keys, dim),
                 v = view(j.in(2), 1, heads, keys, dim), y = view(j.out(), 1, heads, queries, dim),
                 causal = j.causal] { y = attention(q, k, v, {.causal = causal}); });
}

entry narrow_linear(const job& j) {
  const auto [batch, m, k, n] = j.shape<4>();
  const auto x = view(j.in(0), m, k);
  const auto w = view(j.in(1), n, k);
  const auto y = view(j.out(), m, n);
  const auto with = [&](auto weights) {
    return repeat("weft", [x, weights, y] { y = linear(x, weights); });
  };
  if (j.stored != weights::bf16)
    return with(quantize(w, {.bits = j.stored == weights::int8 ? 8 : 4}));
  const auto halves = pack(weft::cast<weft::bf16>(w));
  if (!j.narrow_a) return with(halves);
  return repeat("weft", [narrow = eval(weft::cast<weft::bf16>(x)), halves, y] {
    y = linear(narrow, halves);
  });
}

}  // namespace

entry weft_network(const job& j) {
  if (j.kind == op::convolution) return convolution(j);
  return j.kind == op::attention ? attend(j) : narrow_linear(j);
}

}  // namespace bench
