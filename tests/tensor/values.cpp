// Tensors as values: construction, access, copies and conversions.
#include <algorithm>
#include <iterator>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include "support/testing.hpp"

using namespace weft;

static_assert(std::is_same_v<tensor<float, 2>, shaped<float, dyn, dyn>>);
static_assert(std::is_same_v<index_t, std::int64_t>);
static_assert(std::is_same_v<decltype(tensor<f16, 3>().shape()), std::array<index_t, 3>>);
static_assert(tensor<bool, 8>::rank == 8 && shaped<float>::rank == 0);
static_assert(sizeof(fixed<float, 4, 4>) == 64 && std::is_trivially_copyable_v<fixed<float, 3>>);
static_assert(std::is_nothrow_move_constructible_v<tensor<float, 2>>);
static_assert(tensor_like<tensor<int, 1>> && tensor_like<const fixed<int, 1>&>);
static_assert(expression<decltype(tensor<int, 1>() + 1)>);
static_assert(!tensor_like<decltype(tensor<int, 1>() + 1)> && !expression<float>);
static_assert(!std::is_constructible_v<tensor<float, 2>, int, int>);
static_assert(std::ranges::contiguous_range<tensor<float, 2>>);
static_assert(std::ranges::random_access_range<tensor_view<const float, 2>>);

TEMPLATE_TEST_CASE("tensor: every element type is stored and read", "", float, double, f16, bf16,
                   bool, std::int8_t, std::uint16_t, std::int32_t, std::uint64_t) {
  tensor<TestType, 2> x{{0, 1, 1}, {1, 0, 0}};
  x(1, 2) = 1;
  CHECK(same(x, {2, 3}, {0, 1, 1, 1, 0, 1}));
}

TEST_CASE("tensor: by default it holds zeros, and dyn axes are empty") {
  CHECK(same(tensor<float, 2>(), {0, 0}, {}));
  CHECK(same(shaped<float, dyn, 3>(), {0, 3}, {}));
  CHECK(same(tensor<float, 0>(), {}, {0}));
  CHECK(same(fixed<int, 3>(), {3}, {0, 0, 0}));
  // The pool hands this block to the next tensor of its size.
  (void)ones<float>(2, 2);
  CHECK(same(shaped<float, 2, 2>(), {2, 2}, {0, 0, 0, 0}));
  const shaped<float, 2048, 2048> large;
  STATIC_REQUIRE(sizeof large <= 64);
  CHECK(large(2047, 2047) == 0);
}

TEST_CASE("tensor: braces always hold values") {
  CHECK(same(tensor<int, 1>{3}, {1}, {3}));
  CHECK(same(tensor<index_t, 1>{2, 3}, {2}, {2, 3}));
  CHECK(same(tensor<float, 2>{{5}}, {1, 1}, {5}));
  CHECK(same(tensor<float, 2>{{1}, {2}}, {2, 1}, {1, 2}));
  CHECK(same(tensor<float, 3>{{{1, 2}}, {{3, 4}}}, {2, 1, 2}, {1, 2, 3, 4}));
  CHECK(same(tensor<float, 0>{2.5F}, {}, {2.5}));
  tensor<float, 1> x = {1, 2};
  x = {3, 4, 5};
  CHECK(same(x, {3}, {3, 4, 5}));
  x = {7};
  CHECK(same(x, {1}, {7}));
  CHECK_THAT(SHAPE_ERROR(tensor<float, 2>{{1, 2}, {3}}), ContainsSubstring("braces"));
  CHECK_THAT(SHAPE_ERROR(shaped<float, 3>{1, 2}), ContainsSubstring("[2] in [3]"));
  CHECK_THAT(SHAPE_ERROR(fixed<float, 3>{1, 2}), ContainsSubstring("braces"));
  constexpr fixed<int, 2, 2> known{{1, 2}, {3, 4}};
  STATIC_REQUIRE(known(1, 0) == 3);
}

TEST_CASE("tensor: sizes, strides and indices") {
  auto x = counting(2, 3, 4);
  CHECK(x.size() == 24);
  CHECK((x.extent(1) == 3 && x.extent(-1) == 4));
  CHECK((x.stride(0) == 12 && x.stride(-1) == 1));
  CHECK(x(1, std::size_t{2}, std::uint8_t{3}) == 23);
  CHECK(&x.at(1, 0, 1) == x.data() + 13);
  CHECK(INDEX_ERROR(x.at(0, 3, 0)) == "weft::at: index [0, 3, 0] is out of range for [2, 3, 4]");
  CHECK_THROWS_AS(x.at(-1, 0, 0), index_error);
  CHECK_THROWS_AS(x.extent(3), index_error);
  CHECK(full<int>(7, 1, 1).item() == 7);
  CHECK_THAT(SHAPE_ERROR(x.item()), ContainsSubstring("[2, 3, 4]"));
  STATIC_REQUIRE(std::is_same_v<decltype(std::as_const(x)(0, 0, 0)), const float&>);
}

TEST_CASE("tensor: a copy is deep, and a move takes the storage") {
  auto a = counting(2, 2);
  auto copy = a;
  copy(0, 0) = 9;
  CHECK(a(0, 0) == 0);
  const float* storage = a.data();
  auto moved = std::move(a);
  CHECK(moved.data() == storage);
  a = copy;
  CHECK(same(a, {2, 2}, {9, 1, 2, 3}));
  const shaped<float, 2, 2> known = std::move(moved);
  CHECK(known.data() == storage);
  moved = known + 1;
  CHECK(same(moved, {2, 2}, {1, 2, 3, 4}));
}

TEST_CASE("tensor: static and run-time sizes convert, with a check") {
  const auto x = counting(2, 3);
  shaped<float, dyn, 3> rows = x;
  const fixed<float, 2, 3> small = rows;
  const tensor<double, 2> wide = small;
  CHECK(same(wide, values_of(x)));
  rows = counting(5, 3);
  CHECK(rows.extent(0) == 5);
  CHECK_THAT(SHAPE_ERROR(shaped<float, 3, 2>(x)), ContainsSubstring("[2, 3] in [3, 2]"));
  CHECK_THAT(SHAPE_ERROR(shaped<float, dyn, 2>(counting(2, 3))), ContainsSubstring("[dyn, 2]"));
  CHECK_THAT(SHAPE_ERROR(fixed<float, 2, 3>(counting(1, 3))), ContainsSubstring("[1, 3]"));
}

TEST_CASE("tensor: eval keeps static sizes, and gives a fixed where it can") {
  const fixed<float, 32> small;
  const shaped<float, dyn, 32> rows;
  STATIC_REQUIRE(std::is_same_v<decltype(eval(small * 2)), fixed<float, 32>>);
  STATIC_REQUIRE(std::is_same_v<decltype(eval(rows + small)), shaped<float, dyn, 32>>);
  STATIC_REQUIRE(
      std::is_same_v<decltype(eval(unsqueeze<1>(small) * small)), shaped<float, 32, 32>>);
}

TEST_CASE("tensor: a scalar fills it, and compound assignment broadcasts") {
  auto x = empty<float>(2, 2);
  x = 6;
  const tensor<float, 1> row{1, 2};
  ((x /= row) -= 1) *= row;
  CHECK(same(x, {2, 2}, {5, 4, 5, 4}));
  tensor<int, 1> bits{0b0011, 0b0101};
  ((bits &= 0b0110) |= 0b1010) ^= 0b0011;
  CHECK(same(bits, {2}, {0b1001, 0b1101}));
}

TEST_CASE("tensor: iterators run in row-major order, and serve the standard algorithms") {
  auto x = zeros<int>(2, 3);
  const auto turned = transpose(x);
  std::iota(turned.begin(), turned.end(), 0);
  CHECK(std::vector<int>(x.begin(), x.end()) == std::vector{0, 2, 4, 1, 3, 5});
  CHECK(turned.end() - turned.begin() == 6);
  CHECK((turned.begin()[3] == 3 && *(turned.end() - 2) == 4 && *std::prev(turned.end()) == 5));
  std::ranges::sort(flip<1>(x));
  CHECK(same(x, {2, 3}, {2, 1, 0, 5, 4, 3}));
  const auto nothing = slice(x, all, range(0, 0));
  CHECK(nothing.begin() == nothing.end());
  const auto one = slice(x, 1, 0);
  CHECK(std::vector<int>(one.begin(), one.end()) == std::vector{5});
}
