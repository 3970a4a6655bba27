// Byte-level byte-pair encoding, as in GPT-2, SmolLM2 and Llama 3.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>

#include "merging.hpp"
#include "vocabulary.hpp"
#include "words.hpp"

namespace tokenizing {

/// A vocabulary spells a visible Latin-1 byte as itself, and numbers the others from 256 up.
inline constexpr std::array<char32_t, 256> byte_spellings = [] {
  std::array<char32_t, 256> spellings{};
  char32_t spare = 256;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool is_visible = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
    spellings[byte] = is_visible ? byte : spare++;
  }
  return spellings;
}();

inline std::string spelling_of(std::string_view bytes) {
  std::u32string codes;
  for (const char byte : bytes) codes += byte_spellings[static_cast<unsigned char>(byte)];
  return to_utf8(codes);
}

/// The bytes that a token of the vocabulary spells, or the token itself if it spells none.
inline std::string spelt_bytes(const std::string& token) {
  const std::u32string_view spellings(byte_spellings.data(), byte_spellings.size());
  std::string bytes;
  for (const char32_t code : from_utf8(token)) {
    const std::size_t byte = spellings.find(code);
    if (byte == std::u32string_view::npos) return token;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

/// SmolLM2's is GPT-2's, but each numeral is a word. With Llama 3's, a word that is a token is not
/// built by merges.
enum class word_rule { gpt2, smollm, llama3 };

class byte_pairs {
 public:
  byte_pairs(const vocabulary& tokens, word_rule rule) : rule_(rule) {
    for (std::size_t byte = 0; byte < 256; ++byte)
      byte_ids_[byte] = tokens.find(to_utf8({&byte_spellings[byte], 1}));
  }

  /// Merges that are added earlier apply earlier.
  void add_merge(const vocabulary& tokens, const std::string& left, const std::string& right) {
    merges_[key(tokens.id_of(left), tokens.id_of(right))] = {next_rank_++,
                                                             tokens.id_of(left + right)};
  }

  /// Takes the two tokens with a blank between them.
  void add_merge(const vocabulary& tokens, const std::string& both) {
    const std::size_t gap = both.find(' ');
    if (gap == std::string::npos)
      throw std::runtime_error("the merge '" + both + "' is not of two tokens");
    add_merge(tokens, both.substr(0, gap), both.substr(gap + 1));
  }

  void encode(const vocabulary& tokens, std::string_view text, token_ids& out) const {
    std::size_t start = 0;
    for (std::size_t at = 0; rule_ == word_rule::smollm && at < text.size();) {
      const character next = first_character(text.substr(at));
      if (is_in("N", next.code)) {
        encode_words(tokens, text.substr(start, at - start), out);
        encode_word(text.substr(at, next.bytes), out);
        start = at + next.bytes;
      }
      at += next.bytes;
    }
    encode_words(tokens, text.substr(start), out);
  }

 private:
  static std::uint64_t key(std::int32_t left, std::int32_t right) {
    return static_cast<std::uint64_t>(left) << 32 | static_cast<std::uint32_t>(right);
  }

  void encode_words(const vocabulary& tokens, std::string_view text, token_ids& out) const {
    const bool is_llama3 = rule_ == word_rule::llama3;
    while (!text.empty()) {
      const std::string_view word =
          text.substr(0, is_llama3 ? first_llama3_word(text) : first_gpt2_word(text));
      text.remove_prefix(word.size());
      if (const auto whole = is_llama3 ? tokens.find(spelling_of(word)) : std::nullopt) {
        out.push_back(*whole);
      } else {
        encode_word(word, out);
      }
    }
  }

  void encode_word(std::string_view word, token_ids& out) const {
    token_ids bytes;
    for (const char byte : word) {
      // Hugging Face's tokeniser, too, drops a byte that has no token.
      if (const auto id = byte_ids_[static_cast<unsigned char>(byte)]) bytes.push_back(*id);
    }
    const auto merge_of = [&](std::int32_t left, std::int32_t right) {
      const auto found = merges_.find(key(left, right));
      return found == merges_.end() ? std::nullopt : std::optional(found->second);
    };
    append_merged(bytes, merge_of, out);
  }

  word_rule rule_;
  std::array<std::optional<std::int32_t>, 256> byte_ids_;
  std::unordered_map<std::uint64_t, merge> merges_;
  double next_rank_ = 0;
};

}  // namespace tokenizing
