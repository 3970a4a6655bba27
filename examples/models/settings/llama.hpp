// What a Llama model's files say: a folder from Hugging Face, or a GGUF file. Whatever `llama`
// would get wrong is refused by name.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "../../support/checkpoint.hpp"

namespace models {

/// What a format calls the tensors.
struct llama_names {
  const char *table, *head, *final_norm, *layers;
  const char *attention_norm, *query, *key, *value, *output;
  const char *feed_forward_norm, *gate, *up, *down;

  static std::string of(const char* part) { return std::string(part) + ".weight"; }
  std::string of(const char* part, int layer) const {
    return layers + std::to_string(layer) + "." + of(part);
  }
};

struct llama_settings {
  llama_names names;
  int layers, width, hidden_width, vocabulary, heads, shared_heads, head_width;
  double eps, rope_base;
  /// By how much each pair of a head turns more slowly than `rope_base` says.
  std::vector<double> rope_divisors;
  bool rope_is_interleaved;
  bool shares_table;  ///< Whether the embeddings may also make the logits.

  /// For a text of up to `capacity` tokens.
  llama_settings(const std::filesystem::path& model, weft::index_t capacity);

  std::vector<double> rope_frequencies() const;

  weft::safetensors_file open_weights(const std::filesystem::path& folder) const;
  weft::gguf_file open_gguf(const std::filesystem::path& path) const;

 private:
  void read_config(const std::filesystem::path& folder, weft::index_t capacity);
  void read_metadata(const std::filesystem::path& path, weft::index_t capacity);
  tensor_shapes shapes(bool has_head) const;
};

/// Whether a model is one file, and not a folder.
inline bool is_gguf(const std::filesystem::path& model) {
  return is_regular_file(model) || (!exists(model) && model.extension() == ".gguf");
}

}  // namespace models
