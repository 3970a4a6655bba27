// Any overlap of destination and operands gives what a fresh destination would.
#include "support/testing.hpp"

using namespace weft;

TEST_CASE("overlap: adding the transpose") {
  tensor<float, 2> small{{0, 1}, {2, 3}};
  small += transpose(small);
  CHECK(same(small, {2, 2}, {0, 3, 3, 6}));

  const auto a = sample(1, 512, 512);
  const reference::array before = values_of(a);
  eval_into(a, a + transpose(a), {.threads = &testing::pool_of(8)});
  CHECK(same(a, before + transpose(before)));
}

TEST_CASE("overlap: products deeper than one panel") {
  const auto a = sample(1, 20, 1100);
  const auto b = sample(2, 1100, 35);
  const auto c = sample(3, 20, 35);
  const tensor<float, 2> fresh = matmul(a, b) + c;
  c = matmul(a, b) + c;
  CHECK(same(c, values_of(fresh)));

  tensor<float, 2> m = sample(4, 530, 530);
  const tensor<float, 2> squared = matmul(m, m);
  m = matmul(m, m);
  CHECK(same(m, values_of(squared)));
}

TEST_CASE("overlap: an update in place touches each element once, and takes no temporary") {
  testing::counting_resource memory;
  for (index_t n = 0; n <= 70; ++n) {
    auto x = ones<float>(n);
    x += 1;
    eval_into(x, x + 1, {.memory = &memory});
    REQUIRE(same(x, reference::broadcast(3, {n})));
  }
  CHECK(memory.allocations == 0);
}

TEST_CASE("overlap: shifts in both directions, and a reversal") {
  for (const index_t n : {2, 9, 70, 40000}) {
    CAPTURE(n);
    const reference::array before = values_of(counting(n));
    const range head(0, -1);
    const range tail(1, none);
    auto x = counting(n);
    slice(x, tail) = slice(x, head) + 1;
    CHECK(same(x, before));
    slice(x, head) = slice(x, tail);
    CHECK(same(slice(x, head), slice(before, reference::range(1, n))));
    x = counting(n);
    x = flip<0>(x);
    CHECK(same(x, flip<0>(before)));
  }
}

TEST_CASE("overlap: every distance between a small operand and its destination") {
  constexpr index_t n = 40;
  for (index_t first = 0; first <= 2 * n + 2; ++first) {
    CAPTURE(first);
    auto x = counting(3 * n + 2);
    reference::array expected = values_of(x);
    for (index_t i = 0; i < n; ++i)
      expected.values.data()[n + 1 + i] = static_cast<double>(first + i + 1000);
    slice(x, range(n + 1, 2 * n + 1)) = slice(x, range(first, first + n)) + 1000;
    REQUIRE(same(x, expected));
  }
}

TEST_CASE("overlap: narrow elements that lie ahead, in the memory of a wider destination") {
  auto x = sample(1, 200);
  const auto bytes = view(reinterpret_cast<const std::uint8_t*>(x.data()) + 8, 200);
  const reference::array expected = values_of(bytes) * 2;
  eval_into(x, cast<float>(bytes) * 2);
  CHECK(same(x, expected));
}

TEST_CASE("overlap: an operand that is broadcast from the destination") {
  auto x = counting(3, 2);
  x += 1;
  x -= slice(x, 0);
  CHECK(same(x, {3, 2}, {0, 0, 2, 2, 4, 4}));
  slice(x, all, 0) = sum<1>(flip<0>(x));
  CHECK(same(x, {3, 2}, {8, 0, 4, 2, 0, 4}));
}

TEST_CASE("overlap: an operand of rank 0 that is an element of the destination") {
  auto x = full<float>(2, 1000);
  x /= slice(x, 0);
  CHECK(same(x, reference::broadcast(1, {1000})));
}

TEST_CASE("overlap: a resize may read the old values") {
  auto x = counting(2, 3);
  x = transpose(x);
  CHECK(same(x, {3, 2}, {0, 3, 1, 4, 2, 5}));
  x = concat<0>(x, slice(x, range(0, 1)));
  CHECK(same(x, {4, 2}, {0, 3, 1, 4, 2, 5, 0, 3}));
  x = roll<0>(x, 1);
  CHECK(same(x, {4, 2}, {0, 3, 0, 3, 1, 4, 2, 5}));
  x = slice(x, range(0, 0)) + 1;
  CHECK(x.shape() == std::array<index_t, 2>{0, 2});
}

TEST_CASE("overlap: a destination that overlaps itself leaves its holes alone") {
  auto memory = zeros<float>(147 + 3);
  eval_into(strided_view(memory.data(), {49, 2, 2}, {3, 3, 1}), ones<float>(49, 2, 2));
  CHECK(same(sum<0>(reshape(memory, 50, 3)), {3}, {50, 50, 0}));
}

TEST_CASE("overlap: a row and a column of the destination are copied, and not the result") {
  for (const layout kind : testing::layouts) {
    CAPTURE(kind);
    const auto x = sample(1, shape<2>{150, 140}, kind);
    const auto relaxed = [](const auto& d) {
      return minimum(d, unsqueeze<1>(slice(transpose(d), 3)) + slice(d, 7));
    };
    const reference::array expected = relaxed(values_of(x));
    CHECK_THAT(explain(x, relaxed(x)),
               ContainsSubstring("copied first") && !ContainsSubstring("through a temporary"));
    eval_into(x, relaxed(x), {.threads = &testing::pool_of(3)});
    CHECK(same(x, expected, float_tolerance));
  }
}
