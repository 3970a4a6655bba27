#include "limits.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <limits>
#include <map>
#include <thread>
#include <vector>

#include <benchmark/benchmark.h>
#include <weft/runtime/caches.hpp>

#include "operands.hpp"
#include "timing.hpp"

namespace bench {
namespace {

#if defined(__AVX512F__)
constexpr index vector_bytes = 64;
#elif defined(__AVX__)
constexpr index vector_bytes = 32;
#else
constexpr index vector_bytes = 16;
#endif
using floats [[gnu::vector_size(vector_bytes)]] = float;
using doubles [[gnu::vector_size(vector_bytes)]] = double;

// Enough independent sums to hide the latency of every FMA unit, and few enough to stay in
// registers.
constexpr int chains = vector_bytes == 32 ? 12 : 24;
constexpr int steps = 1024;

/// Makes the compiler hold `x` in a register, and forget its value.
template <class V>
void keep(V& x) {
#if defined(__aarch64__)
  __asm__ volatile("" : "+w"(x));
#else
  __asm__ volatile("" : "+v"(x));
#endif
}

template <class V>
void multiply_add(int /*thread*/) {
  V factor = V{} + 0.5F;
  V term = V{} + 0.25F;
  keep(factor);
  keep(term);
  [&]<int... I>(std::integer_sequence<int, I...>) {
    V sums[] = {(term + static_cast<float>(I))...};
    for (int step = 0; step < steps; ++step)
      ((sums[I] = factor * term + sums[I], keep(sums[I]), keep(factor)), ...);
  }
  (std::make_integer_sequence<int, chains>());
}

/// Loads `count` vectors, a multiple of 8, and with `Copy` stores them too.
template <bool Copy>
void stream(const floats* from, floats* to, index count) {
  for (index i = 0; i < count; i += 8) {
#pragma GCC unroll 8
    for (index k = 0; k < 8; ++k) {
      floats x = from[i + k];
      keep(x);
      if constexpr (Copy) to[i + k] = x;
    }
  }
}

/// The best time of `body(thread)`, which all the threads run at once.
template <class Body>
double time_on(int threads, Body body) {
  const auto run = [&](index times) {
    const auto loop = [&](int thread) {
      for (index i = 0; i < times; ++i) {
        body(thread);
        benchmark::ClobberMemory();
      }
    };
    std::vector<std::thread> others;
    for (int thread = 1; thread < threads; ++thread) others.emplace_back(loop, thread);
    loop(0);
    for (std::thread& other : others) other.join();
  };
  return race({{"limit", run, {}}}, {.rounds = 5, .turn_seconds = 0.025})[0];
}

/// What a level holds for this many threads together.
index capacity(std::size_t level, int threads) {
  const weft::detail::cache_sizes& sizes = weft::detail::caches();
  return level == 0 ? sizes.l1 * threads : level == 1 ? sizes.l2 * threads : sizes.l3;
}

bandwidth measure_bandwidth(std::size_t level, int threads) {
  const index total = level == memory_level ? std::max(8 * capacity(2, threads), index{512} << 20)
                      : level == 2 ? std::min(capacity(2, threads) / 2, 4 * capacity(1, threads))
                                   : capacity(level, threads) / 2;
  const index half =
      total / threads / 2 / vector_bytes / 8 * 8;  // vectors to copy, for each thread
  const index bytes = 2 * half * vector_bytes * threads;
  const std::shared_ptr<void> memory = allocate(bytes);
  std::memset(memory.get(), 1, static_cast<std::size_t>(bytes));
  const auto share = [&](int thread) {
    return static_cast<floats*>(memory.get()) + 2 * half * thread;
  };

  const double loop =
      time_on(threads, [&](int t) { stream<true>(share(t), share(t) + half, half); });
  // memcpy knows when to store around the caches.
  const double library = time_on(threads, [&](int t) {
    std::memcpy(share(t) + half, share(t), static_cast<std::size_t>(half * vector_bytes));
  });
  const double read = time_on(threads, [&](int t) { stream<false>(share(t), nullptr, 2 * half); });
  return {static_cast<double>(bytes) / std::min(loop, library), static_cast<double>(bytes) / read};
}

double measure_peak(bool is_double, int threads) {
  const double lanes = static_cast<double>(vector_bytes) / (is_double ? 8 : 4);
  return 2 * lanes * chains * steps * threads /
         time_on(threads, is_double ? multiply_add<doubles> : multiply_add<floats>);
}

std::map<std::pair<bool, int>, double> known_peaks;
std::map<std::pair<std::size_t, int>, bandwidth> known_bandwidths;

}  // namespace

double fma_peak(bool is_double, int threads) {
  double& peak = known_peaks[{is_double, threads}];
  if (peak == 0) peak = measure_peak(is_double, threads);
  return peak;
}

bandwidth bandwidth_at(std::size_t level, int threads) {
  bandwidth& rates = known_bandwidths[{level, threads}];
  if (rates.copy == 0) rates = measure_bandwidth(level, threads);
  return rates;
}

void measure_limits_again() {
  for (auto& [key, peak] : known_peaks) peak = std::max(peak, measure_peak(key.first, key.second));
  for (auto& [key, rates] : known_bandwidths) {
    const bandwidth again = measure_bandwidth(key.first, key.second);
    rates = {std::max(rates.copy, again.copy), std::max(rates.read, again.read)};
  }
}

std::size_t level_for(double bytes, int threads) {
  std::size_t level = 0;
  while (level < memory_level && bytes > static_cast<double>(capacity(level, threads))) ++level;
  return level;
}

double limit_for(const work& w, int threads) {
  // These can pass the peak of `float` multiplications, and have no limit that is measured.
  if (w.winograd || w.narrow_a) return std::numeric_limits<double>::infinity();
  if (flops_of(w) > 0) return fma_peak(w.is_double, threads);
  const bandwidth rates = bandwidth_at(level_for(bytes_of(w), threads), threads);
  return std::max(rates.copy, rates.read);
}

std::string describe_machine() {
  std::string name = "an unnamed CPU";
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) name = line.substr(line.find(':') + 2);
  }
  name += ", " + std::to_string(std::thread::hardware_concurrency()) + " cores, " +
          std::to_string(8 * vector_bytes) + "-bit vectors in use";
  for (std::size_t level = 0; level < memory_level; ++level) {
    name += std::string(", ") + level_names[level] + " " +
            std::to_string(capacity(level, 1) / 1024) + " KiB";
  }
  return name;
}

}  // namespace bench
