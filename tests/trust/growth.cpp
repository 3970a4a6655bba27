// A kernel's extra memory is cache-sized, whatever the size of its tensors.
#include "support/testing.hpp"

using namespace weft;

namespace {

/// The bytes that evaluating `e` in place takes from the pool, on one thread.
template <class E>
index_t extra_bytes(const E& e) {
  auto dest = empty_like(e);
  default_memory_pool().trim();
  eval_into(dest, e, {.threads = &testing::pool_of(1)});
  return static_cast<index_t>(default_memory_pool().stats().bytes_cached);
}

}  // namespace

TEST_CASE("growth: scratch stays within a few caches while tensors grow past them") {
  const index_t most = 3 * detail::caches().l2;
  const index_t rows = 4 * most / (64 * 4);
  const auto x = ones<float>(rows, 64);
  const auto w = ones<float>(64, 64);
  const auto images = reshape(x, 1, 8, -1, 64);
  const auto keys = reshape(x, 1, 1, -1, 64);
  CHECK(extra_bytes(transpose(x) + transpose(x)) <= most);
  CHECK(extra_bytes(softmax(x)) <= most);
  CHECK(extra_bytes(sum<0>(x * x)) <= most);
  CHECK(extra_bytes(linear(x, w) + x) <= most);
  CHECK(extra_bytes(linear(x, quantize(w))) <= most);
  CHECK(extra_bytes(conv2d(images, ones<float>(8, 8, 3, 3), {.padding = 1})) <= most);
  CHECK(extra_bytes(max_pool2d(images, {.kernel = 2})) <= most);
  CHECK(extra_bytes(attention(reshape(w, 1, 1, 64, 64), keys, keys)) <= most);
}
