// The rules by which byte-level tokenisers cut a text into words, within which tokens merge.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "unicode.hpp"

namespace tokenizing {

enum class character_class { letter, number, space, other };

inline character_class class_of(char32_t code) {
  if (is_in("L", code)) return character_class::letter;
  if (is_in("N", code)) return character_class::number;
  return is_space(code) ? character_class::space : character_class::other;
}

/// Where the characters of one class that follow `start` end, if there may be `most` of them.
inline std::size_t end_of_run(std::string_view text, std::size_t start, character_class kind,
                              std::size_t most = std::string_view::npos) {
  for (; start < text.size() && most > 0; --most) {
    const character next = first_character(text.substr(start));
    if (class_of(next.code) != kind) break;
    start += next.bytes;
  }
  return start;
}

/// The bytes of the white space that starts `text`, less the last, which starts the next word.
inline std::size_t spaces_before_word(std::string_view text) {
  const std::size_t end = end_of_run(text, 0, character_class::space);
  const std::size_t count = from_utf8(text.substr(0, end)).size();
  return end == text.size() || count == 1 ? end
                                          : end_of_run(text, 0, character_class::space, count - 1);
}

/// The bytes of the English contraction that starts `text`, or 0.
inline std::size_t contraction(std::string_view text, bool ignores_case) {
  const auto same = [&](char wanted, char found) {
    return found == wanted || (ignores_case && wanted != '\'' && found == wanted - 'a' + 'A');
  };
  for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}) {
    if (std::ranges::equal(ending, text.substr(0, ending.size()), same)) return ending.size();
  }
  return 0;
}

/// The bytes of the first word of `text` by GPT-2's rule: a contraction, a run of one class with
/// the blank before it, or white space.
inline std::size_t first_gpt2_word(std::string_view text) {
  if (const std::size_t bytes = contraction(text, false); bytes > 0) return bytes;
  const std::size_t start = text.size() > 1 && text[0] == ' ' ? 1 : 0;
  const character_class kind = class_of(first_character(text.substr(start)).code);
  return kind == character_class::space ? spaces_before_word(text) : end_of_run(text, start, kind);
}

/// By Llama 3's rule: a contraction; up to three numerals; letters with the sign or space before
/// them; signs with the blank before them and the line ends after; or white space, up to its last
/// line end.
inline std::size_t first_llama3_word(std::string_view text) {
  using enum character_class;
  constexpr const char* line_ends = "\r\n";
  if (const std::size_t bytes = contraction(text, true); bytes > 0) return bytes;
  const character first = first_character(text);
  if (class_of(first.code) == number) return end_of_run(text, 0, number, 3);
  const std::size_t letters = end_of_run(text, first.bytes, letter);
  if (class_of(first.code) == letter ||
      (letters > first.bytes && text[0] != '\r' && text[0] != '\n'))
    return letters;
  const std::size_t start = text[0] == ' ' ? 1 : 0;
  if (const std::size_t signs = end_of_run(text, start, other); signs > start)
    return std::min(text.find_first_not_of(line_ends, signs), text.size());
  const std::size_t last = text.substr(0, end_of_run(text, 0, space)).find_last_of(line_ends);
  return last != std::string_view::npos ? last + 1 : spaces_before_word(text);
}

}  // namespace tokenizing
