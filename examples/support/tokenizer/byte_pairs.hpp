// Byte-level byte-pair encoding, as in GPT-2 and SmolLM2.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "unicode.hpp"
#include "vocabulary.hpp"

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

enum class character_class { letter, number, space, other };

inline character_class class_of(char32_t code) {
  if (is_in("L", code)) return character_class::letter;
  if (is_in("N", code)) return character_class::number;
  return is_space(code) ? character_class::space : character_class::other;
}

/// The bytes of the first word of `text` by GPT-2's rule: an English contraction, a run of one
/// class with the blank before it, or white space less the last, which starts the next word.
inline std::size_t first_word(std::string_view text) {
  for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}) {
    if (text.starts_with(ending)) return ending.size();
  }
  std::size_t end = text.size() > 1 && text[0] == ' ' ? 1 : 0;
  const character_class kind = class_of(first_character(text.substr(end)).code);
  std::size_t last = 0;
  while (end < text.size()) {
    const character next = first_character(text.substr(end));
    if (class_of(next.code) != kind) return kind == character_class::space && last > 0 ? last : end;
    last = std::exchange(end, end + next.bytes);
  }
  return end;
}

class byte_pairs {
 public:
  /// With `splits_digits`, each digit or other numeral is a word.
  byte_pairs(const vocabulary& tokens, bool splits_digits) : splits_digits_(splits_digits) {
    for (std::size_t byte = 0; byte < 256; ++byte)
      byte_ids_[byte] = tokens.find(to_utf8({&byte_spellings[byte], 1}));
  }

  /// Merges that are added earlier apply earlier.
  void add_merge(const vocabulary& tokens, const std::string& left, const std::string& right) {
    merges_[key(tokens.id_of(left), tokens.id_of(right))] = {merge_count_++,
                                                             tokens.id_of(left + right)};
  }

  void encode(std::string_view text, token_ids& out) const {
    std::size_t start = 0;
    for (std::size_t at = 0; splits_digits_ && at < text.size();) {
      const character next = first_character(text.substr(at));
      if (is_in("N", next.code)) {
        encode_words(text.substr(start, at - start), out);
        encode_word(text.substr(at, next.bytes), out);
        start = at + next.bytes;
      }
      at += next.bytes;
    }
    encode_words(text.substr(start), out);
  }

 private:
  struct merge {
    std::size_t rank;
    std::int32_t result;
  };

  /// A token in a linked list.
  struct symbol {
    std::int32_t id;
    std::size_t before;
    std::size_t after;
  };

  static constexpr std::size_t nowhere = ~std::size_t{0};

  static std::uint64_t key(std::int32_t left, std::int32_t right) {
    return static_cast<std::uint64_t>(left) << 32 | static_cast<std::uint32_t>(right);
  }

  void encode_words(std::string_view text, token_ids& out) const {
    while (!text.empty()) {
      const std::size_t bytes = first_word(text);
      encode_word(text.substr(0, bytes), out);
      text.remove_prefix(bytes);
    }
  }

  /// A queue of the possible merges keeps a very long word from taking quadratic time.
  void encode_word(std::string_view word, token_ids& out) const {
    std::vector<symbol> symbols;
    for (const char byte : word) {
      // Hugging Face's tokeniser, too, drops a byte that has no token.
      if (const auto id = byte_ids_[static_cast<unsigned char>(byte)])
        symbols.push_back({*id, symbols.size() - 1, symbols.size() + 1});
    }
    const auto merge_at = [&](std::size_t at) -> const merge* {
      if (at >= symbols.size() || symbols[at].after >= symbols.size()) return nullptr;
      const auto found = merges_.find(key(symbols[at].id, symbols[symbols[at].after].id));
      return found == merges_.end() ? nullptr : &found->second;
    };
    using rank_and_place = std::pair<std::size_t, std::size_t>;
    std::priority_queue<rank_and_place, std::vector<rank_and_place>, std::greater<>> queue;
    const auto offer = [&](std::size_t at) {
      if (const merge* possible = merge_at(at)) queue.emplace(possible->rank, at);
    };
    for (std::size_t at = 0; at < symbols.size(); ++at) offer(at);

    while (!queue.empty()) {
      const auto [rank, at] = queue.top();
      queue.pop();
      const merge* still_possible = merge_at(at);
      if (still_possible == nullptr || still_possible->rank != rank) continue;
      symbol& left = symbols[at];
      left.id = still_possible->result;
      left.after = std::exchange(symbols[left.after].after, nowhere);
      if (left.after < symbols.size()) symbols[left.after].before = at;
      offer(left.before);
      offer(at);
    }
    for (std::size_t at = 0; at < symbols.size(); at = symbols[at].after)
      out.push_back(symbols[at].id);
  }

  bool splits_digits_;
  std::array<std::optional<std::int32_t>, 256> byte_ids_;
  std::unordered_map<std::uint64_t, merge> merges_;
  std::size_t merge_count_ = 0;
};

}  // namespace tokenizing
