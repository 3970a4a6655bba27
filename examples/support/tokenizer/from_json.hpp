// Reads a `tokenizer.json`, and refuses every setting whose effect is not implemented.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>

#include <nlohmann/json.hpp>

#include "description.hpp"

namespace tokenizing {

using json = nlohmann::json;

/// Null if the object lacks the key.
inline const json& field(const json& object, const char* key) {
  static const json missing;
  return object.contains(key) ? object.at(key) : missing;
}

template <class T>
T setting(const json& object, const char* key, const T& otherwise) {
  return field(object, key).is_null() ? otherwise : object.at(key).get<T>();
}

inline std::string type_of(const json& part) { return setting<std::string>(part, "type", "none"); }

inline void require_off(const json& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    const json& value = field(object, key);
    const bool is_blank = value.is_string() && value.get<std::string>().empty();
    require(value.is_null() || value == false || value == 0 || is_blank,
            "the setting '" + std::string(key) + "'");
  }
}

inline void require_type(const json& part, const std::string& role, const char* type) {
  require(type_of(part) == type, "with this model, the " + role + " '" + type_of(part) + "'");
}

inline byte_pairs read_byte_pairs(const json& root, const vocabulary& tokens) {
  const json& model = root.at("model");
  require_off(model, {"dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix",
                      "byte_fallback", "ignore_merges"});
  require_type(field(root, "normalizer"), "normalizer", "none");
  if (!field(root, "decoder").is_null()) require_type(root.at("decoder"), "decoder", "ByteLevel");

  const json& splitter = field(root, "pre_tokenizer");
  const json steps =
      type_of(splitter) == "Sequence" ? splitter.at("pretokenizers") : json::array({splitter});
  const bool splits_digits = steps.size() > 1;
  if (splits_digits) {
    require_type(steps.at(0), "pre_tokenizer", "Digits");
    require(setting(steps.at(0), "individual_digits", false), "keeping digits together");
  }
  require(steps.size() == 1 || steps.size() == 2, "this sequence of pre_tokenizers");
  require_type(steps.back(), "pre_tokenizer", "ByteLevel");
  require_off(steps.back(), {"add_prefix_space"});
  require(setting(steps.back(), "use_regex", true), "ByteLevel without 'use_regex'");

  byte_pairs pairs(tokens, splits_digits ? word_rule::smollm : word_rule::gpt2);
  for (const json& merge : model.at("merges")) {
    if (merge.is_array()) {
      pairs.add_merge(tokens, merge.at(0).get<std::string>(), merge.at(1).get<std::string>());
    } else {
      pairs.add_merge(tokens, merge.get<std::string>());
    }
  }
  return pairs;
}

inline word_pieces read_word_pieces(const json& root, const vocabulary& tokens) {
  const json& model = root.at("model");
  const json& normalizer = field(root, "normalizer");
  require_type(normalizer, "normalizer", "BertNormalizer");
  require_type(field(root, "pre_tokenizer"), "pre_tokenizer", "BertPreTokenizer");
  const bool lowers_case = setting(normalizer, "lowercase", true);
  return {.cleans = setting(normalizer, "clean_text", true),
          .splits_ideographs = setting(normalizer, "handle_chinese_chars", true),
          .strips_accents = setting(normalizer, "strip_accents", lowers_case),
          .lowers_case = lowers_case,
          .continuation = model.at("continuing_subword_prefix").get<std::string>(),
          .longest_word = model.at("max_input_chars_per_word").get<std::size_t>(),
          .unknown = tokens.id_of(model.at("unk_token").get<std::string>())};
}

inline void read_post_processor(const json& processor, description& into) {
  const std::string type = type_of(processor);
  if (type == "none" || type == "ByteLevel") return;
  if (type == "BertProcessing") {
    into.before.push_back(processor.at("cls").at(1).get<std::int32_t>());
    into.after.push_back(processor.at("sep").at(1).get<std::int32_t>());
    return;
  }
  require_type(processor, "post_processor", "TemplateProcessing");
  int texts = 0;
  for (const json& step : processor.at("single")) {
    for (const json& part : step) require_off(part, {"type_id"});
    if (step.contains("Sequence")) {
      ++texts;
      continue;
    }
    const auto name = step.at("SpecialToken").at("id").get<std::string>();
    for (const json& id : processor.at("special_tokens").at(name).at("ids"))
      (texts == 0 ? into.before : into.after).push_back(id.get<std::int32_t>());
  }
  require(texts == 1, "a template that does not hold the text once");
}

inline description read_description(const json& root) {
  if (!field(root, "model").is_object()) throw std::runtime_error("it describes no tokenizer");
  const json& model = root.at("model");
  // Older files leave the model's type out.
  const std::string type = model.contains("type")        ? type_of(model)
                           : model.contains("merges")    ? "BPE"
                           : model.contains("unk_token") ? "WordPiece"
                                                         : "Unigram";
  require(type == "BPE" || type == "WordPiece", "the model '" + type + "'");

  description result;
  for (const auto& token : model.at("vocab").items())
    result.tokens.add(token.key(), token.value().get<std::int32_t>());
  if (type == "BPE") {
    result.model = read_byte_pairs(root, result.tokens);
  } else {
    result.model = read_word_pieces(root, result.tokens);
  }
  for (const json& token : field(root, "added_tokens")) {
    require_off(token, {"single_word", "lstrip", "rstrip"});
    if (type == "WordPiece") require_off(token, {"normalized"});
    result.added.push_back(token.at("content").get<std::string>());
    require(!result.added.back().empty(), "an empty added token");
    result.tokens.add(result.added.back(), token.at("id").get<std::int32_t>());
  }
  read_post_processor(field(root, "post_processor"), result);
  return result;
}

}  // namespace tokenizing
