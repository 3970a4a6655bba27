// The most that this machine can do, measured when it is first asked for.
#pragma once

#include <array>
#include <string>

#include "../work.hpp"

namespace bench {

inline constexpr std::array level_names{"L1", "L2", "L3", "memory"};
inline constexpr std::size_t memory_level = 3;

struct bandwidth {
  double copy = 0;  ///< bytes read and written in a second
  double read = 0;
};

/// Floating-point operations in a second.
double fma_peak(bool is_double, int threads);
bandwidth bandwidth_at(std::size_t level, int threads);

/// Repeats each measurement made so far, and keeps the better.
void measure_limits_again();

/// The nearest level that holds this many bytes.
std::size_t level_for(double bytes, int threads);

/// The limit on the rate of `w`: the FMA peak, or the greater bandwidth of the level that holds it.
double limit_for(const work& w, int threads);

/// The CPU's name, cores and caches.
std::string describe_machine();

}  // namespace bench
