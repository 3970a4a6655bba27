// Tensors far larger than the caches, and formulas far longer than usual.
#include <algorithm>
#include <numeric>

#include "support/repeated.hpp"
#include "support/testing.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;
using testing::repeated;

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

TEST_CASE("growth: results that bypass the cache are complete, at any alignment") {
  constexpr index_t cols = 1024;
  const testing::tiny_tuning restored(false);
  detail::tuning.streaming_share_of_l3 = 0;
  const index_t rows = 2 * detail::caches().l2 / (cols * 4) + 3;
  auto x = empty<int>(rows, cols);
  std::iota(x.begin(), x.end(), 0);
  auto memory = empty<int>(x.size() + 1);
  for (const index_t skip : {0, 1}) {
    const auto y = view(memory.data() + skip, rows, cols);
    const auto counts_from = [&](int first) {
      return std::all_of(y.data(), y.data() + y.size(), [&](int v) { return v == first++; });
    };
    CHECK_THAT(explain(y, x + 1), ContainsSubstring("bypass the cache"));
    y = x + 1;
    CHECK(counts_from(1));
    y = x;
    CHECK(counts_from(0));
  }
}

TEST_CASE("growth: a long formula is cut into functions, also across nested row chains") {
  const auto step = [](auto v) { return v * 0.5 + 1; };
  const auto chain = [&](const auto& v) { return repeated<32>(step, tanh(v)) * v - tanh(v); };
  const auto w = sample(1, 19);
  const auto norm = [&](auto v) { return rms_norm(std::move(v), w, 0.5) + w; };
  const auto formula = [&](const auto& x) { return repeated<5>(norm, x) + chain(x); };
  auto kept = formula(sample(2, 3, 19));
  const auto x = sample(3, 7, 19);
  kept = formula(x);

  reference::array v = values_of(x);
  for (int i = 0; i < 5; ++i) v = (v * rsqrt(mean<-1>(v * v, keepdims) + 0.5) + 1) * values_of(w);
  CHECK(same(kept, v + chain(values_of(x)), 4 * float_tolerance));
}
