#pragma once

#include <algorithm>
#include <chrono>

/// The quickest run of `work` within a tenth of a second.
template <class Work>
double microseconds(Work work) {
  using clock = std::chrono::steady_clock;
  auto best = clock::duration::max();
  for (const auto end = clock::now() + std::chrono::milliseconds(100); clock::now() < end;) {
    const auto start = clock::now();
    work();
    best = std::min(best, clock::now() - start);
  }
  return std::chrono::duration<double, std::micro>(best).count();
}
