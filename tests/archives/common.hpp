// What the tests of both archive formats need: raw bytes, impostors, and error messages.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include <weft/base/function_ref.hpp>
#include <weft/core.hpp>
#include <weft/io/named_tensor.hpp>

#include "io/scratch.hpp"

namespace archives {

using namespace files;

using names = std::vector<std::string>;
using sizes = std::vector<weft::index_t>;
using numbers = std::vector<double>;

inline std::string little_endian(std::uint64_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> 8 * i);
  return text;
}

/// Of a contiguous tensor or view.
template <class X>
numbers elements(const X& x) {
  numbers result;
  for (weft::index_t i = 0; i < x.size(); ++i) result.push_back(static_cast<double>(x.data()[i]));
  return result;
}

/// The message of the `io_error` that `action` throws, or nothing.
inline std::string refusal(weft::detail::function_ref<void()> action) {
  try {
    action();
  } catch (const weft::io_error& error) {
    return error.what();
  }
  return "";
}

/// Checks that `message` holds each of the `parts`.
inline void mentions(const std::string& message, std::initializer_list<const char*> parts) {
  for (const char* part : parts) CHECK_THAT(message, ContainsSubstring(part));
}

/// Files that people mistake for weights, each with what a message should call it.
inline std::vector<std::pair<std::string, const char*>> impostors() {
  return {
      {"", "empty"},
      {"version 1 of the pointer format\noid sha256:00\nsize 12\n", "git lfs pull"},
      {std::string("\x80\x04\x95\x0a\0\0\0\0\0\0\0}\x94.", 14), "pickle"},
      {"\n<!DOCTYPE html><title>404</title>", "web page"},
      {"<html>\n  <body>Sign in</body></html>", "web page"},
      {R"({"error": "Entry not found"})", "JSON"},
      {std::string("GGUF\3\0\0\0\1\0\0\0", 12), "GGUF"},
      {std::string("\x93NUMPY\1\0v\0{'descr'", 18), "a .npy file"},
  };
}

/// An expression of two elements, whose evaluation throws a `std::domain_error`.
inline weft::named_tensor failing_tensor() {
  const auto fail = [](float) -> float { throw std::domain_error("no value"); };
  return {"fails", weft::elementwise_scalar(fail, weft::tensor<float, 1>{1, 2})};
}

/// Every tensor of a file as it is stored: `float` of rank 0 or 3, or one of `T` of rank 2.
template <class... T, class File>
std::vector<weft::named_tensor> load_all(const File& file) {
  std::vector<weft::named_tensor> tensors;
  for (const std::string& name : file.names()) {
    const auto add_if_held = [&]<class U>(U) {
      if (file.template holds<U>(name)) tensors.emplace_back(name, file.template get<U, 2>(name));
    };
    if (file.shape(name).empty()) {
      tensors.emplace_back(name, file.template get<float, 0>(name));
    } else if (file.shape(name).size() == 3) {
      tensors.emplace_back(name, file.template get<float, 3>(name));
    } else {
      (add_if_held(T{}), ...);
    }
  }
  return tensors;
}

/// Where against_python.py has put the folders `in` and `out`.
inline fs::path echo_folder() {
  const char* root = std::getenv("WEFT_ECHO_FOLDER");
  REQUIRE(root != nullptr);
  return root;
}

}  // namespace archives

#define REFUSAL(...) archives::refusal([&] { (void)(__VA_ARGS__); })
