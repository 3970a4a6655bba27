// What the GPU tests share. They are plain functions, since one suite runs on several devices.
#pragma once

#include <cstdio>
#include <string>

#include <weft/core.hpp>

#include "support/reference.hpp"

namespace weft::gpu_test {

inline int checks = 0;
inline int failures = 0;

inline void expect(bool holds, const std::string& what = {}, const char* file = __builtin_FILE(),
                   int line = __builtin_LINE()) {
  ++checks;
  if (holds) return;
  ++failures;
  std::printf("%s:%d: FAILED %s\n", file, line, what.c_str());
}

template <class Error, class Action>
void expect_error(const std::string& text, Action action, const char* file = __builtin_FILE(),
                  int line = __builtin_LINE()) {
  std::string said = "nothing was thrown";
  try {
    action();
  } catch (const Error& error) {
    said = error.what();
  }
  expect(said.find(text) != std::string::npos, said, file, line);
}

template <class T, std::size_t Rank>
reference::array as_array(const weft::tensor<T, Rank>& x) {
  reference::numbers values;
  for (const T v : x) values.push_back(static_cast<double>(weft::detail::compute_t<T>(v)));
  const auto shape = x.shape();
  return {{shape.begin(), shape.end()}, values};
}

/// The results of the network blocks, or none where a block cannot run.
using blocks = std::vector<reference::array>;

blocks conform_on_cpu(bool only_blocks);

}  // namespace weft::gpu_test
