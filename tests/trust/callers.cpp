// Many threads evaluate at once, inside each other's parallel loops and on shared pools.
// `./run test long` also runs this under ThreadSanitizer.
#include <atomic>
#include <thread>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"

using namespace weft;

TEST_CASE("callers: shared operands, threads and memory give every caller the same bits") {
  const auto x = normal<float>(1, 1, 4, 96, 64);
  const auto filters = pack(normal<float>(2, 4, 4, 3, 3));
  const quantized w = quantize(normal<float>(3, 64, 64));
  const auto square = normal<float>(4, 64, 64);
  const auto features = conv2d(x, filters, {.padding = 1}) / 8;
  const auto formula =
      softmax(matmul(linear(attention(features, x, x), w), square)) - mean<2>(x, keepdims);
  const auto expected = eval(formula);

  thread_pool threads({.threads = 4});
  memory_pool memory(nullptr, {.max_cached_bytes = std::size_t{1} << 18});
  std::atomic<int> agreed = 0;
  const auto evaluate = [&](thread_pool* pool) {
    auto copy = formula;  // NOLINT(performance-unnecessary-copy-initialization): it counts owners
    agreed += array_equal(eval(copy, {.threads = pool, .memory = &memory}), expected) ? 1 : 0;
  };
  std::vector<std::thread> callers;
  callers.reserve(4);
  for (int i = 0; i < 4; ++i) {
    callers.emplace_back([&, i] {
      evaluate(nullptr);
      threads.parallel_for(0, 3, 1,
                           [&](index_t, index_t) { evaluate(i < 2 ? &threads : nullptr); });
      memory.trim();
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(agreed == 16);
  CHECK(memory.stats().bytes_in_use == 0);
}
