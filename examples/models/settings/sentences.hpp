// How Sentence Transformers makes one vector of a text, as the files beside an encoder say.
// Whatever is not implemented is refused by name.
#pragma once

#include <filesystem>
#include <string>

class config_file;

namespace models {

/// Where a file is missing, the model is taken to be like all-MiniLM-L6-v2.
class sentence_settings {
 public:
  bool pools_first_token = false;  ///< If not, the mean of all.
  bool normalizes = false;         ///< Whether vectors get length 1 before they are multiplied.
  int most_tokens = 256;
  std::string query_prompt, document_prompt;  ///< What goes before each text.

  sentence_settings() = default;
  explicit sentence_settings(const std::filesystem::path& folder);

 private:
  void read_comparison(const config_file& config);

  /// Gives the pooling's configuration.
  config_file read_modules(const std::filesystem::path& folder);

  /// Newer files name the mode, and older ones have a flag for each.
  void read_pooling(const config_file& config);

  void read_text_rules(const std::filesystem::path& folder);
};

}  // namespace models
