// Reading a file, and replacing one atomically. Every failure is an `io_error` that names the file.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/base/errors.hpp>

namespace weft::detail {

WEFT_ENGINE std::string utf8_of(const std::filesystem::path& path);

/// Quotes text that came from a file, which may be of any length and hold any bytes.
WEFT_ENGINE std::string excerpt(std::string_view text);

/// A file, and the public function on whose behalf it is used.
struct file_name {
  std::string_view operation;
  std::filesystem::path path;
  std::string part{};  ///< What the messages are about, if not the whole file.

  WEFT_ENGINE file_name for_tensor(std::string_view tensor) const;

  [[noreturn]] WEFT_ENGINE void refuse(std::initializer_list<phrase> cause) const;

  [[noreturn]] WEFT_ENGINE void refuse_with_errno(const char* action) const;
};

struct file_closer {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};

using file_handle = std::unique_ptr<std::FILE, file_closer>;

/// Bytes that are read in order, from a file or from a part of one.
class input {
 public:
  file_name name;

  /// The bytes that have not been read.
  virtual index_t left() const = 0;
  virtual void read(void* to, index_t bytes) = 0;

 protected:
  explicit input(file_name given) : name(std::move(given)) {}
  input(input&&) = default;
  input& operator=(input&&) = default;
  ~input() = default;
};

class input_file final : public input {
 public:
  WEFT_ENGINE explicit input_file(file_name given);

  index_t left() const override { return left_; }
  WEFT_ENGINE void read(void* to, index_t bytes) override;
  std::FILE* handle() const { return file_.get(); }

 private:
  file_handle file_;
  index_t left_ = 0;
};

WEFT_ENGINE std::string read_text(input& in, index_t bytes);

/// For an archive that holds `names`, and was asked for another.
[[noreturn]] WEFT_ENGINE void refuse_missing(const file_name& file, std::string_view wanted,
                                             const std::vector<std::string>& names);

/// Writes beside the target, which stays whole until `commit` renames the new file over it.
class replacement_file {
 public:
  WEFT_ENGINE explicit replacement_file(file_name given);

  replacement_file(const replacement_file&) = delete;
  replacement_file& operator=(const replacement_file&) = delete;

  WEFT_ENGINE ~replacement_file();

  WEFT_ENGINE void write(const void* from, index_t bytes);

  /// Moves to `offset` bytes from the start.
  WEFT_ENGINE void seek(index_t offset);

  WEFT_ENGINE void commit();

 private:
  file_name name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  file_handle file_;
};

}  // namespace weft::detail

#if !defined(WEFT_COMPILED)
#include <weft/io/file.inl.hpp>
#endif
