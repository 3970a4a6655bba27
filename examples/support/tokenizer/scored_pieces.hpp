// SentencePiece's byte-pair encoding, as in Llama 2 and Mistral: the best-scoring piece forms
// first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "merging.hpp"
#include "unicode.hpp"
#include "vocabulary.hpp"

namespace tokenizing {

struct scored_pieces {
  /// How the vocabulary spells a blank: U+2581.
  static constexpr std::string_view blank = "\xE2\x96\x81";

  /// By id.
  std::vector<float> scores;
  bool starts_with_blank;

  void encode(const vocabulary& tokens, std::string_view text, token_ids& out) const {
    if (text.empty()) return;
    token_ids characters;
    if (starts_with_blank) add_character(tokens, blank, characters);
    while (!text.empty()) {
      const std::size_t bytes = first_character(text).bytes;
      add_character(tokens, text[0] == ' ' ? blank : text.substr(0, bytes), characters);
      text.remove_prefix(bytes);
    }
    const auto merge_of = [&](std::int32_t left, std::int32_t right) -> std::optional<merge> {
      const auto id = tokens.find(tokens.token_of(left) + tokens.token_of(right));
      if (!id) return std::nullopt;
      return merge{-scores[static_cast<std::size_t>(*id)], *id};
    };
    append_merged(characters, merge_of, out);
  }

  static std::string decode(std::string token) {
    if (token.size() == 6 && token.starts_with("<0x") && token.ends_with('>'))
      return {static_cast<char>(std::stoi(token.substr(3, 2), nullptr, 16))};
    for (auto at = token.find(blank); at != token.npos; at = token.find(blank, at))
      token.replace(at, blank.size(), " ");
    return token;
  }

 private:
  /// A character that has no token is spelt in bytes, such as "<0x0A>".
  static void add_character(const vocabulary& tokens, std::string_view bytes, token_ids& out) {
    if (const auto id = tokens.find(std::string(bytes))) return out.push_back(*id);
    constexpr const char* digits = "0123456789ABCDEF";
    for (const char byte : bytes)
      out.push_back(tokens.id_of({'<', '0', 'x', digits[byte >> 4 & 15], digits[byte & 15], '>'}));
  }
};

}  // namespace tokenizing
