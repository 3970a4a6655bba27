// What weft_bench does.
#pragma once

#include <regex>
#include <string>
#include <vector>

#include "timing.hpp"

namespace bench {

struct options {
  std::regex filter;
  bool filtered = false;
  std::vector<int> thread_counts;  ///< ascending
  int rounds = race_options{}.rounds;
  bool show_peers = false;
  bool write_docs = false;

  bool wants(const std::string& name) const { return !filtered || std::regex_search(name, filter); }
};

void run_table(const options& chosen);
void run_sweep(const options& chosen);
void run_growth(const options& chosen);

}  // namespace bench
