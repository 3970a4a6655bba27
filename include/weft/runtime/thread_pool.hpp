// Threads: the process's default, and pools of a chosen size.
#pragma once

#include <stdexcept>

#include <weft/base/config.hpp>
#include <weft/base/errors.hpp>
#include <weft/base/index.hpp>
#include <weft/runtime/partition.hpp>

namespace weft {

class thread_pool;

namespace detail {

/// The oneTBB arena of a `thread_pool`.
struct pool_arena;

/// Runs `tasks` tasks on up to `workers` threads of `pool`, or of the default if that is null.
WEFT_ENGINE void fork_join(thread_pool* pool, int workers, index_t tasks, task_body body);

}  // namespace detail

/// Sets how many threads an evaluation may use when it is given no pool; 0 means the cores, or the
/// CPU quota if that is lower. Work stays on the caller's oneTBB arena, unless `threads` is more
/// than the machine has cores.
WEFT_ENGINE void set_num_threads(index_t threads);

/// How many threads an evaluation on this thread may use when it is given no pool.
WEFT_ENGINE int num_threads();

/// Sets the stack size of every worker thread of the process that has yet to start.
WEFT_ENGINE void set_stack_size(index_t bytes);

struct thread_pool_options {
  index_t threads = 0;  ///< counting the caller; 0 means `num_threads()`
};

/// A set number of threads, which may exceed the number of cores. Several threads may use one pool
/// at once, and work that runs on a pool may use it again.
class thread_pool {
 public:
  WEFT_ENGINE explicit thread_pool(thread_pool_options options = {});
  WEFT_ENGINE ~thread_pool();

  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;

  int thread_count() const { return threads_; }

  /// Calls `f(first, last)` on pieces of [begin, end) that hold `chunk` indices each, or fewer at
  /// the end; a `chunk` of 0 lets the pool choose. If `f` throws, some pieces may be left out, and
  /// the exception reaches the caller.
  template <class F>
  void parallel_for(index_t begin, index_t end, index_t chunk, F&& f) {
    if (chunk < 0) {
      detail::fail<std::invalid_argument>("parallel_for", {"the chunk size is negative: ", chunk});
    }
    if (end <= begin) return;
    constexpr index_t chunks_per_thread = 4;  // lets the others make up for a slow thread
    const work_partition parts = chunk > 0
                                     ? detail::chunks_of(end - begin, chunk)
                                     : partition_work(end - begin, chunks_per_thread * threads_);
    detail::fork_join(this, threads_, parts.chunks, [&](index_t first, index_t last, int) {
      for (index_t i = first; i < last; ++i) {
        f(begin + parts.range(i).first, begin + parts.range(i).last);
      }
    });
  }

 private:
  friend struct detail::pool_arena;

  int threads_;
  detail::pool_arena* arena_ = nullptr;
};

}  // namespace weft

#if !defined(WEFT_COMPILED)
#include <weft/runtime/thread_pool.inl.hpp>
#endif
