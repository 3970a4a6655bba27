// Sums of very many terms, against a loop in `double`. The terms are alike, so that a running sum
// rounds the same way every time.
#include <algorithm>
#include <cmath>

#include "nn/support.hpp"

using namespace weft;

namespace {

/// 1,024 roundings in one direction stay within this.
constexpr double long_tolerance = 2e-5;

/// Near 0.1, and a little larger in each third of the elements than in the one before.
template <class... Sizes>
auto tenths(Sizes... sizes) {
  auto x = empty<float>(sizes...);
  const index_t count = x.size();
  float* const data = x.data();
  for (int third = 0; third < 3; ++third) {
    std::fill(data + count * third / 3, data + count * (third + 1) / 3,
              0.1F + 0.01F * static_cast<float>(third));
  }
  return x;
}

double dot_in_double(const float* a, const float* b, index_t count, index_t b_step = 1) {
  double sum = 0;
  for (index_t i = 0; i < count; ++i) sum += double{a[i]} * b[i * b_step];
  return sum;
}

}  // namespace

TEST_CASE("long sums: pooling over a wide, a tall and a large window") {
  const float one = 1;
  for (const shape<2> size : {shape<2>{1, 400000}, shape<2>{400000, 1}, shape<2>{129, 1025}}) {
    CAPTURE(size);
    const auto x = tenths(1, 2, size[0], size[1]);
    const index_t count = size[0] * size[1];
    const auto mean = [&](index_t channel) {
      return dot_in_double(x.data() + channel * count, &one, count, 0) / static_cast<double>(count);
    };
    const reference::array expected{{1, 2, 1, 1}, {10 * mean(0), 10 * mean(1)}};
    CHECK(compare(values_of(eval(adaptive_avg_pool2d(view(x), 1, 1))) * 10, expected, 4e-6));
  }
  const auto line = tenths(1, 1, 1, 100020);
  const auto sliding = eval(avg_pool2d(view(line), {.kernel = {1, 100000}, .stride = 1}));
  for (const index_t i : {0, 20}) {
    CHECK_THAT(sliding(0, 0, 0, i),
               WithinRel(dot_in_double(line.data() + i, &one, 100000, 0) / 100000, 4e-6));
  }
}

TEST_CASE("long sums: batches of products, whose depth is not split") {
  constexpr index_t depth = 50003;
  const auto a = tenths(2, 2, depth);
  const auto b = tenths(2, depth, 72);
  const auto c = eval(matmul(a, b));
  for (index_t i = 0; i < 4; ++i) {
    const double expected = dot_in_double(&a(i / 2, i % 2, 0), &b(i / 2, 0, 71), depth, 72);
    CHECK_THAT(c(i / 2, i % 2, 71), WithinRel(expected, long_tolerance));
  }
}

TEST_CASE("long sums: index_add, of single elements and of rows") {
  constexpr index_t count = 100000;
  const index_t width = GENERATE(1, 3);
  auto ids = full<int>(2, count);
  ids(7) = 0;
  auto bins = ones<float>(3, width);
  index_add(bins, ids, 0.1F);
  CHECK(bins(0, width - 1) == 1 + 0.1F);
  CHECK(bins(1, width - 1) == 1);
  CHECK_THAT(bins(2, width - 1), WithinRel(1 + (count - 1) * double{0.1F}, 1e-7));
}

TEST_CASE("long sums: index_add, of one crowded slice among many") {
  constexpr int slices = 50002;
  constexpr int crowded = 12345;
  // Every other index names the crowded slice, from the front or from the back.
  auto ids = empty<int>(4000);
  for (int i = 0; i < 4000; ++i) ids(i) = i % 2 == 0 ? i : i % 4 == 1 ? crowded : crowded - slices;
  auto bins = zeros<float>(slices);
  index_add(bins, ids, 0.1F);
  CHECK(bins(2) == 0.1F);
  CHECK_THAT(bins(crowded), WithinRel(2000 * double{0.1F}, 1e-7));
}

TEST_CASE("long sums: 8-bit weights") {
  constexpr index_t depth = 600003;
  const auto x = tenths(3, depth);
  // 127 steps of 1/128, so the weights are exact.
  const auto w = full<float>(127.0F / 128, 2, depth);
  const auto y = eval(linear(x, quantize(w)));
  for (index_t i = 0; i < 3; ++i) {
    CHECK_THAT(y(i, 1), WithinRel(dot_in_double(&x(i, 0), w.data(), depth), long_tolerance));
  }
}

TEST_CASE("long sums: convolution, depthwise and with short and long runs of channels") {
  for (const shape<3> size :
       {shape<3>{1, 2, 100000}, shape<3>{2, 150000, 1}, shape<3>{32, 12000, 1}}) {
    CAPTURE(size);
    const auto x = tenths(1, size[0], size[1], size[2]);
    const auto y = eval(conv2d(view(x), view(x)));
    CHECK_THAT(y.item(), WithinRel(dot_in_double(x.data(), x.data(), x.size()), long_tolerance));
  }
}

TEST_CASE("long sums: attention, whose largest score comes late") {
  const index_t queries = GENERATE(1, 9);
  const index_t keys = queries == 1 ? 600000 : 200000;
  const auto k = tenths(1, 1, keys, 1);
  double total = 0;
  double sum = 0;
  for (index_t i = 0; i < keys; ++i) {
    const double value = k.data()[i];
    total += std::exp(50 * value);
    sum += std::exp(50 * value) * value;
  }
  const auto y = eval(attention(view(full<float>(50, 1, 1, queries, 1)), view(k), view(k)));
  CHECK_THAT(y(0, 0, queries - 1, 0), WithinRel(sum / total, long_tolerance));
}
