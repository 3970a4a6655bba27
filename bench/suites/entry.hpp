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
double seconds(std::int64_t repeats, Work work) {
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t i = 0; i < repeats; ++i) {
    work();
    asm volatile("" ::: "memory");
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace suites

/// Returns the seconds of `repeats` runs, after one more. With none, it leaves the first's results.
#define SUITES_ENTRY(name)                                                           \
  extern "C" [[gnu::visibility("default")]] double name(const suites::array* arrays, \
                                                        std::int64_t repeats)
