// Judges results against their targets, and writes them as Markdown tables and a chart.
#pragma once

#include <string>
#include <vector>

#include "rows.hpp"

namespace bench {

/// One row on one thread count.
struct summary {
  std::string row;
  int threads = 1;
  double ratio = 0;   ///< The geometric mean; 0 if no peer ran.
  double target = 0;  ///< Likewise.
  std::string worst_shape;
  double worst_ratio = 0;
  bool met = false;
  std::string verdict;
};

std::vector<summary> summarise(const std::vector<result>& results);

std::string decimal(double value, int places);

/// A line of a Markdown table, padded to line up in a terminal. A negative width aligns left.
std::string table_line(const std::vector<std::string>& cells, const std::vector<int>& widths);
std::string table_head(const std::vector<std::string>& cells, const std::vector<int>& widths);

std::string results_head();
std::string results_line(const result& r);
std::string summary_table(const std::vector<summary>& summaries);
std::string scaling_table(const std::vector<result>& results);
std::string limits_table(const std::vector<int>& thread_counts);

/// An SVG image of each row's ratio beside its target.
std::string chart(const std::vector<summary>& summaries, const std::string& caption);

}  // namespace bench
