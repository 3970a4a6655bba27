// Several formulas in one evaluation, and names for values.
#include <atomic>
#include <stdexcept>
#include <tuple>

#include "support/repeated.hpp"
#include "support/testing.hpp"

using namespace weft;

TEST_CASE("outputs: every formula reads the values from before the call") {
  tensor<float, 1> a{1, 2, 3};
  tensor<float, 1> b{10, 20, 30};
  testing::counting_resource memory;
  eval_into(std::tie(a, b), std::tuple{b + 0, a + b}, {.memory = &memory});
  CHECK(same(a, {3}, {10, 20, 30}));
  CHECK(same(b, {3}, {11, 22, 33}));
  CHECK(memory.allocations == 0);

  tensor<float, 0> total = zeros<float>();
  eval_into(std::tie(total, a, b), std::tuple{sum(a), flip<0>(b) + total, a / sum(b)});
  CHECK(total.item() == 60);
  CHECK(same(a, {3}, {33, 22, 11}));
  CHECK(same(b, {3}, {10 / 66.0, 20 / 66.0, 30 / 66.0}, float_tolerance));
}

TEST_CASE("outputs: destinations differ in shape, type and layout, and sources broadcast") {
  const auto x = counting(2, 3);
  auto wide = zeros<double>(3, 2);
  auto bytes = zeros<std::uint8_t>(4);
  auto rows = zeros<f16>(2, 2, 3);
  const auto turned = transpose(wide);
  eval_into(std::tie(turned, bytes, rows), std::tuple{(x > 2) * 0.1, 7, x * 2});
  CHECK(same(wide, {3, 2}, {0, 0.1, 0, 0.1, 0, 0.1}));
  CHECK(same(bytes, {4}, {7, 7, 7, 7}));
  CHECK(same(rows, reference::broadcast(2 * values_of(x), {2, 2, 3})));
}

TEST_CASE("outputs: formulas of one type may turn out to have different sizes, or none") {
  const auto both = [](const auto& x, const auto& y) {
    return eval(std::tuple{exp(x) + exp(x), exp(y) > 1});
  };
  for (const index_t n : {0, 5, 40}) {
    for (const index_t m : {0, 5, 33}) {
      const auto x = sample(1, n);
      const auto y = sample(2, m);
      const auto [twice, is_above] = both(x, y);
      STATIC_REQUIRE(has_type<decltype(is_above), bool>);
      CHECK(same(twice, 2 * exp(values_of(x)), float_tolerance));
      CHECK(same(is_above, values_of(y) > 0));
    }
  }
}

TEST_CASE("outputs: destinations that share an element are refused, but interleaved ones are not") {
  auto x = counting(4, 4);
  const auto write = [&](const range& first, const range& second) {
    eval_into(std::tuple{slice(x, all, first), slice(x, all, second)}, std::tuple{-1, -2});
  };
  CHECK_THAT(SHAPE_ERROR(write(range(0, 2), range(1, 4))),
             ContainsSubstring("destinations 0 and 1 overlap"));
  CHECK(same(x, values_of(counting(4, 4))));
  write(range(0, 4, 2), range(3, 0, -2));
  CHECK(same(slice(x, 3), {4}, {-1, -2, -1, -2}));
}

TEST_CASE("outputs: after any error, every destination is unchanged") {
  tensor<float, 1> a{1, 2};
  tensor<float, 2> b = counting(2, 2);
  const auto unchanged = [&] { return same(a, {2}, {1, 2}) && same(b, {2, 2}, {0, 1, 2, 3}); };
  const auto formulas = [&](const tensor<float, 1>& first, int index) {
    return std::tuple{first + 1, take<0>(transpose(b), tensor<int, 1>{0, index}) + flip<0>(a)};
  };
  CHECK(!SHAPE_ERROR(eval_into(std::tie(a, b), formulas(zeros<float>(3), 0))).empty());
  CHECK(!INDEX_ERROR(eval_into(std::tie(a, b), formulas(a, 2))).empty());
  CHECK(unchanged());
  for (const int allowed : {0, 1}) {
    testing::counting_resource memory;
    memory.allowed = allowed;
    CHECK_THROWS_AS(eval_into(std::tie(a, b), formulas(a, 1), {.memory = &memory}), std::bad_alloc);
    CHECK(memory.live == 0);
    CHECK(unchanged());
  }
  const auto refuse = [](float x) { return x < 3 ? x : throw std::domain_error("too large"); };
  CHECK_THROWS_AS(eval_into(std::tie(a, b), std::tuple{a + 1, elementwise_scalar(refuse, b)}),
                  std::domain_error);
  CHECK(unchanged());
  tensor<float, 1> rising = linspace<float>(0, 4, 1000);
  CHECK_THROWS_AS(eval_into(std::tie(rising), std::tuple{elementwise_scalar(refuse, rising) + 1}),
                  std::domain_error);
  CHECK(rising(0) == 0);
}

TEST_CASE("outputs: fixed operands give fixed results") {
  const fixed<float, 3> x{3, 1, 2};
  const auto [low, scaled] = eval(std::tuple{min(x), x * 2});
  STATIC_REQUIRE(std::is_same_v<decltype(scaled), const fixed<float, 3>>);
  CHECK(low.item() == 1);
  CHECK(same(scaled, {3}, {6, 2, 4}));
}

TEST_CASE("outputs: a function that returns a tuple is called once for all its results") {
  std::atomic<int> calls = 0;
  const auto x = sample(1, 100);
  const auto split = [&](auto v, auto by) {
    ++calls;
    return std::tuple{v * by, v > 0, 7};
  };
  const auto outputs = elementwise(split, x, 3);
  const auto [scaled, is_positive, seven] = eval(outputs);
  [[maybe_unused]] const int together = calls.exchange(0);
  CHECK(same(scaled, values_of(x) * 3, float_tolerance));
  CHECK(same(is_positive, values_of(x) > 0));
  CHECK(same(seven, reference::broadcast(7, {100})));
  // Each can also be used by itself.
  const auto [first, second, third] = outputs;
  CHECK(same(first, values_of(scaled)));
#if !defined(WEFT_STEPWISE)  // The interpreter calls it for each result.
  CHECK(together <= 2 * calls);
#endif
}

TEST_CASE("let: a value is computed once, however often it is named") {
  std::atomic<int> calls = 0;
  const auto x = sample(1, 5, 37);
  // Its captures cannot be compared, so only the name can tell that the uses are equal.
  const auto counted = [&, unique = std::vector<int>()](float v) { return ++calls, 2 * v; };
  const auto e =
      let(elementwise_scalar(counted, x), [](auto t) { return t * t - max<1>(t, keepdims); });
  const reference::array t = 2 * values_of(x);
  CHECK(same(e, t * t - max<1>(t, keepdims), float_tolerance));
  CHECK(calls == x.size());
  CHECK_THAT(explain(e), ContainsSubstring("s0 * s0"));
}

TEST_CASE("let: takes several values, nests, and keeps its names apart") {
  const auto nested = [](const auto& x, const auto& y) {
    const auto affine = [](const auto& s, const auto& t) { return s * 2 + t; };
    return let(x + 1, y * 3, [&](const auto& a, const auto& b) {
      return let(a - b, [&](const auto& c) { return let(b, c * a, affine) - let(c, a, affine); });
    });
  };
  CHECK(agrees(1e-5, nested, sample(1, 4, 19), sample(2, 19)));
  const tensor<float, 1> x{1, 2};
  CHECK(same(let(x, 3, [](auto t, int by) { return t * by; }), {2}, {3, 6}));
}

TEST_CASE("let: a weak float is as exact under a name as without one") {
  const tensor<int, 1> n{1, 3};
  const tensor<double, 1> d{1, 1};
  CHECK(same(let(n * 0.1, [&](auto t) { return t * d; }), {2}, {0.1, 3 * 0.1}));
  CHECK(same(let(n * 0.1, [&](auto t) { return t * d - cast<float>(t); }), {2},
             {0.1 - double{0.1F}, 3 * 0.1 - double{3 * 0.1F}}));
  auto first = zeros<double>(2);
  auto second = zeros<float>(2);
  eval_into(std::tie(first, second), let(n * 0.1, [](auto t) { return std::tuple{t + t, t}; }));
  CHECK(same(first, {2}, {0.2, 6 * 0.1}));
  CHECK(same(second, {2}, {double{0.1F}, double{3 * 0.1F}}));
  first = let(second, [](auto t) { return (t > 0) * 0.1; });
  CHECK(same(first, {2}, {0.1, 0.1}));
}

TEST_CASE("let: a value that each level reads twice is stored before that doubles too often") {
  const auto level = [](auto v) {
    return let(std::move(v), [](const auto& t) { return t * 0.25 + flip<0>(t); });
  };
  const auto formula = [&](const auto& x) { return testing::repeated<8>(level, x); };
  STATIC_REQUIRE(plan_of<decltype(formula(sample(1, 9)))>.temporaries > 0);
  CHECK(agrees(1e-5, formula, sample(1, 9)));
}
