// The BERT encoder (Devlin et al., 2018), with the pooling of Sentence-BERT.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <weft/io/safetensors.hpp>
#include <weft/weft.hpp>

#include "pooling.hpp"
#include "settings/bert.hpp"

namespace models {

using namespace weft;

/// `[batch, length, width]`.
using states = tensor<float, 3>;

struct dense {
  packed<float, 2> weight;
  tensor<float, 1> bias;

  auto operator()(const expression auto& x) const { return linear(x, weight, bias); }
};

struct norm {
  tensor<float, 1> weight, bias;
  double eps = 0;

  auto operator()(const states& x) const { return layer_norm(x, weight, bias, eps); }
};

class bert {
 public:
  /// Fills a row of tokens after its text has ended.
  static constexpr std::int32_t padding = -1;

  explicit bert(const std::filesystem::path& folder) : sentences_(folder) {
    const bert_settings settings(folder);
    heads_ = settings.heads;
    const safetensors_file file = settings.open_weights(folder);
    const auto dense_at = [&](const std::string& name) {
      return dense{pack(file.view<float, 2>(name + ".weight")), file.get<float, 1>(name + ".bias")};
    };
    const auto norm_at = [&](const std::string& name) {
      return norm{file.get<float, 1>(name + ".LayerNorm.weight"),
                  file.get<float, 1>(name + ".LayerNorm.bias"), settings.eps};
    };
    words_ = file.get<float, 2>("embeddings.word_embeddings.weight");
    // Every token belongs to the first segment.
    positions_ = file.view<float, 2>("embeddings.position_embeddings.weight") +
                 slice(file.view<float, 2>("embeddings.token_type_embeddings.weight"), 0);
    embedding_norm_ = norm_at("embeddings");
    for (int i = 0; i < settings.layers; ++i) {
      const std::string at = "encoder.layer." + std::to_string(i) + ".";
      layers_.push_back({dense_at(at + "attention.self.query"), dense_at(at + "attention.self.key"),
                         dense_at(at + "attention.self.value"),
                         dense_at(at + "attention.output.dense"),
                         dense_at(at + "intermediate.dense"), dense_at(at + "output.dense"),
                         norm_at(at + "attention.output"), norm_at(at + "output")});
    }
  }

  const sentence_settings& sentences() const { return sentences_; }

  /// A vector for each row of `[batch, length]` tokens.
  tensor<float, 2> embed(const tensor<std::int32_t, 2>& tokens) const {
    const tensor<bool, 2> is_text = tokens != padding;
    states x = embedding(words_, where(is_text, tokens, 0)) +
               slice(positions_, range(0, tokens.extent(1)));
    x = embedding_norm_(x);
    for (const layer& l : layers_) {
      x += l.output(self_attention(l, x, is_text));
      x = l.attention_norm(x);
      x += l.contract(gelu(l.expand(x)));
      x = l.feed_forward_norm(x);
    }
    return pooled(x, is_text, sentences_);
  }

 private:
  struct layer {
    dense query, key, value, output, expand, contract;
    norm attention_norm, feed_forward_norm;
  };

  states self_attention(const layer& l, const states& x, const tensor<bool, 2>& is_text) const {
    const auto heads = [&](const dense& projection) {
      return transpose<1, 2>(reshape(eval(projection(x)), x.extent(0), x.extent(1), heads_, -1));
    };
    const auto mixed = attention(heads(l.query), heads(l.key), heads(l.value),
                                 slice(is_text, all, newaxis, newaxis));
    return reshape(transpose<1, 2>(mixed), x.shape());
  }

  sentence_settings sentences_;
  tensor<float, 2> words_, positions_;
  norm embedding_norm_;
  std::vector<layer> layers_;
  index_t heads_;
};

}  // namespace models
