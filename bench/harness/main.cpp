// weft_bench's command line.
#include <iostream>
#include <stdexcept>
#include <string>

#include <benchmark/benchmark.h>

#include "../weft/entries.hpp"
#include "commands.hpp"
#include "compile_cost.hpp"
#include "peers.hpp"
#include "rows.hpp"

namespace {

constexpr const char* usage = R"(usage: ./run bench [sweep | growth] [FILTER] [OPTION...]
  FILTER        a regular expression, searched for in ROW/SHAPE: 'float product/256.* NN'
  sweep         weft alone over many sizes, named chain/N, exp/N, sum/N and product/N
  growth        weft alone: the time and the extra memory of each kernel at ten times its size
  --list        name the table's shapes
  --threads=N   only this thread count, instead of one and all
  --rounds=N    the turns that each library gets, of which the best counts
  --peers       show every peer's rate, not only the fastest
  --write-docs  rewrite the table in docs/performance.md, and its page in docs/results
  --isa=avx2    build for -march=haswell, and limit the peers alike (an option of ./run)
CXX names the compiler. WEFT_PEERS names a prefix that holds the peers; if empty, the system's serve.
)";

int count_in(const std::string& argument) {
  const std::string digits = argument.substr(argument.find('=') + 1);
  if (!std::regex_match(digits, std::regex("[1-9][0-9]{0,3}"))) {
    throw std::invalid_argument(argument + ": expected a whole number from 1 to 9999");
  }
  return std::stoi(digits);
}

void list(const bench::options& chosen) {
  for (const bench::row& r : bench::all_rows()) {
    for (const bench::shape& s : r.shapes) {
      if (chosen.wants(r.name + "/" + s.name)) std::cout << r.name << "/" << s.name << "\n";
    }
  }
  for (const char* name : bench::compile_cost_names) {
    if (chosen.wants(name)) std::cout << name << "\n";
  }
}

void run(const std::vector<std::string>& arguments) {
  bench::options chosen;
  chosen.thread_counts = {1};
  if (bench::weft_threads() > 1) chosen.thread_counts.push_back(bench::weft_threads());
  void (*command)(const bench::options&) = bench::run_table;
  for (const std::string& argument : arguments) {
    if (argument == "--help" || argument == "-h") {
      std::cout << usage;
      return;
    }
    if (argument == "sweep") {
      command = bench::run_sweep;
    } else if (argument == "growth") {
      command = bench::run_growth;
    } else if (argument == "--list") {
      command = list;
    } else if (argument == "--peers") {
      chosen.show_peers = true;
    } else if (argument == "--write-docs") {
      chosen.write_docs = true;
    } else if (argument.starts_with("--threads=")) {
      chosen.thread_counts = {count_in(argument)};
    } else if (argument.starts_with("--rounds=")) {
      chosen.rounds = count_in(argument);
    } else if (argument.starts_with("--") || chosen.filtered) {
      throw std::invalid_argument("unexpected " + argument + "\n" + usage);
    } else {
      chosen.filter = argument;
      chosen.filtered = true;
    }
  }
  if (chosen.write_docs && (chosen.filtered || command != bench::run_table)) {
    throw std::invalid_argument("--write-docs needs the whole table");
  }
  command(chosen);
}

}  // namespace

int main(int argc, char** argv) {
  bench::set_environment();
  int only_the_name = 1;
  benchmark::Initialize(&only_the_name, argv);
  try {
    run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "weft_bench: " << error.what() << "\n";
    return 1;
  }
}
