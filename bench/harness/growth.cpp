// Times each kind of kernel at its usual size and at ten times that, to find work that is not
// linear.
#include <iostream>

#include "../weft/entries.hpp"
#include "commands.hpp"
#include "report.hpp"

namespace bench {

void run_growth(const options& chosen) {
  set_weft_threads(chosen.thread_counts.front());
  const entries usual = weft_scaled(1);
  const entries larger = weft_scaled(10);
  const std::vector<int> widths{-24, 8, 13, 6, 10, 16};
  std::cout << table_head({"work", "ms", "ms, ten times", "growth", "extra KiB", "KiB, ten times"},
                          widths);
  for (std::size_t i = 0; i < usual.size(); ++i) {
    if (!chosen.wants(usual[i].name)) continue;
    const std::vector<double> seconds = race({larger[i], usual[i]}, {.rounds = chosen.rounds});
    const auto kib = [](const entry& e) { return std::to_string(weft_extra_bytes(e) / 1024); };
    std::cout << table_line(
                     {usual[i].name, decimal(seconds[1] * 1e3, 2), decimal(seconds[0] * 1e3, 2),
                      decimal(seconds[0] / seconds[1], 1), kib(usual[i]), kib(larger[i])},
                     widths)
              << std::flush;
  }
}

}  // namespace bench
