// Many threads evaluate at once, inside each other's parallel loops and on shared pools.
// `./run test long` also runs this under ThreadSanitizer.
#include <atomic>
#include <optional>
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

TEST_CASE("callers: a tensor and its views may end on any threads, in any order") {
  const auto in_use = [] { return default_memory_pool().stats().bytes_in_use; };
  const auto before = in_use();
  for (int order = 0; order < 8; ++order) {
    // On which thread the tensor ends, whether a view of another thread's ends first, and where the
    // view that this thread made ends.
    std::optional<tensor<float, 1>> x = full<float>(3, 100);
    std::optional<tensor_view<float, 1>> own = view(*x);
    std::optional<tensor_view<float, 1>> other;
    std::thread([&] { other.emplace(*own); }).join();
    const auto end = [](auto& owner, bool elsewhere) {
      elsewhere ? std::thread([&] { owner.reset(); }).join() : owner.reset();
    };
    end(x, (order & 1) != 0);
    if ((order & 2) != 0) end(other, true);
    CHECK(in_use() > before);
    CHECK((*own)(99) == 3);
    end(own, (order & 4) != 0);
    end(other, false);
    CHECK(in_use() == before);
  }
}

TEST_CASE("callers: formulas are copied on several threads while their tensor ends on another") {
  std::atomic<int> right = 0;
  for (int round = 0; round < 50; ++round) {
    auto x = full<float>(3, 20);
    const auto use = [&right, formula = x + 1] {
      for (int i = 0; i < 20; ++i) right += sum(formula).item() == 80 ? 1 : 0;
    };
    std::thread user(use);
    std::thread ender([last = std::move(x)]() mutable { last = full<float>(9, 20); });
    use();
    user.join();
    ender.join();
  }
  CHECK(right == 50 * 2 * 20);
}
