// What kernels use to go parallel: a cost model, and one way to run tasks.
#pragma once

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>
#include <weft/base/tuning.hpp>
#include <weft/runtime/thread_pool.hpp>

namespace weft::detail {

/// Up to `most` threads of a pool. A null `pool` means the default threads.
struct allowed_threads {
  thread_pool* pool;
  int most;

  constexpr allowed_threads(thread_pool* of = nullptr, int at_most = 1 << 30)
      : pool(of), most(at_most) {}
};

inline constexpr allowed_threads one_thread{nullptr, 1};

inline namespace WEFT_ISA {

/// How many workers pay for work that takes one thread about `cycles` CPU cycles: at least 1.
inline int workers_for(allowed_threads threads, double cycles) {
  if (cycles < 2 * tuning.cycles_per_worker || threads.most == 1) return 1;
  const int available = threads.pool != nullptr ? threads.pool->thread_count() : num_threads();
  const double wanted = cycles / tuning.cycles_per_worker;
  return static_cast<int>(
      lesser(wanted < available ? static_cast<int>(wanted) : available, threads.most));
}

/// Calls `body(first, last, slot)` on ranges that together hold each of `tasks` tasks once.
///
/// No two calls that overlap in time have the same `slot`, which is below `workers`: index scratch
/// by it. Each slot starts on its own contiguous share of the tasks, and then helps with the
/// others'. Where the ranges are cut depends on timing, so a result must not depend on it. `body`
/// runs with the caller's floating-point settings, and its exceptions reach the caller.
inline void run_tasks(allowed_threads threads, int workers, index_t tasks, task_body body) {
  if (workers > 1 && tasks > 1) {
    fork_join(threads.pool, workers, tasks, body);
  } else if (tasks > 0) {
    body(0, tasks, 0);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
