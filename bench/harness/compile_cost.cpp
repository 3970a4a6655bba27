#include "compile_cost.hpp"

#include <cstdlib>
#include <stdexcept>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "build.hpp"

namespace bench {
namespace {

struct cost {
  double seconds = 0;  ///< of CPU time
  double megabytes = 0;
};

cost compile(const std::string& file, const std::string& options) {
  const std::string command = "'" + build.compiler + "' -std=c++20 -w " + build.flags + " " +
                              options + " -c -o /dev/null '" + build.source_dir +
                              "/bench/compile/" + file + "'";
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

/// A cost of 0 stands for a peer that is missing.
result compared(const char* row, const char* shape, const char* unit, double ours, const char* peer,
                double theirs, double target) {
  return {row, shape, 1, unit, ours, theirs > 0 ? peer : "", theirs, theirs / ours, target};
}

}  // namespace

std::vector<result> compile_costs(const std::function<bool(const std::string&)>& wanted) {
  std::vector<result> results;
  if (wanted("compile time/ten expressions") || wanted("compiler memory/ten expressions")) {
    const cost ours = compile("ten_weft.cpp", build.weft_includes);
    const cost theirs =
        build.eigen_includes.empty() ? cost{} : compile("ten_eigen.cpp", build.eigen_includes);
    results.push_back(compared("compile time", "ten expressions", "s", ours.seconds, "Eigen Tensor",
                               theirs.seconds, 4));
    results.push_back(compared("compiler memory", "ten expressions", "MB", ours.megabytes,
                               "Eigen Tensor", theirs.megabytes, 2));
  }
  if (wanted("compile growth/100 nodes")) {
    const cost ten = compile("chain.cpp", build.weft_includes);
    const cost hundred = compile("chain.cpp", build.weft_includes + " -DHUNDRED_NODES");
    results.push_back(compared("compile growth", "100 nodes", "s", hundred.seconds, "15 x 10 nodes",
                               15 * ten.seconds, 1));
  }
  return results;
}

}  // namespace bench
