#pragma once

#include <atomic>
#include <cerrno>
#include <chrono>
#include <system_error>
#include <utility>

#include <weft/io/file.hpp>

#if __has_include(<unistd.h>) && !defined(_WIN32)
#include <unistd.h>
#endif

namespace weft::detail {

WEFT_ENGINE_INLINE std::string utf8_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

WEFT_ENGINE_INLINE std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string shown(text.substr(0, longest));
  for (char& c : shown) {
    if (static_cast<unsigned char>(c) < ' ') c = '?';
  }
  return join({"'", shown, text.size() > longest ? "...'" : "'"});
}

WEFT_ENGINE_INLINE file_name file_name::for_tensor(std::string_view tensor) const {
  return {operation, path, join({", tensor ", excerpt(tensor)})};
}

WEFT_ENGINE_INLINE void file_name::refuse(std::initializer_list<phrase> cause) const {
  fail<io_error>(operation, {"'", utf8_of(path), "'", part, ": ", join(cause)});
}

WEFT_ENGINE_INLINE void file_name::refuse_with_errno(const char* action) const {
  const int code = errno;
  refuse({action, ": ", std::generic_category().message(code)});
}

/// `for_writing` fails if the file exists.
inline file_handle open_file(const std::filesystem::path& path, bool for_writing) {
#ifdef _WIN32
  return file_handle(_wfopen(path.c_str(), for_writing ? L"wbx" : L"rb"));
#else
  return file_handle(std::fopen(path.c_str(), for_writing ? "wbx" : "rb"));
#endif
}

WEFT_ENGINE_INLINE input_file::input_file(file_name given) : input(std::move(given)) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(name.path, error);
  if (std::filesystem::is_directory(status)) name.refuse({"it is a folder"});
  if (!error && !std::filesystem::is_regular_file(status))
    name.refuse({"it is not a regular file"});
  if (!error) left_ = static_cast<index_t>(std::filesystem::file_size(name.path, error));
  if (error) name.refuse({"cannot open it: ", error.message()});
  file_ = open_file(name.path, false);
  if (!file_) name.refuse_with_errno("cannot open it");
}

WEFT_ENGINE_INLINE void input_file::read(void* to, index_t bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  if (bytes > left_ || (bytes > 0 && std::fread(to, 1, size, file_.get()) != size)) {
    if (std::ferror(file_.get()) != 0) name.refuse_with_errno("cannot read it");
    name.refuse({"it is cut off"});
  }
  left_ -= bytes;
}

WEFT_ENGINE_INLINE std::string read_text(input& in, index_t bytes) {
  if (bytes > in.left()) in.name.refuse({"it is cut off"});
  std::string text(static_cast<std::size_t>(bytes), '\0');
  in.read(text.data(), bytes);
  return text;
}

WEFT_ENGINE_INLINE void refuse_missing(const file_name& file, std::string_view wanted,
                                       const std::vector<std::string>& names) {
  constexpr std::size_t shown = 8;
  std::string held = names.empty() ? "none" : "";
  for (std::size_t i = 0; i < names.size() && i < shown; ++i)
    append(held, {i == 0 ? "" : ", ", excerpt(names[i])});
  if (names.size() > shown) append(held, {" and ", names.size() - shown, " more"});
  file.refuse({"it has no tensor ", excerpt(wanted), "; it holds ", held});
}

/// A save keeps a link and writes the file that it names, which need not exist yet.
inline std::filesystem::path behind_links(const file_name& name) {
  constexpr int most_links = 40;
  std::filesystem::path path = name.path;
  std::error_code error;
  for (int links = 0; std::filesystem::is_symlink(path, error); ++links) {
    if (links == most_links) name.refuse({"cannot write it: its links form a loop"});
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
    if (error) name.refuse({"cannot write it: ", error.message()});
  }
  return path;
}

WEFT_ENGINE_INLINE replacement_file::replacement_file(file_name given)
    : name_(std::move(given)), target_(behind_links(name_)) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status old = fs::status(name_.path, error);
  if (fs::exists(old) && !fs::is_regular_file(old))
    name_.refuse({"it exists, and is not a regular file"});
  static std::atomic<unsigned> serial;
  do {
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    draft_ = target_.parent_path() / join({".weft-", now, "-", serial++, ".tmp"});
    file_ = open_file(draft_, true);
  } while (!file_ && errno == EEXIST);
  if (!file_) name_.refuse_with_errno("cannot write it");
  if (fs::exists(old)) fs::permissions(draft_, old.permissions(), error);
}

WEFT_ENGINE_INLINE replacement_file::~replacement_file() {
  file_.reset();
  std::error_code ignored;
  if (!draft_.empty()) std::filesystem::remove(draft_, ignored);
}

WEFT_ENGINE_INLINE void replacement_file::write(const void* from, index_t bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  if (bytes > 0 && std::fwrite(from, 1, size, file_.get()) != size) {
    name_.refuse_with_errno("cannot write it");
  }
}

WEFT_ENGINE_INLINE void replacement_file::seek(index_t offset) {
#ifdef _WIN32
  const int status = _fseeki64(file_.get(), offset, SEEK_SET);
#else
  const int status = std::fseek(file_.get(), offset, SEEK_SET);
#endif
  if (status != 0) name_.refuse_with_errno("cannot write it");
}

WEFT_ENGINE_INLINE void replacement_file::commit() {
  if (std::fflush(file_.get()) != 0) name_.refuse_with_errno("cannot write it");
#ifdef _POSIX_VERSION
  if (fsync(fileno(file_.get())) != 0 && errno != EINVAL)
    name_.refuse_with_errno("cannot write it");
#endif
  if (std::fclose(file_.release()) != 0) name_.refuse_with_errno("cannot write it");
  std::error_code error;
  std::filesystem::rename(draft_, target_, error);
  if (error) name_.refuse({"cannot replace it: ", error.message()});
  draft_.clear();
}

}  // namespace weft::detail
