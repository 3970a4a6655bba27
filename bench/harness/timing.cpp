#include "timing.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <stdexcept>
#include <thread>

#include <benchmark/benchmark.h>

namespace bench {
namespace {

class capture : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    seconds = runs.front().real_accumulated_time / static_cast<double>(runs.front().iterations);
  }

  double seconds = 0;
};

/// How many runs fill a turn. A short run is timed again in bulk, which also warms the caches.
index runs_per_turn(const entry& e, double& seconds, double turn) {
  index times = 1;
  while (seconds * static_cast<double>(times) < turn / 16) {
    times *= 8;
    seconds = std::min(seconds, time_turn(e, times));
  }
  return std::max(index{1}, static_cast<index>(turn / seconds));
}

}  // namespace

double time_turn(const entry& e, index times) {
  benchmark::RegisterBenchmark("turn",
                               [&](benchmark::State& state) {
                                 while (state.KeepRunningBatch(times)) e.run(times);
                               })
      ->Iterations(times)
      ->UseRealTime();
  capture reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
  if (reporter.seconds <= 0) throw std::runtime_error("Google Benchmark did not time " + e.name);
  return reporter.seconds;
}

std::vector<double> race(const entries& all, const race_options& options,
                         std::vector<double> first_times) {
  std::vector<double> best = std::move(first_times);
  for (std::size_t i = best.size(); i < all.size(); ++i) best.push_back(time_turn(all[i], 1));

  const auto is_out = [&](std::size_t i, int round) {
    if (i == 0) return false;
    // A long run is measured well at once, and a short one needs a second chance.
    const bool is_long = best[i] > 0.1;
    const double margin = round == 0 ? 2 : is_long ? 1.25 : 1.5;
    const std::size_t others =
        i < options.rivals ? std::min(options.rivals, all.size()) : all.size();
    const auto last = best.begin() + static_cast<index>(others);
    return (is_long || round >= 2) && best[i] > margin * *std::min_element(best.begin() + 1, last);
  };

  for (int round = 0; round < options.rounds; ++round) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      const bool has_had_enough = best[i] * round > 0.5 && round >= 2;
      if (has_had_enough || is_out(i, round)) continue;
      if (options.pause) std::this_thread::sleep_for(std::chrono::milliseconds(3));
      const index times = runs_per_turn(all[i], best[i], options.turn_seconds);
      if (times > 1) all[i].run(1);  // wakes its threads, and brings its data back into cache
      // In parts, so that a thread that is slow to wake, or a neighbour, spoils only some of a
      // turn.
      const index parts = std::min(times, index{4});
      for (index part = 0; part < parts; ++part) {
        best[i] = std::min(best[i], time_turn(all[i], times / parts));
      }
    }
  }
  return best;
}

}  // namespace bench
