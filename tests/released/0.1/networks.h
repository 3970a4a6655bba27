// The neural-network operators, with each of their options.
#pragma once

#include "record.h"

namespace released {

inline void networks() {
  const auto x = eighths(2, 6);
  const auto w = eighths(3, 6);
  const auto scale = eighths(6);
  const tensor<float, 1> bias{0.5, 1, 2};
  const tensor<int, 1> ids{2, 0};
  NEAR(sums, softmax(x));
  NEAR(sums, log_softmax<0>(x));
  NEAR(sums, rms_norm(x, scale, 1e-5));
  NEAR(sums, layer_norm(x, scale, scale, 1e-5));
  NEAR(sums, rope(x, ids));
  NEAR(sums, rope(x, ids, {.base = 100, .interleaved = true}));
  NEAR(sums, rope(x, ids, bias, {.interleaved = true}));
  EXACT(embedding(w, ids));

  const packed<float, 2> laid_out = pack(w);
  const quantized rounded = quantize(w);
  NOTE(listed(laid_out.shape()), laid_out.extent(0), laid_out.size(), laid_out.bytes() >= 72);
  NOTE(listed(rounded.shape()), rounded.extent(0), rounded.size(), rounded.bytes() > 0);
  EXACT(linear(x, w));
  EXACT(linear(x, laid_out, bias));
  EXACT(linear(x, pack(eighths<bf16>(3, 6))));
  NEAR(sums, linear(x, rounded));
  EXACT(embedding(laid_out, ids));
  EXACT(embedding(rounded, ids));

  const auto q = eighths(1, 2, 2, 4);
  const auto k = eighths(1, 1, 3, 4);
  const auto v = eighths(1, 1, 3, 2);
  NEAR(sums, attention(q, k, v));
  NEAR(sums, attention(q, k, v, {.causal = true, .scale = 0.25}));
  NEAR(sums, attention(q, k, v, tensor<bool, 2>{{true, false, true}, {false, false, false}}));
  NEAR(sums, attention(q, k, v, bias));

  const auto image = eighths(1, 3, 5, 4);
  const auto filters = eighths(3, 3, 2, 2);
  NEAR(sums, batch_norm(image, bias, bias, bias, bias, 1e-5));
  EXACT(conv2d(image, filters));
  EXACT(conv2d(image, eighths(3, 1, 2, 2),
               {.stride = {2, 1}, .padding = 1, .dilation = 2, .groups = 3}));
  EXACT(conv2d(image, pack(filters), bias, {.stride = 2}));
  EXACT(max_pool2d(image, {.kernel = 2}));
  EXACT(max_pool2d(image,
                   {.kernel = 2, .stride = 2, .padding = 1, .ceil_mode = true, .dilation = 2}));
  NEAR(sums, avg_pool2d(image, {.kernel = {3, 2}, .padding = 1}));
  NEAR(sums, avg_pool2d(image, {.kernel = 3, .padding = 1, .count_include_pad = false}));
  NEAR(sums, adaptive_avg_pool2d(image, 2, 3));
}

}  // namespace released
