// The little Unicode that tokenisers need, on utf8proc's data.
#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

namespace tokenizing {

inline constexpr char32_t replacement_character = 0xfffd;

struct character {
  char32_t code = 0;
  std::size_t bytes = 0;
};

/// A byte that is not valid UTF-8 counts as one replacement character. `text` is not empty.
inline character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                      std::ssize(text), &code);
  if (bytes <= 0) return {replacement_character, 1};
  return {static_cast<char32_t>(code), static_cast<std::size_t>(bytes)};
}

inline std::u32string from_utf8(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    const character next = first_character(text);
    codes += next.code;
    text.remove_prefix(next.bytes);
  }
  return codes;
}

inline std::string to_utf8(std::u32string_view codes) {
  std::string text;
  for (const char32_t code : codes) {
    utf8proc_uint8_t bytes[4];
    text.append(bytes, bytes + utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes));
  }
  return text;
}

/// Whether the character's general category starts with `name`, such as "L" or "Mn".
inline bool is_in(std::string_view name, char32_t code) {
  return std::string_view(utf8proc_category_string(static_cast<utf8proc_int32_t>(code)))
      .starts_with(name);
}

inline bool is_space(char32_t code) {
  return (code >= '\t' && code <= '\r') || code == 0x85 || is_in("Z", code);
}

inline char32_t lower_case(char32_t code) {
  return static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(code)));
}

/// Normalisation form D: accents become characters of their own, in a fixed order.
inline std::u32string decomposed(std::u32string_view codes) {
  std::u32string parts;
  for (const char32_t code : codes) {
    utf8proc_int32_t pieces[8];  // No canonical decomposition is longer than 4.
    const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), pieces,
                                               std::ssize(pieces), UTF8PROC_DECOMPOSE, nullptr);
    parts.append(pieces, pieces + count);
  }
  const auto order = [](char32_t code) {
    return utf8proc_get_property(static_cast<utf8proc_int32_t>(code))->combining_class;
  };
  for (auto first = parts.begin(); first != parts.end();) {
    const auto last = std::find_if(first, parts.end(), [&](char32_t c) { return order(c) == 0; });
    if (last - first > 1)
      std::stable_sort(first, last, [&](char32_t a, char32_t b) { return order(a) < order(b); });
    first = last == parts.end() ? last : last + 1;
  }
  return parts;
}

}  // namespace tokenizing
