// BERT's tokeniser: clean the text, cut it into words, and cover each with the longest pieces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "unicode.hpp"
#include "vocabulary.hpp"

namespace tokenizing {

/// The blocks that Hugging Face's normaliser takes for Chinese.
inline bool is_ideograph(char32_t code) {
  constexpr char32_t blocks[][2] = {{0x3400, 0x4dbf},   {0x4e00, 0x9fff},   {0xf900, 0xfaff},
                                    {0x20000, 0x2a6df}, {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf},
                                    {0x2f800, 0x2fa1f}};
  for (const auto& [first, last] : blocks) {
    if (code >= first && code <= last) return true;
  }
  return false;
}

inline bool is_invisible(char32_t code) {
  if (code == '\t' || code == '\n' || code == '\r') return false;
  return code == replacement_character || (is_in("C", code) && !is_in("Cn", code));
}

/// ASCII's symbols count too.
inline bool is_punctuation(char32_t code) {
  return is_in("P", code) || (code < 0x80 && is_in("S", code));
}

struct word_pieces {
  bool cleans = true;
  bool splits_ideographs = true;
  bool strips_accents = true;
  bool lowers_case = true;
  std::string continuation;  ///< What starts a piece that does not start a word.
  std::size_t longest_word = 0;
  std::int32_t unknown = 0;

  void encode(const vocabulary& tokens, std::string_view text, token_ids& out) const {
    const std::u32string normal = normalized(text);
    const std::u32string_view codes = normal;
    std::size_t start = 0;
    for (std::size_t at = 0; at < codes.size(); ++at) {
      if (!is_space(codes[at]) && !is_punctuation(codes[at])) continue;
      encode_word(tokens, codes.substr(start, at - start), out);
      if (!is_space(codes[at])) encode_word(tokens, codes.substr(at, 1), out);
      start = at + 1;
    }
    encode_word(tokens, codes.substr(start), out);
  }

 private:
  std::u32string normalized(std::string_view text) const {
    std::u32string codes;
    for (const char32_t code : from_utf8(text)) {
      if (splits_ideographs && is_ideograph(code)) {
        codes += {U' ', code, U' '};
      } else if (!cleans || !is_invisible(code)) {
        codes += code;
      }
    }
    if (strips_accents) {
      codes = decomposed(codes);
      std::erase_if(codes, [](char32_t code) { return is_in("Mn", code); });
    }
    if (!lowers_case) return codes;
    std::u32string lower;
    for (const char32_t code : codes) {
      lower += lower_case(code);
      // The dotted capital I is the one letter whose lower case has two characters.
      if (code == 0x130) lower += char32_t{0x307};
    }
    return lower;
  }

  /// A word that is too long, or that pieces cannot cover, is one unknown token.
  void encode_word(const vocabulary& tokens, std::u32string_view word, token_ids& out) const {
    if (word.size() > longest_word) return out.push_back(unknown);
    const std::size_t first_piece = out.size();
    for (std::string prefix; !word.empty(); prefix = continuation) {
      std::size_t length = word.size();
      std::optional<std::int32_t> id;
      while (length > 0 && !(id = tokens.find(prefix + to_utf8(word.substr(0, length))))) --length;
      if (!id) {
        out.resize(first_piece);
        return out.push_back(unknown);
      }
      out.push_back(*id);
      word.remove_prefix(length);
    }
  }
};

}  // namespace tokenizing
