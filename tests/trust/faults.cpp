// The system's memory runs out, or sizes are beyond 32 bits. This file replaces the aligned
// `operator new`, from which the default pool takes its blocks.
#include <atomic>
#include <cstdlib>
#include <new>

#include "support/dice.hpp"
#include "support/testing.hpp"

using namespace weft;

namespace {

/// Requests after this many fail. Negative: none does.
std::atomic<int> requests_left = -1;

}  // namespace

WEFT_NOINLINE void* operator new(std::size_t bytes, std::align_val_t alignment) {
  if (requests_left == 0) throw std::bad_alloc();
  if (requests_left > 0) --requests_left;
  const auto unit = static_cast<std::size_t>(alignment);
  if (void* block = std::aligned_alloc(unit, (bytes / unit + 1) * unit)) return block;
  throw std::bad_alloc();
}
WEFT_NOINLINE void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}
WEFT_NOINLINE void operator delete(void* block, std::size_t /*bytes*/,
                                   std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}

TEST_CASE("faults: each allocation of a plan of many kernels fails in turn, scratch included") {
  memory_pool& pool = default_memory_pool();
  tensor<float, 4> x = sample(1, 1, 8, 40, 40);
  const auto w = sample(2, 8, 8, 3, 3);
  const auto step = [&] {
    const auto features = relu(conv2d(x, w, {.padding = 1}));
    x = matmul(softmax(attention(features, x, x)), rope(x, arange<int>(40))) + x;
  };
  const reference::array before = values_of(x);
  const std::size_t cap = pool.max_cached_bytes();
  const std::size_t in_use = pool.stats().bytes_in_use;
  pool.set_max_cached_bytes(0);
  int failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    requests_left = failures;
    failed = !testing::message_of<std::bad_alloc>(step).empty();
    requests_left = -1;
    CHECK(pool.stats().bytes_in_use == in_use);
    CHECK(static_cast<bool>(same(x, before)) == failed);
  }
  pool.set_max_cached_bytes(cap);
  CHECK(failures >= 12);
}

TEST_CASE("faults: a long run of changing shapes keeps the pool within its cap") {
  constexpr std::size_t cap = std::size_t{1} << 20;
  memory_pool pool(nullptr, {.max_cached_bytes = cap});
  const auto x = ones<float>(300, 300);
  dice roll;
  for (int turn = 0; turn < 300; ++turn) {
    const auto part = slice(x, range(0, roll.between(1, 300)), range(0, roll.between(1, 300)));
    REQUIRE(eval(part - mean<0>(part), {.memory = &pool})(0, 0) == 0);
    REQUIRE(pool.stats().bytes_cached <= cap);
  }
  CHECK(pool.stats().bytes_in_use == 0);
}

TEST_CASE("faults: a size that overflows is refused where it arises") {
  const index_t huge = index_t{1} << 40;
  const auto line = broadcast_to(ones<float>(1), huge);
  const auto image = broadcast_to(ones<float>(1), 1, 1, 2, 2);
  const auto too_many = ContainsSubstring("too many elements");
  CHECK_THAT(SHAPE_ERROR(unsqueeze<1>(line) * line), too_many);
  CHECK_THAT(SHAPE_ERROR(matmul(unsqueeze<1>(line), unsqueeze<0>(line))), too_many);
  CHECK_THAT(SHAPE_ERROR(pad<0>(line, INT64_MAX, INT64_MAX)), StartsWith("weft::pad") && too_many);
  CHECK_THAT(SHAPE_ERROR(conv2d(image, image, {.padding = INT32_MAX})), too_many);
  CHECK_THAT(SHAPE_ERROR(adaptive_avg_pool2d(image, INT32_MAX, INT32_MAX)), too_many);
}

TEST_CASE("faults: a window far larger than its image takes no more memory than the image") {
  const auto x = counting(1, 1, 2, 20);
  constexpr index_t far = 1'000'000'000;
  const pool2d_options vast{.kernel = 2 * far + 1, .stride = 1, .padding = far};
  CHECK(same(max_pool2d(x, vast), reference::broadcast(39, {1, 1, 2, 20})));
  CHECK(same(conv2d(x, ones<float>(1, 1, 3, 3), {.padding = far, .dilation = far}), values_of(x)));
  CHECK(same(conv2d(x, ones<float>(20, 1, 1, 1), {.stride = far}),
             reference::broadcast(0, {1, 20, 1, 1})));
}

// Hidden, since it needs 5 GB: `./run test long` runs it.
TEST_CASE("faults: a tensor of more than 2^31 elements", "[.huge]") {
  constexpr index_t rows = (index_t{1} << 21) + 3;
  constexpr index_t count = rows * 1024;
  auto x = ones<std::uint8_t>(rows, 1024);
  x(rows - 1, 1000) = 9;
  x += 1;
  CHECK(sum(x).item() == 2 * count + 8);
  CHECK(argmax(x).item() == count - 24);
  CHECK(eval(sum<0>(x))(1000) == 2 * rows + 8);
  CHECK(eval(max<1>(x))(rows - 1) == 10);
  CHECK(take<0>(flatten(x), tensor<index_t, 1>{count - 24}).item() == 10);
  CHECK(eval(transpose(x))(1000, rows - 1) == 10);
  CHECK(eval(flip<0>(flatten(x)))(23) == 10);
  CHECK(eval(concat<0>(slice(x, range(0, 1)), x))(rows, 1000) == 10);
  CHECK(eval(matmul(x, ones<float>(1024)))(rows - 1) == 2056);
  const auto pooled = eval(max_pool2d(reshape(x, rows, 1, 32, 32), {.kernel = 32}));
  CHECK(pooled(rows - 1, 0, 0, 0) == 10);
}
