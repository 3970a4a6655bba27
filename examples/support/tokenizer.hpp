// Turns text into token ids as Hugging Face's `tokenizers` does. Needs nlohmann-json and utf8proc.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tokenizing {
struct description;
}

/// Byte-level BPE, BERT's WordPiece, or from a GGUF file SentencePiece's BPE. A file's padding and
/// truncation are not applied.
class tokenizer {
 public:
  /// Reads a `tokenizer.json` or a GGUF file. Throws a `std::runtime_error` that names it, if it is
  /// damaged or of another kind.
  explicit tokenizer(const std::filesystem::path& path);

  /// Recognises special tokens in the text, and adds those that the model wants around it.
  /// BPE encodes bytes that are not valid UTF-8 like any others, and WordPiece drops them.
  std::vector<std::int32_t> encode(std::string_view text) const;

  /// The bytes of one token, which may be part of a character. A word piece keeps its "##".
  /// Throws `std::out_of_range` for an unknown id.
  std::string decode(std::int32_t id) const;

  /// Takes a token as the file spells it, such as "<|im_end|>". Throws `std::out_of_range`.
  std::int32_t id_of(std::string_view token) const;

 private:
  /// The longest, or nothing.
  std::string_view added_token_starting(std::string_view text) const;

  void encode_plain(std::string_view text, std::vector<std::int32_t>& ids) const;

  std::shared_ptr<const tokenizing::description> rules_;
};
