// Appends pieces of source code to a string.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace weft::detail::accel {

struct hex {
  std::uint64_t bits;
  int digits;
};

struct quoted {
  std::string_view text;
};

inline void put(std::string& out, std::string_view piece) { out += piece; }

inline void put(std::string& out, int number) {
  char digits[12];
  out.append(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
}

inline void put(std::string& out, hex number) {
  for (int i = number.digits - 1; i >= 0; --i) out += "0123456789ABCDEF"[number.bits >> 4 * i & 15];
}

/// A path, without the characters that the languages escape differently.
inline void put(std::string& out, quoted path) {
  out += '"';
  for (const char c : path.text) out += c == '\\' ? '/' : c == '"' || c < ' ' || c > '~' ? '_' : c;
  out += '"';
}

template <class... Pieces>
void write(std::string& out, const Pieces&... pieces) {
  (put(out, pieces), ...);
}

}  // namespace weft::detail::accel
