// What kernels use to go parallel: a cost model, and one way to run tasks.
#pragma once

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>
#include <weft/runtime/thread_pool.hpp>

namespace weft::detail {

/// The least work that repays one more thread: several times the cost of a fork and a join.
inline constexpr double cycles_per_worker = 20000;

inline namespace WEFT_ISA {

/// How many workers pay for work that takes one thread about `cycles` CPU cycles: at least 1.
/// A null `pool` means the default threads.
inline int workers_for(thread_pool* pool, double cycles) {
  if (cycles < 2 * cycles_per_worker) return 1;
  const int available = pool != nullptr ? pool->thread_count() : num_threads();
  const double wanted = cycles / cycles_per_worker;
  return wanted < available ? static_cast<int>(wanted) : available;
}

/// Calls `body(first, last, slot)` on ranges that together hold each of `tasks` tasks once.
///
/// No two calls that overlap in time have the same `slot`, which is below `workers`: index scratch
/// by it. Each slot starts on its own contiguous share of the tasks, and then helps with the
/// others'. Where the ranges are cut depends on timing, so a result must not depend on it. `body`
/// runs with the caller's floating-point settings, and its exceptions reach the caller.
inline void run_tasks(thread_pool* pool, int workers, index_t tasks, task_body body) {
  if (workers > 1 && tasks > 1) {
    fork_join(pool, workers, tasks, body);
  } else if (tasks > 0) {
    body(0, tasks, 0);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
