// Joining, picking and scattering.
#include <random>

#include "support/testing.hpp"

using namespace weft;

TEST_CASE("concat and stack") {
  const auto a = counting(2, 2);
  const tensor<int, 2> b{{8}, {9}};
  CHECK(same(concat<-1>(a, b, zeros<float>(2, 0), a * 2), {2, 5}, {0, 1, 8, 0, 2, 2, 3, 9, 4, 6}));
  CHECK(same(stack<-1>(slice(a, 0), slice(a, 1)) + 1, {2, 2}, {1, 3, 2, 4}));
  STATIC_REQUIRE(std::is_same_v<decltype(eval(stack<0>(shaped<int, 3>(), shaped<int, dyn>()))),
                                shaped<int, 2, 3>>);
}

TEST_CASE("pad and roll") {
  const auto x = counting(2, 3);
  CHECK(same(pad<0>(pad<1>(x, 0, 1, -1), 1, 0), {3, 4}, {0, 0, 0, 0, 0, 1, 2, -1, 3, 4, 5, -1}));
  CHECK_THAT(SHAPE_ERROR(pad<0>(x, -1, 0)), StartsWith("weft::pad"));
  for (const int by : {1, -2, 7}) CHECK(same(roll<1>(x, by), {2, 3}, {2, 0, 1, 5, 3, 4}));
  CHECK(same(roll<1>(counting(2, 0), 1), {2, 0}, {}));
}

TEST_CASE("take: at every size and layout") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    auto indices = empty<int>(sizes[1]);
    for (int i = 0; i < sizes[1]; ++i) indices(i) = static_cast<int>(i * 7 % 20) - 10;
    const auto pick = [](const auto& x, const auto& at) { return take<1>(x, at); };
    return agrees_into(b, 0, pick, sample(1, shape<2>{sizes[0], 10}, a), indices);
  });
}

TEST_CASE("take, take_along and one_hot") {
  const auto x = counting(3, 2);
  const tensor<std::uint8_t, 2> at{{2, 0}, {1, 2}};
  CHECK(same(take<0>(x, at), {2, 2, 2}, {4, 5, 0, 1, 2, 3, 4, 5}));
  CHECK(same(take_along<0>(x, at), {2, 2}, {4, 1, 2, 5}));
  CHECK(same(take_along<0>(x, ones<int>(1, 1)), {1, 2}, {2, 3}));
  CHECK_THAT(INDEX_ERROR(eval(take_along<0>(counting(2, 2), at))), ContainsSubstring("index 2"));
  CHECK_THAT(SHAPE_ERROR(take_along<0>(counting(3, 3), at)), StartsWith("weft::take_along"));
  const auto hot = [](const tensor<int, 1>& labels) { return eval(one_hot<float>(labels, 3)); };
  CHECK(same(hot({2, 0}), {2, 3}, {0, 0, 1, 1, 0, 0}));
  CHECK_THAT(INDEX_ERROR(hot({3})), StartsWith("weft::one_hot: index 3"));
  CHECK_THAT(INDEX_ERROR(hot({-1})), StartsWith("weft::one_hot: index -1"));
}

TEST_CASE("index_copy and index_add") {
  auto x = zeros<float>(3, 2);
  const tensor<int, 1> at{2, 0, -1};
  index_add<0>(x, at, counting(3, 2));
  CHECK(same(x, {3, 2}, {2, 3, 0, 0, 4, 6}));
  index_copy<1>(x, tensor<int, 1>{1, 0}, x);
  CHECK(same(x, {3, 2}, {3, 2, 0, 0, 6, 4}));
  CHECK_THAT(SHAPE_ERROR(index_add<0>(x, at, counting(2, 2))), StartsWith("weft::index_add"));
  CHECK(same(x, {3, 2}, {3, 2, 0, 0, 6, 4}));
}

TEST_CASE("take: from elements that are themselves picked") {
  const tensor<int, 1> at{4, -6, 2};
  CHECK(same(take<0>(concat<0>(counting(3), counting(3)), at), {3}, {1, 0, 2}));
}

TEST_CASE("take: a tile with one index is read where it lies") {
  const auto x = counting(4, 3, 5000);
  const tensor<int, 1> at{2, -1, 0};
  const tensor<float, 3> y =
      take<0>(x, at) + 2 * take<0>(concat<0>(slice(x, range(1, none)), x), at);
  const auto expected = {2 + 2 * 3, 3 + 2 * 3, 0 + 2 * 1};
  index_t wrong = 0;
  for (index_t i = 0; i < y.size(); ++i) {
    const index_t sheets = expected.begin()[i / 15000];
    wrong += y.data()[i] != static_cast<float>(sheets * 15000 + 3 * (i % 15000)) ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEST_CASE("index_add: rounds only the sum") {
  auto halves = full<f16>(-60000, 1);
  index_add<0>(halves, zeros<int>(1), full<float>(70000, 1));
  CHECK(same(halves, {1}, {10000}));
}

TEST_CASE("index_add: a repeated index is summed in a wide type, and rounded once") {
  auto row = zeros<bf16>(1, 3);
  index_add<0>(row, zeros<int>(1000), ones<bf16>(1000, 3));
  CHECK(same(row, {1, 3}, {1000, 1000, 1000}));
  auto column = zeros<bf16>(3, 1);
  index_add<0>(column, concat<0>(zeros<int>(1000), full<int>(2, 1)), ones<bf16>(1001, 1));
  CHECK(same(column, {3, 1}, {1000, 0, 1}));

  // Runs of neighbours, few and many repeats, and an axis far longer than the list.
  std::mt19937 random(1);
  for (const index_t extent : {1, 2, 7, 64, 65, 100000}) {
    for (const index_t count : {0, 1, 2, 5, 300}) {
      auto at = empty<int>(count);
      auto source = empty<float>(2, count);
      auto dest = full<f16>(2048, 2, extent);
      std::vector<float> sums(static_cast<std::size_t>(2 * extent), 2048);
      for (index_t i = 0, index = 0; i < count; ++i) {
        index =
            (random() % 3 == 0 ? static_cast<index_t>(random() % 40) * 2048 : index + 1) % extent;
        at(i) = static_cast<int>(random() % 2 == 0 ? index : index - extent);
        for (const index_t r : {0, 1}) {
          source(r, i) = static_cast<float>(random() % 64) / 16;
          sums[static_cast<std::size_t>(r * extent + index)] += source(r, i);
        }
      }
      index_add<1>(dest, at, source);
      CAPTURE(extent, count);
      CHECK(std::equal(sums.begin(), sums.end(), dest.data(), [](float sum, f16 found) {
        return static_cast<float>(f16(sum)) == static_cast<float>(found);
      }));
    }
  }

  auto single = full<float>(0x1p24, 1);
  index_add<0>(single, zeros<int>(2), full<double>(0.75, 2));
  CHECK(same(single, {1}, {0x1p24 + 2}));
}
