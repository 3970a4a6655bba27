#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <stdexcept>

#include <weft/runtime/parallel_region.hpp>
#include <weft/runtime/thread_pool.hpp>
#include <weft/runtime/thread_settings.hpp>

namespace weft {
namespace detail {

struct pool_arena : tbb::task_arena {
  using task_arena::task_arena;

  /// Where the work of `pool` runs; null stands for the calling thread's arena.
  static tbb::task_arena* of(const thread_pool* pool) {
    return pool != nullptr ? pool->arena_ : threading.oversubscribed.load();
  }
};

WEFT_NOINLINE WEFT_ENGINE_INLINE void fork_join(thread_pool* pool, int workers, index_t tasks,
                                                task_body body) {
  if (forking.has_lost_workers) return body(0, tasks, 0);
  if (!forking.has_used_workers) forking.has_used_workers = true;
  // Made out here, because inside `execute` the floating-point settings are the arena's.
  parallel_region region(static_cast<int>(lesser(lesser(workers, max_workers), tasks)), tasks,
                         body);
  region.run(pool_arena::of(pool));
}

}  // namespace detail

WEFT_ENGINE_INLINE void set_num_threads(index_t threads) {
  detail::check_thread_count("set_num_threads", threads);
  detail::set_default_threads(static_cast<int>(threads));
}

WEFT_NOINLINE WEFT_ENGINE_INLINE int num_threads() {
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

WEFT_ENGINE_INLINE void set_stack_size(index_t bytes) {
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

WEFT_ENGINE_INLINE thread_pool::thread_pool(thread_pool_options options) {
  detail::check_thread_count("thread_pool", options.threads);
  threads_ = options.threads > 0 ? static_cast<int>(options.threads) : num_threads();
  detail::allow_threads(threads_);
  const std::lock_guard lock(detail::threading_mutex());
  if (detail::forking.has_lost_workers) return;
  auto arena = std::make_unique<detail::pool_arena>(threads_);
  arena->initialize();
  arena_ = arena.release();
}

WEFT_ENGINE_INLINE thread_pool::~thread_pool() {
  const std::lock_guard lock(detail::threading_mutex());
  if (!detail::forking.has_lost_workers) {
    delete arena_;
  } else {
    ::operator delete(arena_);  // A child cannot run its destructor.
  }
}

}  // namespace weft
