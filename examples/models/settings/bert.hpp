// What the `config.json` of a BERT encoder says. Whatever `bert` would get wrong is refused by
// name.
#pragma once

#include <filesystem>

#include <weft/io/safetensors.hpp>

namespace models {

struct bert_settings {
  int layers, width, hidden_width, vocabulary, positions, segments, heads;
  double eps;

  explicit bert_settings(const std::filesystem::path& folder);

  weft::safetensors_file open_weights(const std::filesystem::path& folder) const;
};

}  // namespace models
