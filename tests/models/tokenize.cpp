// The C++ half of tokenizers_agree.py: `tokenize FILE`.
// Each line of input is a text in hexadecimal. Each line of output is its ids, then their bytes.
#include <exception>
#include <iostream>
#include <string>

#include "../../examples/support/tokenizer.hpp"

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: tokenize FILE");
  const tokenizer tokens(argv[1]);
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  for (std::string line; std::getline(std::cin, line);) {
    std::string text;
    for (std::size_t at = 0; at < line.size(); at += 2)
      text += static_cast<char>(std::stoi(line.substr(at, 2), nullptr, 16));
    std::string decoded;
    for (const std::int32_t id : tokens.encode(text)) {
      std::cout << id << ' ';
      decoded += tokens.decode(id);
    }
    std::cout << ':';
    constexpr const char* digits = "0123456789abcdef";
    for (const char byte : decoded) std::cout << digits[byte >> 4 & 15] << digits[byte & 15];
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
