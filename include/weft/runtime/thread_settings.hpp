// How many threads the process has been told to use, and how many oneTBB and the system allow.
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
#include <weft/runtime/fork_handlers.hpp>
#include <weft/runtime/parallel_region.hpp>

namespace weft::detail {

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

}  // namespace weft::detail
