// Times weft alone over a range of sizes, to find cliffs and sizes where threads do harm.
#include <algorithm>
#include <iostream>
#include <set>
#include <stdexcept>

#include "../weft/entries.hpp"
#include "commands.hpp"
#include "limits.hpp"
#include "operands.hpp"
#include "report.hpp"

namespace bench {
namespace {

constexpr double cliff = 0.75;  // of the rate at the size before
constexpr double most_harm = 1.05;

/// Each power of two, one past it, and an odd size half way to the next.
std::set<index> sizes_up_to(index most) {
  std::set<index> sizes{most};
  for (index power = 1; power < most; power *= 2) {
    for (const index size : {power, power + 1, (power + power / 2) | 1})
      sizes.insert(std::min(size, most));
  }
  return sizes;
}

/// The seconds of one run on the fewest threads, and on the most.
std::vector<double> time_both(const work& w, const options& chosen) {
  const operands data(w);
  const entry e = weft_entry(data.on(1));  // one for both, so that only the thread count differs
  entries both;
  for (const int threads : {chosen.thread_counts.front(), chosen.thread_counts.back()}) {
    both.push_back({"weft on " + std::to_string(threads),
                    [&e, threads](index times) {
                      set_weft_threads(threads);
                      e.run(times);
                    },
                    {}});
  }
  std::vector<double> seconds =
      race(both, {.rounds = chosen.rounds, .turn_seconds = 0.003}, data.check(both));
  // Noise is the likelier cause, so harm must survive a longer look.
  if (seconds[1] > most_harm * seconds[0])
    seconds = race(both, {.rounds = 3 * chosen.rounds}, seconds);
  return seconds;
}

}  // namespace

void run_sweep(const options& chosen) {
  const std::vector<int> widths{-7, 9, 14, -7, 10, 10, 8, -40};
  const std::array threads{chosen.thread_counts.front(), chosen.thread_counts.back()};
  std::cout << table_head({"work", "size", "ns on " + std::to_string(threads[0]), "unit",
                           "rate on " + std::to_string(threads[0]),
                           "rate on " + std::to_string(threads[1]), "speed-up", "flags"},
                          widths);
  int measured = 0;
  int flagged = 0;
  for (const auto& [name, kind] : {std::pair{"chain", op::arithmetic},
                                   {"exp", op::exp},
                                   {"sum", op::reduce},
                                   {"product", op::product}}) {
    std::array<double, 2> rates_before{};
    double bytes_before = 0;
    for (const index n : sizes_up_to(kind == op::product ? 2048 : 100'000'000)) {
      if (!chosen.wants(name + ("/" + std::to_string(n)))) continue;
      const work w{kind, kind == op::product ? std::vector<index>{1, n, n, n} : std::vector{n}};
      const std::vector<double> seconds = time_both(w, chosen);
      const double amount = kind == op::product ? flops_of(w) : bytes_of(w);
      const std::array rates{amount / seconds[0] / 1e9, amount / seconds[1] / 1e9};

      std::string flags;
      for (std::size_t i = 0; i < 2; ++i) {
        // A stream is bound to slow down around the size at which it outgrows a cache.
        const bool outgrows = kind != op::product && level_for(bytes_before / 2, threads[i]) !=
                                                         level_for(bytes_of(w) * 1.5, threads[i]);
        if (rates[i] >= cliff * rates_before[i]) continue;
        flags += (outgrows ? "cache edge on " : "CLIFF on ") + std::to_string(threads[i]) + "; ";
      }
      if (seconds[1] > most_harm * seconds[0])
        flags += "THREADS COST " + decimal(100 * (seconds[1] / seconds[0] - 1), 0) + "%; ";
      ++measured;
      if (flags.find_first_of("CT") != std::string::npos) ++flagged;
      std::cout << table_line({name, std::to_string(n), decimal(seconds[0] * 1e9, 1),
                               kind == op::product ? "GFLOP/s" : "GB/s", decimal(rates[0], 2),
                               decimal(rates[1], 2), decimal(seconds[0] / seconds[1], 2),
                               flags.substr(0, flags.rfind(';'))},
                              widths)
                << std::flush;
      rates_before = rates;
      bytes_before = bytes_of(w);
    }
  }
  if (measured == 0)
    throw std::runtime_error("nothing matches the filter; names are like chain/1025");
  std::cout << "\n"
            << flagged << " of " << measured << " sizes have a cliff, or lose by threads.\n";
}

}  // namespace bench
