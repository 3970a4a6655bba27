// Counts and fails calls of the system allocator, which this file replaces for its whole program.
#include <atomic>
#include <cstdlib>
#include <new>

#include "grad/support.hpp"

using namespace weft;

namespace {

std::atomic<long> allocator_calls = 0;
/// The call of this number fails.
std::atomic<long> failing_call = -1;

void* counted(std::size_t bytes, std::size_t alignment) {
  if (allocator_calls++ == failing_call) return nullptr;
  return std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

struct network {
  tensor<float, 2> x = sample(1, 60, 50);
  variable<float, 2> w = sample(2, 50, 50);

  void step() const {
    variable<float, 2> h = tanh(matmul(x, w));
    h = h * h;
    backward(sum(slice(h, range(1, none))));
  }
};

std::size_t bytes_in_use() { return default_memory_pool().stats().bytes_in_use; }

}  // namespace

// Not inlined, or GCC warns that memory from `new` goes to `free`.
WEFT_NOINLINE void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return counted(bytes, 16);
}
WEFT_NOINLINE void* operator new(std::size_t bytes) { return or_throw(counted(bytes, 16)); }
WEFT_NOINLINE void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return or_throw(counted(bytes, static_cast<std::size_t>(alignment)));
}
WEFT_NOINLINE void operator delete(void* block) noexcept { std::free(block); }
WEFT_NOINLINE void operator delete(void* block, std::size_t /*bytes*/) noexcept {
  std::free(block);
}
WEFT_NOINLINE void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}
WEFT_NOINLINE void operator delete(void* block, std::size_t /*bytes*/,
                                   std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}

TEST_CASE("memory: a training loop stops calling the system allocator, and keeps nothing") {
  const network net;
  default_memory_pool().trim();
  const long cold = allocator_calls;
  for (int i = 0; i < 3; ++i) net.step();
  const long warm = allocator_calls;
  const std::size_t held = bytes_in_use();
  for (int i = 0; i < 5; ++i) {
    net.w.zero_grad();
    net.step();
  }
  const long after = allocator_calls;
  CHECK(warm > cold);
  CHECK(after == warm);
  CHECK(bytes_in_use() == held);
}

TEST_CASE("memory: whichever allocation fails, the caller is told and nothing leaks") {
  const network wanted;
  wanted.step();
  const std::size_t before = bytes_in_use();
  int failures = 0;
  for (long call = 0, last = 0; call <= last; ++call) {
    const network net;
    default_memory_pool().trim();
    const long first = allocator_calls;
    failing_call = first + call;
    bool was_told = false;
    try {
      net.step();
    } catch (const std::bad_alloc&) {
      was_told = true;
    }
    last = allocator_calls - first;
    failing_call = -1;
    if (was_told) {
      ++failures;
      net.w.zero_grad();
      net.step();
    }
    CHECK(array_equal(net.w.grad(), wanted.w.grad()));
  }
  CHECK(failures > 3);
  CHECK(bytes_in_use() == before);
}
