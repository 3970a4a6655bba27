// What the peers' code has in common.
#pragma once

#include <algorithm>
#include <string>

#include "../work.hpp"

namespace bench {

/// Below this many elements, a second thread costs more than it gives.
inline constexpr index least_parallel_count = 32768;

inline std::string dotted(int major, int minor, int patch) {
  return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

/// Calls `f(first, count)` on one share of [0, n) for each thread. Shares start at multiples of
/// `step`.
template <class F>
void split(int threads, index n, index step, F f) {
  if (threads == 1) return f(index{0}, n);
  const index share = (n + threads * step - 1) / (threads * step) * step;
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int t = 0; t < threads; ++t) {
    if (t * share < n) f(t * share, std::min(share, n - t * share));
  }
}

/// `split` for elementwise work, on whole cache lines.
template <class F>
void split_elements(int threads, index n, F f) {
  split(n < least_parallel_count ? 1 : threads, n, 16, f);
}

}  // namespace bench
