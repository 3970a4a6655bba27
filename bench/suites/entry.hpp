// How Python calls a case that is written in C++. building.py writes the functions.
#pragma once

#include <chrono>
#include <cstdint>

namespace suites {

/// A row-major NumPy array.
struct array {
  void* data;
  const std::int64_t* shape;
};

template <class Work>
double seconds(std::int64_t repeats, std::int64_t untimed, Work work) {
  for (std::int64_t i = 0; i < untimed; ++i) work();
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t i = 0; i < repeats; ++i) {
    work();
    asm volatile("" ::: "memory");
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace suites

/// Returns the seconds of `repeats` runs, after `untimed` more. With none, it hands back the
/// results.
#define SUITES_ENTRY(name)                               \
  extern "C" [[gnu::visibility("default")]] double name( \
      const suites::array* arrays, std::int64_t repeats, std::int64_t untimed)
