// Reading a file, and replacing one atomically. Every failure is an `io_error` that names the file.
#pragma once

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <weft/base/errors.hpp>

#if __has_include(<unistd.h>) && !defined(_WIN32)
#include <unistd.h>
#endif

namespace weft::detail {

inline std::string utf8_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

/// Quotes text that came from a file, which may be of any length and hold any bytes.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string shown(text.substr(0, longest));
  for (char& c : shown) {
    if (static_cast<unsigned char>(c) < ' ') c = '?';
  }
  return join({"'", shown, text.size() > longest ? "...'" : "'"});
}

/// A file, and the public function on whose behalf it is used.
struct file_name {
  std::string_view operation;
  std::filesystem::path path;
  std::string part{};  ///< What the messages are about, if not the whole file.

  file_name for_tensor(std::string_view tensor) const {
    return {operation, path, join({", tensor ", excerpt(tensor)})};
  }

  [[noreturn]] void refuse(std::initializer_list<phrase> cause) const {
    fail<io_error>(operation, {"'", utf8_of(path), "'", part, ": ", join(cause)});
  }

  [[noreturn]] void refuse_with_errno(const char* action) const {
    const int code = errno;
    refuse({action, ": ", std::generic_category().message(code)});
  }
};

struct file_closer {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};

using file_handle = std::unique_ptr<std::FILE, file_closer>;

/// `for_writing` fails if the file exists.
inline file_handle open_file(const std::filesystem::path& path, bool for_writing) {
#ifdef _WIN32
  return file_handle(_wfopen(path.c_str(), for_writing ? L"wbx" : L"rb"));
#else
  return file_handle(std::fopen(path.c_str(), for_writing ? "wbx" : "rb"));
#endif
}

class input_file {
 public:
  explicit input_file(file_name given) : name(std::move(given)) {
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

  file_name name;

  /// The bytes that have not been read.
  index_t left() const { return left_; }

  void read(void* to, index_t bytes) {
    const auto size = static_cast<std::size_t>(bytes);
    if (bytes > left_ || (bytes > 0 && std::fread(to, 1, size, file_.get()) != size)) {
      if (std::ferror(file_.get()) != 0) name.refuse_with_errno("cannot read it");
      name.refuse({"it is cut off"});
    }
    left_ -= bytes;
  }

  std::FILE* handle() const { return file_.get(); }

 private:
  file_handle file_;
  index_t left_ = 0;
};

/// An `Input` has the `name`, `left` and `read` of an `input_file`.
template <class Input>
std::string read_text(Input& in, index_t bytes) {
  if (bytes > in.left()) in.name.refuse({"it is cut off"});
  std::string text(static_cast<std::size_t>(bytes), '\0');
  in.read(text.data(), bytes);
  return text;
}

/// Writes beside the target, which stays whole until `commit` renames the new file over it.
class replacement_file {
 public:
  explicit replacement_file(file_name given)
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

  replacement_file(const replacement_file&) = delete;
  replacement_file& operator=(const replacement_file&) = delete;

  ~replacement_file() {
    file_.reset();
    std::error_code ignored;
    if (!draft_.empty()) std::filesystem::remove(draft_, ignored);
  }

  void write(const void* from, index_t bytes) {
    const auto size = static_cast<std::size_t>(bytes);
    if (bytes > 0 && std::fwrite(from, 1, size, file_.get()) != size) {
      name_.refuse_with_errno("cannot write it");
    }
  }

  /// Moves to `offset` bytes from the start.
  void seek(index_t offset) {
#ifdef _WIN32
    const int status = _fseeki64(file_.get(), offset, SEEK_SET);
#else
    const int status = std::fseek(file_.get(), offset, SEEK_SET);
#endif
    if (status != 0) name_.refuse_with_errno("cannot write it");
  }

  void commit() {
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

 private:
  /// A save keeps a link and writes the file that it names, which need not exist yet.
  static std::filesystem::path behind_links(const file_name& name) {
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

  file_name name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  file_handle file_;
};

}  // namespace weft::detail
