// The Llama decoder (Touvron et al., 2023).
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <type_traits>
#include <vector>

#include <weft/io/gguf.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/weft.hpp>

#include "settings/llama.hpp"

namespace models {

using namespace weft;

/// `Weights` is `packed<bf16, 2>` or `quantized`. It remembers the tokens that it has been given.
template <class Weights>
class llama {
 public:
  /// `model` is a folder, whose weights `options` may round, or a GGUF file, which needs
  /// `quantized`. The cache has room for `capacity` tokens.
  llama(const std::filesystem::path& model, index_t capacity, const quantize_options& options = {})
      : settings_(model, capacity), options_(options) {
    if constexpr (is_quantized) {
      is_gguf(model) ? load(settings_.open_gguf(model), capacity)
                     : load(settings_.open_weights(model), capacity);
    } else {
      load(settings_.open_weights(model), capacity);
    }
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

  /// The logits of the token after `tokens`.
  tensor<float, 1> next_logits(const tensor_view<const std::int32_t, 1>& tokens) {
    return linear(slice(read(tokens), -1), head_);
  }

  /// The likeliest token after `tokens`.
  std::int32_t predict(const tensor_view<const std::int32_t, 1>& tokens) {
    return static_cast<std::int32_t>(argmax(next_logits(tokens)).item());
  }

  void forget() { length_ = 0; }

 private:
  static constexpr bool is_quantized = std::is_same_v<Weights, quantized>;
  /// Beside the error of quantized weights, that of a 16-bit cache is lost.
  using cached = std::conditional_t<is_quantized, f16, float>;

  struct layer {
    tensor<float, 1> attention_norm, feed_forward_norm;
    Weights query, key, value, output, gate, up, down;
    tensor<cached, 4> keys, values;  // [1, shared heads, capacity, dim]
  };

  tensor<float, 2> self_attention(layer& l, const tensor<float, 2>& x,
                                  const tensor<index_t, 1>& positions) const {
    const index_t length = x.extent(0);
    const auto heads = [&](const Weights& w) {
      return transpose<1, 2>(reshape(eval(linear(x, w)), 1, length, -1, l.keys.extent(3)));
    };
    const auto turned = [&](const Weights& w) {
      return eval(
          rope(heads(w), positions, frequencies_, {.interleaved = settings_.rope_is_interleaved}));
    };
    index_copy<2>(l.keys, positions, turned(l.key));
    index_copy<2>(l.values, positions, heads(l.value));
    const range known(0, length_ + length);
    const auto mixed = attention(turned(l.query), slice(l.keys, all, all, known),
                                 slice(l.values, all, all, known), {.causal = true});
    return reshape(transpose<1, 2>(mixed), length, -1);
  }

  static quantized matrix(const gguf_file& file, const std::string& name) {
    return file.weights(name);
  }

  Weights matrix(const safetensors_file& file, const std::string& name) const {
    const tensor_view<const bf16, 2> weights =
        file.holds<bf16>(name) ? file.view<bf16, 2>(name)
                               : tensor_view<const bf16, 2>(file.get<bf16, 2>(name));
    if constexpr (is_quantized) {
      return quantize(weights, options_);
    } else {
      return pack(weights);
    }
  }

  template <class File>
  void load(const File& file, index_t capacity) {
    const llama_names& names = settings_.names;
    table_ = matrix(file, llama_names::of(names.table));
    head_ = file.contains(llama_names::of(names.head)) ? matrix(file, llama_names::of(names.head))
                                                       : table_;
    final_norm_ = file.template get<float, 1>(llama_names::of(names.final_norm));
    const std::vector<double> frequencies = settings_.rope_frequencies();
    frequencies_ = view(frequencies);
    for (int i = 0; i < settings_.layers; ++i) {
      const auto norm = [&](const char* part) {
        return file.template get<float, 1>(names.of(part, i));
      };
      const auto weights = [&](const char* part) { return matrix(file, names.of(part, i)); };
      layers_.push_back({norm(names.attention_norm), norm(names.feed_forward_norm),
                         weights(names.query), weights(names.key), weights(names.value),
                         weights(names.output), weights(names.gate), weights(names.up),
                         weights(names.down),
                         empty<cached>(1, settings_.shared_heads, capacity, settings_.head_width),
                         empty<cached>(1, settings_.shared_heads, capacity, settings_.head_width)});
    }
    default_memory_pool().trim();
  }

  llama_settings settings_;
  quantize_options options_;
  Weights table_, head_;
  std::vector<layer> layers_;
  tensor<float, 1> final_norm_;
  tensor<double, 1> frequencies_;
  index_t length_ = 0;
};

}  // namespace models
