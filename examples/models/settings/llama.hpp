// What the files beside a Llama model say. Whatever `llama` would get wrong is refused by name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include <weft/io/safetensors.hpp>

namespace models {

struct llama_settings {
  int layers, width, hidden_width, vocabulary, heads, shared_heads, head_width;
  double eps, rope_base;
  bool shares_table;  ///< Whether the embeddings may also make the logits.

  /// For a text of up to `capacity` tokens.
  llama_settings(const std::filesystem::path& folder, weft::index_t capacity);

  weft::safetensors_file open_weights(const std::filesystem::path& folder) const;
};

/// Refuses a model that is known not to take conversations in the form that `chat` writes, ChatML.
void check_chat_template(const std::filesystem::path& folder);

/// The tokens after which the model has no more to say.
std::vector<std::int32_t> closing_tokens(const std::filesystem::path& folder);

}  // namespace models
