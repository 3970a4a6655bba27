// The child of a `fork` works, whatever the parent's other threads were doing.
#if !defined(_WIN32)

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <memory>
#include <memory_resource>
#include <thread>

#include <weft/runtime/memory_pool.hpp>
#include <weft/runtime/parallel.hpp>

#include "support/catch.hpp"

using weft::index_t;
using weft::memory_pool;
using weft::thread_pool;

namespace {

/// Whether `work` returns true in each of several children, while two threads repeat it.
bool works_in_children(weft::detail::function_ref<bool()> work) {
  std::atomic<bool> stops = false;
  std::atomic<int> rounds = 0;
  const auto repeat = [&] {
    for (; !stops; ++rounds) work();
  };
  std::thread others[] = {std::thread(repeat), std::thread(repeat)};
  int status = 0;
  for (int i = 0; i < 30 && status == 0; ++i) {
    for (const int before = rounds; rounds == before;) std::this_thread::yield();
    const pid_t child = fork();
    if (child == 0) {
      (void)std::signal(SIGALRM, SIG_DFL);
      alarm(20);  // turns a hang into a failure
      _exit(work() ? 0 : 1);
    }
    if (child < 0 || waitpid(child, &status, 0) != child) status = -1;
  }
  stops = true;
  for (std::thread& other : others) other.join();
  return status == 0;
}

/// Not thread-safe, and wrong if it is entered twice. It needs no `malloc`, whose locks a
/// sanitizer may leave held in a child.
struct relay final : std::pmr::memory_resource {
  memory_pool* target = nullptr;
  int inside = 0;
  std::atomic<bool> was_shared = false;

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (++inside > 1) was_shared = true;
    void* block = target->allocate(bytes, alignment);
    --inside;
    return block;
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    target->deallocate(block, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

bool serves(memory_pool& pool) { return pool.buffers().acquire(100).data() != nullptr; }

}  // namespace

TEST_CASE("fork: the default pool") {
  memory_pool& pool = weft::default_memory_pool();
  {  // Enough for every thread, so that none calls `malloc`.
    const auto a = pool.buffers().acquire(100);
    const auto b = pool.buffers().acquire(100);
    const auto c = pool.buffers().acquire(100);
  }
  CHECK(works_in_children([&] { return serves(pool); }));
}

TEST_CASE("fork: pools that feed each other, in either order of age, and pools that come and go") {
  alignas(64) std::byte memory[4096];
  std::pmr::monotonic_buffer_resource source(memory, sizeof memory);
  memory_pool base(&source);
  relay to_younger;
  memory_pool older(&to_younger, {.max_cached_bytes = 0});
  memory_pool younger(&base, {.max_cached_bytes = 0});
  to_younger.target = &younger;
  CHECK(works_in_children([&] {
    memory_pool passing(&older);
    return serves(passing) && serves(older) && serves(younger) && !to_younger.was_shared;
  }));
}

TEST_CASE("fork: parallel work and thread settings") {
  auto inherited = std::make_unique<thread_pool>(weft::thread_pool_options{.threads = 3});
  const pid_t parent = getpid();
  CHECK(works_in_children([&] {
    weft::set_num_threads(0);
    thread_pool fresh({.threads = 2});
    std::atomic<index_t> done = 0;
    const auto run_on = [&](thread_pool* pool) {
      weft::detail::run_tasks(pool, weft::detail::workers_for(pool, 1e12), 100,
                              [&](index_t first, index_t last, int) { done += last - first; });
    };
    run_on(nullptr);
    run_on(inherited.get());
    // oneTBB 2021.8 sends a worker to free each pool that was used. Thousands of them in the parent
    // would keep its workers from the later tests for minutes.
    if (getpid() == parent) return true;
    run_on(&fresh);
    fresh.parallel_for(0, 100, 1, [&](index_t, index_t) { ++done; });
    inherited.reset();
    return done == 400;
  }));
}

#endif
