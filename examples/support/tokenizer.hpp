// Turns text into token ids as Hugging Face's `tokenizers` does. Needs nlohmann-json and utf8proc.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tokenizer/description.hpp"

/// Byte-level BPE or BERT's WordPiece. A file's padding and truncation are not applied.
class tokenizer {
 public:
  /// Throws a `std::runtime_error` that names the file, if it is damaged or of another kind.
  explicit tokenizer(const std::filesystem::path& tokenizer_json) {
    try {
      std::ifstream in(tokenizer_json, std::ios::binary);
      if (!in) throw std::runtime_error("it cannot be opened");
      rules_ = tokenizing::read_description(tokenizing::json::parse(in));
    } catch (const std::exception& error) {
      throw std::runtime_error("cannot use the tokenizer '" + tokenizer_json.string() +
                               "': " + error.what());
    }
  }

  /// Recognises special tokens in the text, and adds those that the model wants around it.
  /// BPE encodes bytes that are not valid UTF-8 like any others, and WordPiece drops them.
  std::vector<std::int32_t> encode(std::string_view text) const {
    std::vector<std::int32_t> ids = rules_.before;
    std::size_t start = 0;
    for (std::size_t at = 0; at < text.size();) {
      const std::string_view special = added_token_starting(text.substr(at));
      if (special.empty()) {
        ++at;
        continue;
      }
      encode_plain(text.substr(start, at - start), ids);
      ids.push_back(id_of(special));
      start = at += special.size();
    }
    encode_plain(text.substr(start), ids);
    ids.insert(ids.end(), rules_.after.begin(), rules_.after.end());
    return ids;
  }

  /// The bytes of one token, which may be part of a character. A word piece keeps its "##".
  /// Throws `std::out_of_range` for an unknown id.
  std::string decode(std::int32_t id) const {
    const std::string& token = rules_.tokens.token_of(id);
    const bool is_spelt = std::holds_alternative<tokenizing::byte_pairs>(rules_.model) &&
                          std::count(rules_.added.begin(), rules_.added.end(), token) == 0;
    return is_spelt ? tokenizing::spelt_bytes(token) : token;
  }

  /// Takes a token as the file spells it, such as "<|im_end|>". Throws `std::out_of_range`.
  std::int32_t id_of(std::string_view token) const {
    return rules_.tokens.id_of(std::string(token));
  }

 private:
  /// The longest, or nothing.
  std::string_view added_token_starting(std::string_view text) const {
    std::string_view longest;
    for (const std::string& token : rules_.added) {
      if (token.size() > longest.size() && text.starts_with(token)) longest = token;
    }
    return longest;
  }

  void encode_plain(std::string_view text, std::vector<std::int32_t>& ids) const {
    if (const auto* pairs = std::get_if<tokenizing::byte_pairs>(&rules_.model)) {
      pairs->encode(text, ids);
    } else {
      std::get<tokenizing::word_pieces>(rules_.model).encode(rules_.tokens, text, ids);
    }
  }

  tokenizing::description rules_;
};
