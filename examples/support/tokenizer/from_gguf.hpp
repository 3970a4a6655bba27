// Reads the tokeniser in a GGUF file, and refuses every setting whose effect is not implemented.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <weft/io/gguf.hpp>

#include "description.hpp"

namespace tokenizing {

/// A list with a value for each token.
template <class T>
std::vector<T> per_token(const weft::gguf_file& file, const std::string& key, std::size_t tokens,
                         T otherwise) {
  auto values = file.metadata<std::vector<T>>(key, std::vector<T>(tokens, otherwise));
  if (values.size() != tokens)
    throw std::runtime_error("'" + key + "' does not have a value for each token");
  return values;
}

inline word_rule read_word_rule(const weft::gguf_file& file) {
  using enum word_rule;
  const std::map<std::string, word_rule> rules{{"gpt-2", gpt2},
                                               {"smollm", smollm},
                                               {"llama-bpe", llama3},
                                               {"llama3", llama3},
                                               {"llama-v3", llama3}};
  const auto name = file.metadata<std::string>("tokenizer.ggml.pre");
  require(rules.contains(name), "the pre-tokenizer '" + name + "'");
  return rules.at(name);
}

inline description read_description(const weft::gguf_file& file) {
  const auto model = file.metadata<std::string>("tokenizer.ggml.model");
  require(model == "gpt2" || model == "llama", "the model '" + model + "'");
  require(!file.metadata<bool>("tokenizer.ggml.remove_extra_whitespaces", false),
          "'remove_extra_whitespaces'");

  description result;
  const auto tokens = file.metadata<std::vector<std::string>>("tokenizer.ggml.tokens");
  const auto types = per_token(file, "tokenizer.ggml.token_type", tokens.size(), 1);
  for (std::size_t id = 0; id < tokens.size(); ++id) {
    result.tokens.add(tokens[id], static_cast<std::int32_t>(id));
    // These types are the unknown token, control tokens and users' own.
    if (types[id] >= 2 && types[id] <= 4 && !tokens[id].empty()) result.added.push_back(tokens[id]);
  }

  const bool is_scored = model == "llama";
  const bool starts_with_blank = file.metadata<bool>("tokenizer.ggml.add_space_prefix", is_scored);
  if (is_scored) {
    const auto scores = per_token(file, "tokenizer.ggml.scores", tokens.size(), 0.0F);
    require(std::ranges::none_of(scores, [](float score) { return std::isnan(score); }),
            "a score of NaN");
    result.model = scored_pieces{scores, starts_with_blank};
  } else {
    require(!starts_with_blank, "with this model, 'add_space_prefix'");
    byte_pairs pairs(result.tokens, read_word_rule(file));
    for (const auto& both : file.metadata<std::vector<std::string>>("tokenizer.ggml.merges"))
      pairs.add_merge(result.tokens, both);
    result.model = std::move(pairs);
  }
  if (file.metadata<bool>("tokenizer.ggml.add_bos_token",
                          is_scored || read_word_rule(file) == word_rule::llama3))
    result.before.push_back(file.metadata<std::int32_t>("tokenizer.ggml.bos_token_id"));
  if (file.metadata<bool>("tokenizer.ggml.add_eos_token", false))
    result.after.push_back(file.metadata<std::int32_t>("tokenizer.ggml.eos_token_id"));
  return result;
}

}  // namespace tokenizing
