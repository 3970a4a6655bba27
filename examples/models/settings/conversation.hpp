// How a model wants a question put, and how it ends its answer.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace models {

struct conversation {
  std::string_view before_question, after_question;
  /// A token that ends a turn, if the form has one of its own.
  std::string_view end_of_turn;
  /// The tokens after which the model has no more to say.
  std::vector<std::int32_t> closing_tokens;

  /// Knows the common forms by the marks in the model's chat template, and refuses any other. A
  /// GGUF file with no template and no tokens of ChatML just continues the text.
  explicit conversation(const std::filesystem::path& model);
};

}  // namespace models
