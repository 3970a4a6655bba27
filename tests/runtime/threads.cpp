#include <atomic>
#include <cfenv>
#include <chrono>
#include <stdexcept>
#include <thread>
#include <vector>

#include <weft/runtime/caches.hpp>
#include <weft/runtime/parallel.hpp>
#include <weft/runtime/partition.hpp>
#include <weft/runtime/thread_pool.hpp>

#include "support/catch.hpp"

using weft::index_t;
using weft::thread_pool;
using weft::detail::run_tasks;
using weft::detail::workers_for;

namespace {

/// Holds each thread that arrives until `expected` are there at once. The deadline only turns a
/// hang into a failure.
class meeting {
 public:
  explicit meeting(int expected) : expected_(expected) {}

  void arrive() {
    ++arrived_;
    while (arrived_ < expected_ && !missed_) {
      if (std::chrono::steady_clock::now() > deadline_) missed_ = true;
      std::this_thread::yield();
    }
  }

  bool took_place() const { return arrived_ >= expected_ && !missed_; }

 private:
  int expected_;
  std::atomic<int> arrived_ = 0;
  std::atomic<bool> missed_ = false;
  std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + std::chrono::seconds(60);
};

struct default_threads {
  explicit default_threads(int threads) { weft::set_num_threads(threads); }
  ~default_threads() { weft::set_num_threads(0); }
};

}  // namespace

TEST_CASE("partition_work covers the range with at most one chunk per thread") {
  static_assert(weft::partition_work(10, 4).chunk_size == 3);
  static_assert(weft::partition_work(10, 4).range(3) == weft::index_range{9, 10});
  for (const index_t total : {index_t{0}, index_t{1}, index_t{7}, index_t{1000}, INT64_MAX}) {
    for (const index_t threads : {1, 2, 3, 8, 2000}) {
      const auto parts = weft::partition_work(total, threads);
      REQUIRE(parts.chunks <= threads);
      index_t next = 0;
      for (index_t i = 0; i < parts.chunks; ++i) {
        const auto [first, last] = parts.range(i);
        REQUIRE((first == next && last > first && last - first <= parts.chunk_size));
        next = last;
      }
      REQUIRE(next == total);
    }
  }
  CHECK_THROWS_WITH(weft::partition_work(5, 0),
                    "weft::partition_work: cannot share 5 items among 0 threads");
  CHECK_THROWS_AS(weft::partition_work(-1, 2), std::invalid_argument);
}

TEST_CASE("a pool runs as many threads as it says, also beside a smaller one") {
  const int threads = GENERATE(1, 2, 3, 8);
  thread_pool pool({.threads = threads});
  const thread_pool other({.threads = 3});
  CHECK(pool.thread_count() == threads);
  meeting all(threads);
  pool.parallel_for(0, threads, 1, [&](index_t, index_t) { all.arrive(); });
  CHECK(all.took_place());
}

TEST_CASE("parallel_for visits each index once, in pieces of the chunk size") {
  thread_pool pool({.threads = 3});
  const index_t chunk = GENERATE(0, 1, 7, 5000);
  std::vector<std::atomic<int>> visits(1000);
  std::atomic<int> misshapen = 0;
  pool.parallel_for(-100, 900, chunk, [&](index_t first, index_t last) {
    if (chunk > 0 && last - first != chunk && last != 900) ++misshapen;
    for (index_t i = first; i < last; ++i) ++visits[static_cast<std::size_t>(i + 100)];
  });
  CHECK(misshapen == 0);
  for (const auto& count : visits) REQUIRE(count == 1);

  pool.parallel_for(5, 5, chunk, [&](index_t, index_t) { ++misshapen; });
  pool.parallel_for(5, 2, chunk, [&](index_t, index_t) { ++misshapen; });
  CHECK(misshapen == 0);
  CHECK_THROWS_AS(pool.parallel_for(0, 9, -1, [](index_t, index_t) {}), std::invalid_argument);
}

TEST_CASE("a slot belongs to one call at a time, also when regions nest") {
  const int workers = GENERATE(1, 2, 3, 8);
  const index_t tasks = GENERATE(0, 1, 2, 5, 300);
  thread_pool pool({.threads = 8});
  std::vector<std::atomic<bool>> busy(static_cast<std::size_t>(workers));
  std::vector<std::atomic<index_t>> inner_tasks(static_cast<std::size_t>(tasks));
  std::atomic<int> clashes = 0;
  run_tasks(&pool, workers, tasks, [&](index_t first, index_t last, int slot) {
    auto& mine = busy.at(static_cast<std::size_t>(slot));
    if (mine.exchange(true)) ++clashes;
    for (index_t task = first; task < last; ++task) {
      run_tasks(&pool, 4, 20, [&](index_t from, index_t to, int) {
        inner_tasks[static_cast<std::size_t>(task)] += to - from;
        std::this_thread::yield();
      });
    }
    mine = false;
  });
  CHECK(clashes == 0);
  for (const auto& count : inner_tasks) REQUIRE(count == 20);
}

TEST_CASE("each slot starts on its own share") {
  thread_pool pool({.threads = 4});
  meeting all(4);
  std::vector<index_t> starts(4, -1);
  run_tasks(&pool, 4, 400, [&](index_t first, index_t, int slot) {
    index_t& start = starts[static_cast<std::size_t>(slot)];
    if (start >= 0) return;
    start = first;
    all.arrive();
  });
  CHECK(starts == std::vector<index_t>{0, 100, 200, 300});
}

TEST_CASE("an exception from any thread reaches the caller, and the pool lives on") {
  thread_pool pool({.threads = 3});
  const int thrower = GENERATE(0, 1, 2);
  meeting all(3);
  const auto body = [&](index_t, index_t, int slot) {
    all.arrive();
    if (slot == thrower) throw std::domain_error("from a task");
  };
  CHECK_THROWS_MATCHES(run_tasks(&pool, 3, 3, body), std::domain_error, Message("from a task"));
  std::atomic<index_t> done = 0;
  pool.parallel_for(0, 50, 1, [&](index_t first, index_t last) { done += last - first; });
  CHECK(done == 50);
}

TEST_CASE("tasks run with the caller's rounding mode") {
  thread_pool pool({.threads = 3});
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
    meeting all(3);
    std::atomic<int> matching = 0;
    std::fesetround(mode);
    run_tasks(&pool, 3, 3, [&](index_t, index_t, int) {
      all.arrive();
      if (std::fegetround() == mode) ++matching;
    });
    CHECK(matching == 3);
  }
}

TEST_CASE("cancelling the caller's task group drops no task") {
  std::atomic<index_t> done = 0;
  tbb::task_group outer;
  outer.run_and_wait([&] {
    outer.cancel();
    run_tasks(nullptr, 2, 100, [&](index_t first, index_t last, int) { done += last - first; });
  });
  CHECK(done == 100);
}

TEST_CASE("the cost model keeps small work on the caller") {
  thread_pool pool({.threads = 8});
  CHECK(workers_for(&pool, 0) == 1);
  CHECK(workers_for(&pool, 5000) == 1);
  CHECK(workers_for(&pool, 3.5 * weft::detail::tuning.cycles_per_worker) == 3);
  CHECK(workers_for(&pool, 1e30) == 8);
}

TEST_CASE("set_num_threads sets the default, even above the number of cores") {
  const int threads = GENERATE(1, 2, weft::detail::hardware_threads() + 3);
  const default_threads guard(threads);
  CHECK(weft::num_threads() == threads);
  CHECK(workers_for(nullptr, 1e12) == threads);
  CHECK(thread_pool().thread_count() == threads);
  meeting all(threads);
  run_tasks(nullptr, threads, threads, [&](index_t, index_t, int) { all.arrive(); });
  CHECK(all.took_place());
}

TEST_CASE("by default the caller's arena and oneTBB's limit decide") {
  const default_threads guard(0);
  CHECK(tbb::task_arena(1).execute([] { return weft::num_threads(); }) == 1);
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 1);
  CHECK(weft::num_threads() == 1);
}

TEST_CASE("bad thread settings are refused by name") {
  using weft::detail::parse_thread_count;
  CHECK(parse_thread_count(nullptr) == 0);
  CHECK(parse_thread_count("") == 0);
  CHECK(parse_thread_count("12") == 12);
  for (const char* bad : {"many", "-2", "3.5", "4x", "99999999999999999999"}) {
    CHECK_THROWS_WITH(parse_thread_count(bad),
                      ContainsSubstring("WEFT_NUM_THREADS") && ContainsSubstring(bad));
  }
  CHECK_THROWS_WITH(weft::set_num_threads(-1), StartsWith("weft::set_num_threads: "));
  CHECK_THROWS_WITH(thread_pool({.threads = -4}), EndsWith("not -4"));
  CHECK_THROWS_AS(weft::set_stack_size(100), std::invalid_argument);
}

TEST_CASE("set_stack_size reaches oneTBB") {
  weft::set_stack_size(16 << 20);
  CHECK(tbb::global_control::active_value(tbb::global_control::thread_stack_size) == 16 << 20);
  weft::set_stack_size(8 << 20);
  CHECK(tbb::global_control::active_value(tbb::global_control::thread_stack_size) == 8 << 20);
}

TEST_CASE("cache sizes are ordered, whatever the system reports") {
  using weft::detail::made_plausible;
  static_assert(made_plausible({48 << 10, 2 << 20, 105 << 20}).l1 == 48 << 10);
  static_assert(made_plausible({64 << 10, 1 << 20, 0}).l3 == 1 << 20);
  for (const auto sizes :
       {weft::detail::caches(), made_plausible({}), made_plausible({-1, 1, 5})}) {
    CHECK((16384 <= sizes.l1 && sizes.l1 <= sizes.l2 && sizes.l2 <= sizes.l3));
  }
}
