// A thread that waits for its own parallel work runs nobody else's.
#include <atomic>
#include <chrono>
#include <thread>

#include <oneapi/tbb/task_group.h>

#include <weft/runtime/parallel.hpp>

#include "support/catch.hpp"

using weft::index_t;
using weft::thread_pool;
using weft::detail::run_tasks;

namespace {

/// Waits for `flag`, but not for ever.
bool await(const std::atomic<bool>& flag, int milliseconds = 60000) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
  while (!flag && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  return flag;
}

/// For how many milliseconds a waiting thread is tempted with other work.
constexpr int temptation = 100;

thread_local bool is_waiting = false;

}  // namespace

TEST_CASE("a wait does not run the tasks of the caller's own loop") {
  const int way = GENERATE(0, 1, 2);
  CAPTURE(way);
  thread_pool pool({.threads = 2});
  std::atomic<bool> helper_began = false;
  std::atomic<bool> sibling_is_queued = false;
  std::atomic<bool> intruded = false;
  pool.parallel_for(0, 1, 1, [&](index_t, index_t) {
    tbb::task_group loop;
    // The pool's other thread is kept busy, so only the caller is free to take the sibling.
    const auto piece = [&](index_t, index_t) {
      if (is_waiting) {
        // oneTBB may miss waking a thread for a spawned task, but never for an enqueued one.
        weft::detail::pool_arena::of(&pool)->enqueue([] {});
        await(sibling_is_queued);
      } else if (!helper_began.exchange(true)) {
        // `execute` sheds the region's isolation, so this task is like any other of the loop.
        weft::detail::pool_arena::of(&pool)->execute([&] {
          loop.run([&] {
            if (is_waiting) intruded = true;
          });
        });
        sibling_is_queued = true;
        await(intruded, temptation);
      }
    };
    is_waiting = true;
    if (way == 2) {
      pool.parallel_for(0, 2, 1, piece);
    } else {
      run_tasks(way == 0 ? nullptr : &pool, 2, 2, [&](index_t a, index_t b, int) { piece(a, b); });
    }
    is_waiting = false;
    loop.wait();
  });
  CHECK(sibling_is_queued);
  CHECK(!intruded);
}

TEST_CASE("callers that wait to enter a full pool do not run each other's work") {
  thread_pool pool({.threads = 2});
  static thread_local int own_caller = -1;
  std::atomic<int> intrusions = 0;
  std::atomic<int> pieces = 0;
  const auto call = [&](int caller) {
    own_caller = caller;
    for (int round = 0; round < 40; ++round) {
      pool.parallel_for(0, 4, 1, [&](index_t, index_t) {
        if (own_caller >= 0 && own_caller != caller) ++intrusions;
        ++pieces;
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      });
    }
  };
  std::thread callers[6];
  for (int i = 0; i < 6; ++i) callers[i] = std::thread(call, i);
  for (std::thread& caller : callers) caller.join();
  CHECK(pieces == 6 * 40 * 4);
  CHECK(intrusions == 0);
}
