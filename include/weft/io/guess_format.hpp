// Tells what a file is when it is not what it should be.
#pragma once

#include <string_view>

#include <weft/base/index.hpp>

namespace weft::detail {

/// How much of a file `guess_format` can use.
inline constexpr index_t telling_bytes = 64;

inline constexpr std::string_view json_format = "JSON text";
inline constexpr std::string_view unknown_format = "in another format";

/// What a file that starts with `head` is, if it is something that people mistake for weights.
inline std::string_view guess_format(std::string_view head) {
  if (head.empty()) return "empty";
  // First, because the length that starts such a file can look like any of the marks below.
  if (head.size() > 8 && head.substr(4, 5) == std::string_view("\0\0\0\0{", 5))
    return "a safetensors file";
  if (head.starts_with("\x93NUMPY")) return "a .npy file";
  if (head.starts_with("PK")) return "a zip archive, such as an .npz or a PyTorch checkpoint";
  if (head.starts_with("\x80")) return "a Python pickle";
  if (head.starts_with("\x1f\x8b")) return "compressed with gzip";
  if (head.starts_with("\x89HDF")) return "an HDF5 file";
  if (head.starts_with("GGUF")) return "a GGUF file";
  if (head.starts_with("lmgg") || head.starts_with("fmgg") || head.starts_with("tjgg"))
    return "in a format of GGML from before GGUF";
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) return "text in UTF-16";

  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  while (head.find_first_of(" \t\r\n") == 0) head.remove_prefix(1);
  if (head.starts_with("version "))
    return "a Git LFS pointer; fetch its content with 'git lfs pull'";
  if (head.starts_with("<")) return "a web page";
  if (head.starts_with("{") || head.starts_with("[")) return json_format;
  return unknown_format;
}

}  // namespace weft::detail
