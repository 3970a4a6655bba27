// Threads: the process's default, and pools of a chosen size.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <mutex>
#include <stdexcept>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <weft/base/config.hpp>
#include <weft/base/errors.hpp>
#include <weft/base/index.hpp>
#include <weft/runtime/cpu_quota.hpp>
#include <weft/runtime/fork_join.hpp>
#include <weft/runtime/locks.hpp>
#include <weft/runtime/partition.hpp>

namespace weft {

class thread_pool;

namespace detail {

/// Process-wide settings. What they point to is never freed, so static destructors can evaluate.
struct thread_settings {
  static constexpr int unread = -1;
  static constexpr int automatic = 0;

  std::atomic<int> default_threads{unread};
  std::atomic<tbb::task_arena*> oversubscribed{nullptr};  // set if the default exceeds the cores
  // The rest is guarded by `threading_mutex()`.
  index_t quota = unread;  // in CPUs
  tbb::global_control* parallelism = nullptr;
  int allowed_threads = 0;
  tbb::global_control* stack_size = nullptr;
  tbb::task_arena* arenas[max_workers + 1] = {};  // by thread count
};

inline constinit thread_settings threading;

/// Also held around oneTBB's own set-up, whose locks a child would otherwise inherit.
inline std::mutex& threading_mutex() { return made_once<make_default<fork_safe_locks>>().outer; }

inline int hardware_threads() { return tbb::info::default_concurrency(); }

/// oneTBB starts no more threads than there are cores unless it is told to. The lowest of all live
/// limits holds, so weft keeps a single one and only ever raises it.
WEFT_COLD inline void allow_threads(int threads) {
  if (forking.has_lost_workers) return;
  const std::lock_guard lock(threading_mutex());
  if (threads <= hardware_threads() || threads <= threading.allowed_threads) return;
  const tbb::global_control* previous = threading.parallelism;
  threading.parallelism = new tbb::global_control(tbb::global_control::max_allowed_parallelism,
                                                  static_cast<std::size_t>(threads));
  threading.allowed_threads = threads;
  delete previous;
}

inline void check_thread_count(const char* operation, index_t threads) {
  if (threads >= 0 && threads <= max_workers) return;
  fail<std::invalid_argument>(operation, {"the thread count must be from 1 to ", max_workers,
                                          ", or 0 for the default, not ", threads});
}

/// Reads the value of WEFT_NUM_THREADS. Unset, empty and 0 all mean `automatic`.
WEFT_COLD inline int parse_thread_count(const char* text) {
  if (text == nullptr || *text == '\0') return thread_settings::automatic;
  char* end = nullptr;
  const long long threads = std::strtoll(text, &end, 10);
  if (*end != '\0' || threads < 0 || threads > max_workers) {
    fail<std::invalid_argument>("num_threads",
                                {"WEFT_NUM_THREADS must be a whole number from 1 to ", max_workers,
                                 ", not \"", text, "\""});
  }
  return static_cast<int>(threads);
}

WEFT_COLD inline void set_default_threads(int threads) {
  if (forking.has_lost_workers) return;
  allow_threads(threads);
  const std::lock_guard lock(threading_mutex());
  tbb::task_arena*& arena = threading.arenas[threads];
  if (arena == nullptr && threads > hardware_threads()) arena = new tbb::task_arena(threads);
  threading.oversubscribed = arena;
  threading.default_threads = threads;
}

/// The threads that the caller's arena and oneTBB's limit allow. With `heeds_quota`, the CPU quota
/// replaces the number of cores wherever that is their default. oneTBB does so itself from 2022.3,
/// though only for the process's own control group.
inline index_t available_threads(bool heeds_quota) {
  const std::lock_guard lock(threading_mutex());
  if (threading.quota == thread_settings::unread) threading.quota = cpu_quota();
  const auto within_quota = [&](index_t threads) {
    const bool is_over = heeds_quota && threads > threading.quota;
    return is_over && threads == hardware_threads() ? threading.quota : threads;
  };
  const auto allowed = static_cast<index_t>(
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  return lesser(within_quota(tbb::this_task_arena::max_concurrency()), within_quota(allowed));
}

inline tbb::task_arena* arena_of(thread_pool* pool);

}  // namespace detail

/// Sets how many threads an evaluation may use when it is given no pool; 0 means the cores, or the
/// CPU quota if that is lower. Work stays on the caller's oneTBB arena, unless `threads` is more
/// than the machine has cores.
inline void set_num_threads(index_t threads) {
  detail::check_thread_count("set_num_threads", threads);
  detail::set_default_threads(static_cast<int>(threads));
}

/// How many threads an evaluation on this thread may use when it is given no pool.
WEFT_NOINLINE inline int num_threads() {
  using detail::threading;
  if (detail::forking.has_lost_workers) return 1;
  if (threading.default_threads == detail::thread_settings::unread) {
    detail::set_default_threads(detail::parse_thread_count(std::getenv("WEFT_NUM_THREADS")));
  }
  const int chosen = threading.default_threads;
  if (chosen == 1 || (chosen > 1 && threading.oversubscribed != nullptr)) return chosen;
  const index_t available = detail::available_threads(chosen == detail::thread_settings::automatic);
  return static_cast<int>(detail::clamped(available, 1, chosen > 0 ? chosen : detail::max_workers));
}

/// Sets the stack size of every worker thread of the process that has yet to start.
inline void set_stack_size(index_t bytes) {
  constexpr index_t least = index_t{128} * 1024;
  if (bytes < least) {
    detail::fail<std::invalid_argument>(
        "set_stack_size", {"a thread needs at least ", least, " bytes of stack, not ", bytes});
  }
  if (detail::forking.has_lost_workers) return;
  const std::lock_guard lock(detail::threading_mutex());
  const tbb::global_control* previous = detail::threading.stack_size;
  detail::threading.stack_size = new tbb::global_control(tbb::global_control::thread_stack_size,
                                                         static_cast<std::size_t>(bytes));
  delete previous;
}

struct thread_pool_options {
  index_t threads = 0;  ///< counting the caller; 0 means `num_threads()`
};

/// A set number of threads, which may exceed the number of cores. Several threads may use one pool
/// at once, and work that runs on a pool may use it again.
class thread_pool {
 public:
  explicit thread_pool(thread_pool_options options = {})
      : threads_(count_for(options)), arena_(threads_) {
    detail::allow_threads(threads_);
    const std::lock_guard lock(detail::threading_mutex());
    if (!detail::forking.has_lost_workers) arena_.initialize();
  }

  ~thread_pool() {
    const std::lock_guard lock(detail::threading_mutex());
    if (!detail::forking.has_lost_workers) arena_.~task_arena();
  }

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
    detail::fork_join(&arena_, threads_, parts.chunks, [&](index_t first, index_t last, int) {
      for (index_t i = first; i < last; ++i) {
        f(begin + parts.range(i).first, begin + parts.range(i).last);
      }
    });
  }

 private:
  friend tbb::task_arena* detail::arena_of(thread_pool* pool);

  static int count_for(thread_pool_options options) {
    detail::check_thread_count("thread_pool", options.threads);
    return options.threads > 0 ? static_cast<int>(options.threads) : num_threads();
  }

  int threads_;
  union {  // so that a child can leave it undestroyed
    tbb::task_arena arena_;
  };
};

/// Where the work of `pool` runs; null stands for the calling thread's arena.
inline tbb::task_arena* detail::arena_of(thread_pool* pool) {
  return pool != nullptr ? &pool->arena_ : threading.oversubscribed.load();
}

}  // namespace weft
