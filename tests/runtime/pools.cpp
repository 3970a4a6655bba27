#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <new>
#include <thread>
#include <utility>
#include <vector>

#include <weft/runtime/buffer_pool.hpp>
#include <weft/runtime/memory_pool.hpp>

#include "support/catch.hpp"

using weft::buffer_pool;
using weft::memory_pool;

namespace {

/// Counts what is outstanding, and refuses to go over a budget. It is not thread-safe.
struct budget_resource : std::pmr::memory_resource {
  std::size_t budget = SIZE_MAX;
  std::size_t outstanding = 0;
  std::size_t allocations = 0;

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (bytes > budget - outstanding) throw std::bad_alloc();
    outstanding += bytes;
    ++allocations;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    outstanding -= bytes;
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

void touch(buffer_pool& pool, std::size_t bytes) { const auto lease = pool.acquire(bytes); }

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// Replaces blocks as `x = f(x)` does, and records the most that was live and the most held.
struct resizer {
  buffer_pool pool;
  std::size_t most_live = 0;
  std::size_t most_held = 0;

  void resize(buffer_pool::lease& x, std::size_t bytes) {
    auto next = pool.acquire(bytes);
    const weft::pool_stats now = pool.stats();
    most_live = std::max(most_live, now.bytes_in_use);
    most_held = std::max(most_held, now.bytes_in_use + now.bytes_cached);
    x = std::move(next);
  }
};

}  // namespace

TEST_CASE("size classes fit the request and waste at most an eighth") {
  using weft::detail::size_class;
  size_class previous = size_class::of(0);
  CHECK(previous.bytes == 64);
  while (previous.bytes < weft::detail::largest_block) {
    const std::size_t request = previous.bytes + 1;
    const size_class next = size_class::of(request);
    REQUIRE(next.index == previous.index + 1);
    REQUIRE(size_class::of(next.bytes).index == next.index);
    REQUIRE((next.bytes >= request && next.bytes <= request + request / 8 + 64));
    previous = next;
  }
}

TEST_CASE("a repeated loop reaches the upstream only in its first round") {
  budget_resource upstream;
  {
    memory_pool pool(&upstream);
    for (int round = 0; round < 5; ++round) {
      const std::pmr::vector<char> small(100, &pool);
      const std::pmr::vector<char> large(100000, &pool);
      CHECK(pool.stats().bytes_in_use == upstream.outstanding);
    }
    CHECK(upstream.allocations == 2);
    CHECK(pool.stats().upstream_allocations == 2);
    CHECK(pool.stats().bytes_in_use == 0);
    CHECK(pool.stats().bytes_cached == upstream.outstanding);
    pool.trim();
    CHECK(upstream.outstanding == 0);
    touch(pool.buffers(), 10);
  }
  CHECK(upstream.outstanding == 0);
}

TEST_CASE("the default cap holds the tensors of a loop over 128 MiB operands") {
  buffer_pool pool;
  for (int round = 0; round < 2; ++round) {
    buffer_pool::lease tensors[3];
    for (auto& tensor : tensors) tensor = pool.acquire((std::size_t{128} << 20) + 64);
  }
  CHECK(pool.stats().upstream_allocations == 3);
}

TEST_CASE("a tensor that grows or shrinks leaves little in the cache") {
  const bool grows = GENERATE(true, false);
  resizer run;
  buffer_pool::lease x;
  for (std::size_t i = 1; i <= 100; ++i) run.resize(x, (grows ? i : 101 - i) * mebibyte);
  CHECK(run.most_held <= run.most_live / 8 * 9 + 8 * mebibyte);
  // Each size class takes two blocks, which the steps within it share.
  CHECK(run.pool.stats().upstream_allocations < 70);
}

TEST_CASE("tensors that grow through each other's sizes do not pass for a loop") {
  resizer run;
  buffer_pool::lease x[3];
  for (std::size_t i = 1; i <= 100; ++i) {
    for (std::size_t k = 0; k < 3; ++k) run.resize(x[k], i * mebibyte / (1 + k));
  }
  CHECK(run.most_held <= 2 * run.most_live);
}

TEST_CASE("a loop over sizes that add up to many times its peak settles in two rounds") {
  const std::size_t stride = GENERATE(1U, 7U, 23U, 39U);
  const std::size_t at_once = GENERATE(1U, 3U);
  resizer run;
  const auto round = [&] {
    std::vector<buffer_pool::lease> live(at_once);
    for (std::size_t i = 0; i < 40; ++i) {
      run.resize(live[i % at_once], (1 + i * stride % 40) * mebibyte / 4);
    }
    return run.pool.stats().upstream_allocations;
  };
  const std::size_t first = round();
  const std::size_t held_at_first = run.most_held;
  const std::size_t second = round();
  CHECK(second > first);
  for (int i = 0; i < 3; ++i) CHECK(round() == second);
  CHECK(run.most_held > 2 * run.most_live);

  run.pool.trim();
  run.most_held = 0;
  round();
  CHECK(run.most_held == held_at_first);
}

TEST_CASE("blocks have any alignment, and are reused") {
  const std::size_t alignment = GENERATE(1U, 8U, 64U, 128U, 4096U, 1U << 21);
  const std::size_t bytes = GENERATE(0U, 1U, 64U, 1000U);
  buffer_pool pool;
  for (int round = 0; round < 2; ++round) {
    const auto lease = pool.acquire(bytes, alignment);
    CHECK(reinterpret_cast<std::uintptr_t>(lease.data()) % alignment == 0);
    CHECK(lease.size() == bytes);
    std::memset(lease.data(), 0xFF, bytes);
  }
  CHECK(pool.stats().upstream_allocations == 1);
  CHECK(pool.stats().bytes_in_use == 0);
  CHECK_THROWS_AS(pool.acquire(8, 100), std::invalid_argument);
}

TEST_CASE("a lease returns its block once, however it is moved") {
  buffer_pool pool;
  auto first = pool.acquire(64);
  const std::byte* data = first.data();
  auto second = pool.acquire(128);
  second = std::move(first);
  CHECK(second.data() == data);
  CHECK(pool.stats().bytes_in_use == 64);
  second = {};
  CHECK(!second);
  CHECK(pool.stats().bytes_cached == 192);
}

TEST_CASE("the cap evicts the size that has been idle longest") {
  budget_resource upstream;
  buffer_pool pool(&upstream, {.max_cached_bytes = 7000});
  for (const std::size_t bytes : {2048U, 1024U, 4096U}) touch(pool, bytes);
  CHECK(upstream.outstanding == 1024 + 4096);
  touch(pool, 8192);  // too large to cache, so it displaces nothing
  CHECK(upstream.outstanding == 1024 + 4096);
  pool.set_max_cached_bytes(0);
  CHECK(upstream.outstanding == 0);
}

TEST_CASE("when the upstream is exhausted the pool trims, retries, and fails cleanly") {
  budget_resource upstream;
  upstream.budget = 5000;
  buffer_pool pool(&upstream);
  touch(pool, 2048);
  const auto held = pool.acquire(4096);
  CHECK(pool.stats().bytes_cached == 0);
  for (const std::size_t bytes : {std::size_t{2048}, SIZE_MAX / 2, SIZE_MAX}) {
    CHECK_THROWS_AS(pool.acquire(bytes), std::bad_alloc);
    CHECK_THROWS_AS(pool.acquire(bytes, 4096), std::bad_alloc);
  }
  CHECK(pool.stats().bytes_in_use == 4096);
}

TEST_CASE("threads never share a block") {
  budget_resource upstream;
  buffer_pool pool(&upstream, {.max_cached_bytes = 2000});
  std::atomic<int> overwritten = 0;
  const auto churn = [&](std::byte mark) {
    for (std::size_t i = 0; i < 20000; ++i) {
      const auto lease = pool.acquire(1 + i * 37 % 900);
      std::memset(lease.data(), static_cast<int>(mark), lease.size());
      if (i % 256 == 0) std::this_thread::yield();
      if (lease.data()[0] != mark || lease.data()[lease.size() - 1] != mark) ++overwritten;
    }
  };
  std::thread threads[4];
  for (int i = 0; i < 4; ++i) threads[i] = std::thread(churn, static_cast<std::byte>(i + 1));
  for (auto& thread : threads) thread.join();
  CHECK(overwritten == 0);
  CHECK(pool.stats().bytes_in_use == 0);
  CHECK(pool.stats().bytes_cached == upstream.outstanding);
}

#if defined(WEFT_ADDRESS_SANITIZER)
TEST_CASE("AddressSanitizer sees cached blocks, and the slack of live ones") {
  buffer_pool pool;
  auto* block = static_cast<char*>(pool.allocate(100));
  CHECK(__asan_region_is_poisoned(block, 100) == nullptr);
  CHECK(__asan_address_is_poisoned(block + 100) != 0);
  pool.deallocate(block, 100);
  CHECK(__asan_address_is_poisoned(block) != 0);
}
#endif
