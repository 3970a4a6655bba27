#include "conversation.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

#include "../../support/config.hpp"
#include "llama.hpp"

namespace models {
namespace {

struct chat_form {
  /// A template of this form has both.
  std::string_view marks[2];
  std::string_view before_question, after_question, end_of_turn;
};

constexpr const char* chat_ml_marks = "<|im_start|><|im_end|>";

constexpr chat_form chat_forms[] = {
    {{"<|im_start|>", "<|im_end|>"},
     "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n<|im_start|>user\n",
     "<|im_end|>\n<|im_start|>assistant\n",
     "<|im_end|>"},
    {{"<|start_header_id|>", "<|eot_id|>"},
     "<|start_header_id|>system<|end_header_id|>\n\nYou are a helpful assistant.<|eot_id|>"
     "<|start_header_id|>user<|end_header_id|>\n\n",
     "<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n",
     "<|eot_id|>"},
    {{"[INST]", "[/INST]"}, "[INST] ", " [/INST]", ""},
    {{"<|user|>", "message['content'] + eos_token"},
     "<|system|>\nYou are a helpful assistant.</s>\n<|user|>\n",
     "</s>\n<|assistant|>\n",
     "</s>"}};

std::string template_in_folder(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "tokenizer_config.json";
  if (std::ifstream apart(folder / "chat_template.jinja"); apart)
    return {std::istreambuf_iterator<char>(apart), {}};
  return exists(path) ? config_file(path).get<std::string>("chat_template") : chat_ml_marks;
}

std::vector<std::int32_t> closing_tokens_in_folder(const std::filesystem::path& folder) {
  const config_file generation = config_file::or_empty(folder / "generation_config.json");
  const config_file config =
      generation.has("eos_token_id") ? generation : config_file(folder / "config.json");
  return config.list<std::int32_t>("eos_token_id");
}

}  // namespace

conversation::conversation(const std::filesystem::path& model) {
  std::string text;
  if (is_gguf(model)) {
    const weft::gguf_file file(model);
    for (const char* key : {"tokenizer.ggml.eos_token_id", "tokenizer.ggml.eot_token_id"}) {
      if (file.has_metadata(key)) closing_tokens.push_back(file.metadata<std::int32_t>(key));
    }
    const auto tokens = file.metadata<std::vector<std::string>>("tokenizer.ggml.tokens");
    if (!file.has_metadata("tokenizer.chat_template") &&
        std::ranges::count(tokens, "<|im_start|>") == 0)
      return;
    text = file.metadata<std::string>("tokenizer.chat_template", chat_ml_marks);
  } else {
    text = template_in_folder(model);
    closing_tokens = closing_tokens_in_folder(model);
  }
  for (const chat_form& form : chat_forms) {
    if (text.find(form.marks[0]) == text.npos || text.find(form.marks[1]) == text.npos) continue;
    before_question = form.before_question;
    after_question = form.after_question;
    end_of_turn = form.end_of_turn;
    return;
  }
  throw std::runtime_error(
      "cannot use '" + model.string() +
      "': its \"chat_template\" is not ChatML's, Llama 2's, Llama 3's or Zephyr's");
}

}  // namespace models
