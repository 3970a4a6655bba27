// The Llama decoder (Touvron et al., 2023), as SmolLM2 uses it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <type_traits>
#include <vector>

#include <weft/io/safetensors.hpp>
#include <weft/weft.hpp>

#include "settings/llama.hpp"

namespace models {

using namespace weft;

/// `Weights` is `packed<bf16, 2>` or `quantized`. It remembers the tokens that it has been given.
template <class Weights>
class llama {
 public:
  /// The cache has room for `capacity` tokens.
  llama(const std::filesystem::path& folder, index_t capacity) : settings_(folder, capacity) {
    load(settings_.open_weights(folder), capacity);
  }

  /// The state of each of `tokens`, which follow those given so far: `[length, width]`.
  tensor<float, 2> read(const tensor_view<const std::int32_t, 1>& tokens) {
    const auto positions = arange<index_t>(length_, length_ + tokens.size());
    tensor<float, 2> x = embedding(table_, tokens);
    for (layer& l : layers_) {
      x += linear(self_attention(l, rms_norm(x, l.attention_norm, settings_.eps), positions),
                  l.output);
      const tensor<float, 2> h = rms_norm(x, l.feed_forward_norm, settings_.eps);
      x += linear(silu(linear(h, l.gate)) * linear(h, l.up), l.down);
    }
    length_ += tokens.size();
    return rms_norm(x, final_norm_, settings_.eps);
  }

  /// How strongly each token of the vocabulary is expected to follow each state in `x`.
  auto logits(const tensor_view<const float, 2>& x) const { return linear(x, head_); }

  /// The likeliest token after `tokens`.
  std::int32_t predict(const tensor_view<const std::int32_t, 1>& tokens) {
    const auto last = slice(read(tokens), range(-1, none));
    return static_cast<std::int32_t>(argmax(logits(last)).item());
  }

  void forget() { length_ = 0; }

 private:
  static constexpr bool is_quantized = std::is_same_v<Weights, quantized>;
  /// Beside the error of 8-bit weights, that of a 16-bit cache is lost.
  using cached = std::conditional_t<is_quantized, f16, float>;

  struct layer {
    tensor<float, 1> attention_norm, feed_forward_norm;
    Weights query_key_value, output, gate, up, down;
    tensor<cached, 4> keys, values;  // [1, shared heads, capacity, dim]
  };

  tensor<float, 2> self_attention(layer& l, const tensor<float, 2>& x,
                                  const tensor<index_t, 1>& positions) const {
    const index_t length = x.extent(0);
    const index_t dim = l.keys.extent(3);
    const auto projected = eval(linear(x, l.query_key_value));
    const auto heads = transpose<1, 2>(reshape(projected, 1, length, -1, dim));
    const index_t queries = settings_.heads;
    const index_t turning = queries + settings_.shared_heads;  // the queries and the keys
    const auto turned =
        eval(rope(slice(heads, all, range(0, turning)), positions, {settings_.rope_base}));

    index_copy<2>(l.keys, positions, slice(turned, all, range(queries, none)));
    index_copy<2>(l.values, positions, slice(heads, all, range(turning, none)));
    const range known(0, length_ + length);
    const auto mixed =
        attention(slice(turned, all, range(0, queries)), slice(l.keys, all, all, known),
                  slice(l.values, all, all, known), {.causal = true});
    return reshape(transpose<1, 2>(mixed), length, -1);
  }

  static Weights laid_out(const tensor_view<const bf16, 2>& weights) {
    if constexpr (is_quantized) {
      return quantize(weights);
    } else {
      return pack(weights);
    }
  }

  void load(const safetensors_file& file, index_t capacity) {
    const auto matrix = [&](const std::string& name) -> tensor_view<const bf16, 2> {
      if (file.holds<bf16>(name + ".weight")) return file.view<bf16, 2>(name + ".weight");
      return file.get<bf16, 2>(name + ".weight");
    };
    table_ = laid_out(matrix("model.embed_tokens"));
    head_ = file.contains("lm_head.weight") ? laid_out(matrix("lm_head")) : table_;
    final_norm_ = file.get<float, 1>("model.norm.weight");
    for (int i = 0; i < settings_.layers; ++i) {
      const std::string at = "model.layers." + std::to_string(i) + ".";
      layers_.push_back(
          {file.get<float, 1>(at + "input_layernorm.weight"),
           file.get<float, 1>(at + "post_attention_layernorm.weight"),
           laid_out(eval(concat<0>(matrix(at + "self_attn.q_proj"), matrix(at + "self_attn.k_proj"),
                                   matrix(at + "self_attn.v_proj")))),
           laid_out(matrix(at + "self_attn.o_proj")), laid_out(matrix(at + "mlp.gate_proj")),
           laid_out(matrix(at + "mlp.up_proj")), laid_out(matrix(at + "mlp.down_proj")),
           empty<cached>(1, settings_.shared_heads, capacity, settings_.head_width),
           empty<cached>(1, settings_.shared_heads, capacity, settings_.head_width)});
    }
    default_memory_pool().trim();
  }

  llama_settings settings_;
  Weights table_, head_;
  std::vector<layer> layers_;
  tensor<float, 1> final_norm_;
  index_t length_ = 0;
};

}  // namespace models
