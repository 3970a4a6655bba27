// What the tests of every file format need: a folder, and a disk that fills up.
#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <system_error>

#ifdef __linux__
#include <sys/resource.h>

#include <csignal>
#endif

#include <weft/base/errors.hpp>
#include <weft/base/function_ref.hpp>

#include "support/catch.hpp"

namespace files {

namespace fs = std::filesystem;

/// A new folder, with the path of one file in it.
struct scratch {
  fs::path folder = fs::temp_directory_path() / ("weft-" + std::to_string(std::random_device()()));
  fs::path file;

  explicit scratch(const char* name) : file(folder / name) { fs::create_directory(folder); }
  ~scratch() { fs::remove_all(folder); }

  void write(const std::string& bytes) const { std::ofstream(file, std::ios::binary) << bytes; }
  std::string read() const {
    std::string bytes(fs::file_size(file), '\0');
    std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
    return bytes;
  }
  auto entries() const { return std::distance(fs::directory_iterator(folder), {}); }
};

#ifdef __linux__
/// While it lives, a write beyond `bytes` fails as one to a full disk does.
struct file_size_limit {
  rlimit old_limit{};
  void (*old_handler)(int) = std::signal(SIGXFSZ, SIG_IGN);

  explicit file_size_limit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &old_limit);
    const rlimit limit{bytes, old_limit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~file_size_limit() {
    setrlimit(RLIMIT_FSIZE, &old_limit);
    (void)std::signal(SIGXFSZ, old_handler);
  }
};

/// Lets the disk fill up at each stage of `save`, which replaces `at.file` with at least 20 KB.
inline void check_full_disk(const scratch& at, const std::string& operation,
                            weft::detail::function_ref<void()> save) {
  const auto descriptors = [] {
    return std::distance(fs::directory_iterator("/proc/self/fd"), {});
  };
  save();
  const rlim_t size = fs::file_size(at.file);
  REQUIRE(size >= 20'000);
  at.write("the old file");
  const auto open = descriptors();
  // The last bytes are buffered, so their loss shows only when the file is flushed.
  for (const rlim_t room : {rlim_t{0}, rlim_t{20}, size / 2, size - 40, size - 1}) {
    CAPTURE(room, size);
    std::string message;
    try {
      const file_size_limit full(room);
      save();
    } catch (const weft::io_error& error) {
      message = error.what();
    }
    CHECK(message == "weft::" + operation + ": '" + at.file.string() +
                         "': cannot write it: " + std::generic_category().message(EFBIG));
    CHECK(at.read() == "the old file");
    CHECK(at.entries() == 1);
    CHECK(descriptors() == open);
  }
}
#endif

}  // namespace files
