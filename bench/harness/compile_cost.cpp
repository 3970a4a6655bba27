#include "compile_cost.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "build.hpp"

namespace bench {
namespace {

#if defined(__AVX2__) && !defined(__AVX512F__)
constexpr double header_only_target = 3;  // Eigen costs less here, and weft's products more.
#else
constexpr double header_only_target = 5;
#endif

struct cost {
  double seconds = 0;  ///< of CPU time
  double megabytes = 0;
};

cost run(const std::string& command) {
  const pid_t child = fork();
  if (child == 0) {
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0) {
    throw std::runtime_error("this failed: " + command);
  }
  const auto seconds = [](timeval t) {
    return static_cast<double>(t.tv_sec) + 1e-6 * static_cast<double>(t.tv_usec);
  };
#if defined(__APPLE__)
  constexpr double unit = 1e-6;
#else
  constexpr double unit = 1024e-6;
#endif
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime),
          static_cast<double>(usage.ru_maxrss) * unit};
}

std::string compiling(const std::string& file, const std::string& options) {
  return "'" + build.compiler + "' -std=c++20 -w " + build.flags + " " + options +
         " -c -o /dev/null '" + file + "'";
}

/// Runs the commands in turn, and keeps each one's best. An empty command costs 0.
std::vector<cost> best_of(int rounds, const std::vector<std::string>& commands) {
  std::vector<cost> best(commands.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < commands.size(); ++i) {
      if (commands[i].empty()) continue;
      const cost now = run(commands[i]);
      if (round == 0 || now.seconds < best[i].seconds) best[i] = now;
    }
  }
  return best;
}

/// A cost of 0 stands for a peer that is missing.
result compared(std::string_view name, const char* unit, double ours, const char* peer,
                double theirs, double target) {
  const std::size_t slash = name.find('/');
  return {std::string(name.substr(0, slash)),
          std::string(name.substr(slash + 1)),
          1,
          unit,
          ours,
          theirs > 0 ? peer : "",
          theirs,
          theirs / ours,
          target};
}

}  // namespace

std::vector<result> compile_costs(const std::function<bool(const std::string&)>& wanted) {
  const auto [header_only, compiled, memory, growth, rebuild, unoptimised] = compile_cost_names;
  const std::string folder = build.source_dir + "/bench/compile/";
  const std::string with_engine = build.weft_includes + " -DWEFT_COMPILED";
  std::vector<result> results;
  if (wanted(header_only) || wanted(compiled) || wanted(memory)) {
    const auto costs =
        best_of(3, {compiling(folder + "ten_weft.cpp", build.weft_includes),
                    compiling(folder + "ten_weft.cpp", with_engine),
                    build.eigen_includes.empty()
                        ? ""
                        : compiling(folder + "ten_eigen.cpp", build.eigen_includes)});
    const cost eigen = costs[2];
    results.push_back(compared(header_only, "s", costs[0].seconds, "Eigen Tensor", eigen.seconds,
                               header_only_target));
    results.push_back(compared(compiled, "s", costs[1].seconds, "Eigen Tensor", eigen.seconds, 10));
    results.push_back(
        compared(memory, "MB", costs[0].megabytes, "Eigen Tensor", eigen.megabytes, 2));
  }
  if (wanted(growth)) {
    const auto costs =
        best_of(1, {compiling(folder + "chain.cpp", build.weft_includes + " -DHUNDRED_NODES"),
                    compiling(folder + "chain.cpp", build.weft_includes)});
    results.push_back(
        compared(growth, "s", costs[0].seconds, "15 x 10 nodes", 15 * costs[1].seconds, 1));
  }
  if (wanted(rebuild) && !build.release_dir.empty()) {
    const auto costs =
        best_of(2, {compiling(build.source_dir + "/examples/chat.cpp", with_engine),
                    compiling(build.release_dir + "/examples/chat.cpp",
                              "-I'" + build.release_dir + "/include' " + build.weft_includes)});
    results.push_back(compared(rebuild, "s", costs[0].seconds, "weft 0.1", costs[1].seconds, 3));
  }
  if (wanted(unoptimised)) {
    const std::string digits = "WEFT_NUM_THREADS=1 >/dev/null '" + build.module_dir + "/digits";
    const auto costs = best_of(5, {digits + "-O0'", digits + "-O2'"});
    results.push_back(
        compared(unoptimised, "s", costs[0].seconds, "weft at -O2", costs[1].seconds, 0.2));
  }
  return results;
}

}  // namespace bench
