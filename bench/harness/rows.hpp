// The rows of the table: their shapes and targets, and what was measured.
#pragma once

#include <string>
#include <vector>

#include "../work.hpp"

namespace bench {

struct shape {
  std::string name;
  work what;
  double target = 1;  ///< for the peer's time over weft's
  double least_share =
      0;  ///< of the machine's limit; bandwidth is asked for only beyond the caches
};

struct row {
  std::string name;
  std::vector<shape> shapes;
  bool threaded = true;   ///< False for work that is too small for any library to split.
  bool portable = false;  ///< weft with no -march flag is timed, and its peer is weft with one.
};

std::vector<row> all_rows();

struct result {
  std::string row;
  std::string shape;
  int threads = 1;
  std::string unit;
  double value = 0;  ///< weft's, in `unit`
  std::string peer;  ///< The fastest; empty if none ran.
  double peer_value = 0;
  double ratio = 0;  ///< Above 1, weft is ahead.
  double target = 1;
  double share = 0;  ///< 0 if there is no limit to compare with
  double least_share = 0;
  bool compute_bound = false;
  double by_hand = 0;  ///< The fastest hand-written loop's, or 0 if there is none.
};

}  // namespace bench
