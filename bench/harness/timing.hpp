// Times several entries in alternation.
#pragma once

#include <limits>
#include <vector>

#include "../work.hpp"

namespace bench {

struct race_options {
  int rounds = 4;
  double turn_seconds = 0.008;
  bool pause = false;  ///< Lets one entry's threads fall asleep before the next entry's turn.
  /// The entries from this one on are only shown, and put no earlier one out of the race.
  std::size_t rivals = std::numeric_limits<std::size_t>::max();
};

/// The seconds that one run of each entry takes, at its best. `first_times` are those of one
/// earlier run, if there was one. An entry other than the first leaves early once it is far behind
/// another.
std::vector<double> race(const entries& all, const race_options& options,
                         std::vector<double> first_times = {});

/// The seconds that each of `times` runs takes, by Google Benchmark's wall clock.
double time_turn(const entry& e, index times);

}  // namespace bench
