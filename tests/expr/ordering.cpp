// Sorting and the largest few.
#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "support/testing.hpp"

using namespace weft;

TEST_CASE("sort: stable, with NaN last and zeros of both signs equal") {
  const tensor<float, 1> x{not_a_number, 0.0F, inf, -0.0F, -not_a_number, -1, 0.0F};
  CHECK(same(sort<0>(x), {7}, {-1, 0, 0, 0, inf, not_a_number, not_a_number}));
  CHECK(same(argsort<0>(x), {7}, {5, 1, 3, 6, 2, 0, 4}));
  CHECK(same(sort<0>(counting(0)), {0}, {}));
}

TEST_CASE("argsort: many ties, at any layout and thread count") {
  const auto columns = [](const auto& x) { return argsort<0>(x); };
  for (const shape<2> sizes : {shape<2>{1, 1}, {17, 3}, {2, 65}, {300, 33}}) {
    for (const layout kind : testing::layouts) {
      CAPTURE(sizes, kind);
      CHECK(agrees_into(kind, 0, columns, sample<std::int16_t>(1, sizes, kind)));
    }
  }
}

TEST_CASE("top_k: largest first, and ties by lower index") {
  const tensor<float, 2> x{{1, 5, 5, 2}, {7, not_a_number, 0, 7}};
  const auto [values, indices] = top_k<1>(x, 3);
  CHECK(same(values, {2, 3}, {5, 5, 2, not_a_number, 7, 7}));
  CHECK(same(indices, {2, 3}, {1, 2, 3, 1, 0, 3}));
  CHECK(same(top_k<1>(-x, 1).indices, {2, 1}, {0, 1}));
  CHECK(same(top_k<1>(x, 0).values, {2, 0}, {}));
  CHECK_THAT(SHAPE_ERROR(top_k<1>(x, 5)), StartsWith("weft::top_k") && ContainsSubstring("[2, 4]"));

  const tensor<float, 2> many = sample(1, 5, 1000);
  for (const index_t k : {1, 17, 1000}) {
    const reference::array order = argsort<1>(-values_of(many));
    CHECK(same(top_k<1>(many, k).indices, slice(order, reference::all, reference::range(0, k))));
  }
}

TEST_CASE("sort: zeros and NaNs keep their bits and their order") {
  const auto sorted =
      eval(sort<0>(tensor<float, 1>{-not_a_number, 0.0F, 1, -0.0F, not_a_number, 0.0F}));
  CHECK(same(copysign(1, sorted), {6}, {1, -1, 1, 1, -1, 1}));
}

TEST_CASE("argsort: keys that differ only in their last bits, among others that are far away") {
  tensor<double, 1> x = sample<double>(1, 700);
  for (index_t i = 0; i < x.size(); ++i) x(i) = i % 9 == 0 ? x(i) * 1e300 : 1 + x(i) * 0x1p-48;
  CHECK(agrees(
      0, [](const auto& v) { return argsort<0>(v); }, x));
}

TEST_CASE("sort: doubles, with and without those whose bits a comparison could lose") {
  const double huge = std::numeric_limits<double>::infinity();
  for (const double extra : {0.0, -0.0, 5e-324, huge, -huge, std::nan("")}) {
    CAPTURE(extra);
    tensor<double, 1> x = sample<double>(1, 203);
    x(7) = x(202) = extra;
    x(100) = 0;
    std::vector<double> expected(x.data(), x.data() + x.size());
    std::stable_sort(expected.begin(), expected.end(),
                     [](double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); });
    const tensor<double, 1> sorted = sort<0>(x);
    const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
    CHECK(std::ranges::equal(std::span(sorted.data(), 203), expected, {}, bits, bits));
  }
}

TEST_CASE("sort and cumsum: lines of one element, over their own operand") {
  tensor<float, 2> x = counting(1, 300);
  const reference::array before = values_of(x);
  x = flip<1>(cumsum<0>(x)) + sort<0>(x * 2);
  CHECK(same(x, flip<1>(before) + before * 2));
}
