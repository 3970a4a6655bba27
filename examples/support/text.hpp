// The lines of a text file, however an editor saved it.
#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <iconv.h>

/// Nothing, if `bytes` is not valid in that encoding.
inline std::optional<std::string> as_utf8(std::string bytes, const char* encoding) {
  std::string text(3 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) return std::nullopt;
  return text.substr(0, text.size() - room);
}

struct text_line {
  std::size_t number;
  std::string text;
};

/// The lines that are not blank, as UTF-8. The file is UTF-16 with a byte-order mark, UTF-8, or
/// else Windows-1252. Lines end with LF, CRLF or CR.
inline std::vector<text_line> read_lines(const std::filesystem::path& path) {
  const auto refusal = [&](const char* why) {
    return std::runtime_error("cannot read '" + path.string() + "': " + why);
  };
  std::ifstream in(path, std::ios::binary);
  if (!in || is_directory(path)) throw refusal("it cannot be opened as a file");
  const std::string bytes(std::istreambuf_iterator<char>(in), {});
  const bool is_wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::optional<std::string> text = as_utf8(bytes, is_wide ? "UTF-16" : "UTF-8");
  if (!text && !is_wide) text = as_utf8(bytes, "WINDOWS-1252");
  if (!text || text->find('\0') != std::string::npos) throw refusal("it is not text");

  std::string_view rest = *text;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  std::vector<text_line> lines;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : rest.empty() ? 0 : 1);
    const std::size_t first = line.find_first_not_of(" \t");
    if (first == std::string_view::npos) continue;
    lines.push_back(
        {number, std::string(line.substr(first, line.find_last_not_of(" \t") + 1 - first))});
  }
  return lines;
}
