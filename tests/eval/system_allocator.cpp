// Counts every call of `operator new`, which this file replaces for its whole program.
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "support/testing.hpp"

using namespace weft;

namespace {

std::atomic<int> calls_of_new = 0;

/// Those of `operator new`, and the requests that the default pool passes to the system.
index_t system_allocations() {
  return calls_of_new + static_cast<index_t>(default_memory_pool().stats().upstream_allocations);
}

}  // namespace

// Not inlined, or GCC warns that memory from `new` goes to `free`.
WEFT_NOINLINE void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++calls_of_new;
  return std::malloc(bytes > 0 ? bytes : 1);
}
WEFT_NOINLINE void* operator new(std::size_t bytes) {
  if (void* block = operator new(bytes, std::nothrow)) return block;
  throw std::bad_alloc();
}
WEFT_NOINLINE void operator delete(void* block) noexcept { std::free(block); }
WEFT_NOINLINE void operator delete(void* block, std::size_t /*bytes*/) noexcept {
  std::free(block);
}

TEST_CASE("memory: a repeated evaluation makes no call to the system allocator") {
  const auto x = sample(1, 190, 190);
  const auto b = sample(3, 190);
  const eval_options options{.threads = &testing::pool_of(1)};
  const auto round = [&] {
    const auto y = eval(matmul(relu(matmul(x, x) + b), x) + b, options);
    eval_into(x, y * rsqrt(mean<-1>(y * y, keepdims) + 1e-5) * b, options);
    eval_into(x, transpose(x) + y, options);
  };
  default_memory_pool().trim();
  const index_t cold = system_allocations();
  round();
  round();
  const index_t warm = system_allocations();
  for (int i = 0; i < 5; ++i) round();
  const index_t after = system_allocations();
  CHECK(warm > cold);
  CHECK(after == warm);
}

TEST_CASE("memory: fixed tensors allocate nothing, even the first time") {
  const fixed<float, 3, 3> a{{1, 2, 3}, {4, 5, 6}, {7, 8, 10}};
  const fixed<float, 16, 32> large;
  testing::counting_resource memory;
  const eval_options options{.memory = &memory};
  default_memory_pool().trim();
  const index_t before = system_allocations();
  const auto small = eval(matmul(a, a) - sum(a), options);
  const auto general = eval(argmax<1>(matmul(large + 1, transpose(large))), options);
  const index_t after = system_allocations();
  CHECK(after == before);
  CHECK(memory.allocations == 0);
  CHECK(small(0, 0) == 30 - 46);
  CHECK(general(15) == 0);
}
