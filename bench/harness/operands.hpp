// The memory of a job, what the job costs, and whether two results agree.
#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "../work.hpp"

namespace bench {

/// Memory on huge pages where the system has them, since small ones map to caches by chance.
std::shared_ptr<void> allocate(index bytes);

double flops_of(const work& w);  ///< 0 for work that is rated in bytes
double bytes_of(const work& w);  ///< of its inputs and its output, each counted once

/// Inputs that are uniform in [-1, 1), and room for the output.
class operands {
 public:
  explicit operands(const work& w);

  job on(int threads) const;

  /// Runs each entry once and returns the seconds that took. Throws unless all of them give the
  /// first one's result.
  std::vector<double> check(const entries& all) const;

 private:
  template <class T>
  std::vector<double> check_as(const entries& all) const;

  std::shared_ptr<void> memory_;
  job job_;
  index output_count_ = 0;
};

}  // namespace bench
