// Makes `fork` wait for the locks of locks.hpp. Each part of the engine that takes one includes
// this.
#pragma once

#include <weft/runtime/locks.hpp>

#if !defined(_WIN32)
#include <pthread.h>

namespace weft::detail {

// At start-up, because a first use could itself be cut short by a `fork`.
inline const int fork_handlers =
    pthread_atfork(fork_safe_locks::lock_all, fork_safe_locks::unlock_all, [] {
      forking.has_lost_workers = forking.has_used_workers.load();
      fork_safe_locks::unlock_all();
    });

}  // namespace weft::detail
#endif
