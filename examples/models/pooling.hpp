// Makes one vector of the states of a sentence's tokens.
#pragma once

#include <weft/core.hpp>

#include "settings/sentences.hpp"

namespace models {

using namespace weft;

/// From `[batch, length, width]` to `[batch, width]`. `is_text` is false for padding.
inline tensor<float, 2> pooled(const tensor<float, 3>& x, const tensor<bool, 2>& is_text,
                               const sentence_settings& settings) {
  tensor<float, 2> vectors;
  if (settings.pools_first_token) {
    vectors = slice(x, all, 0);
  } else {
    vectors = sum<1>(where(unsqueeze<2>(is_text), x, 0)) / eval(sum<1>(is_text, keepdims));
  }
  if (settings.normalizes) vectors *= rsqrt(sum<1>(square(vectors), keepdims));
  return vectors;
}

}  // namespace models
