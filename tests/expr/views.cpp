// Every view, read and written, of tensors and of expressions.
#include <optional>
#include <utility>

#include "support/testing.hpp"

using namespace weft;

namespace {

/// Reads and writes a tensor of `Rank` axes through a view that reverses their order, and the last.
template <int... Axes>
void check_rank(std::integer_sequence<int, Axes...> /*axes*/) {
  constexpr int rank = sizeof...(Axes);
  CAPTURE(rank);
  const auto turn = [](auto&& x) { return flip<-1>(permute<(rank - 1 - Axes)...>(x)); };
  auto x = counting((2 + Axes % 2)...);
  const reference::array before = values_of(x);
  CHECK(same(turn(x), turn(before)));
  auto y = zeros<float>(x.shape());
  turn(y) = turn(x);
  CHECK(same(y, before));
}

template <class View>
constexpr bool is_read_only = std::is_const_v<std::remove_pointer_t<decltype(View().data())>>;

}  // namespace

TEST_CASE("slice: every start, stop and step selects what Python's does") {
  const auto end = [](int i) { return i == 7 ? std::nullopt : std::optional<index_t>(i); };
  for (const index_t n : {0, 1, 2, 5}) {
    const auto x = counting(n);
    for (int start = -7; start <= 7; ++start) {
      for (int stop = -7; stop <= 7; ++stop) {
        for (const int step : {-9, -2, -1, 1, 2, 3}) {
          const range part = start == 7 && stop == 7 ? range(none, none, step)
                             : start == 7            ? range(none, stop, step)
                             : stop == 7             ? range(start, none, step)
                                                     : range(start, stop, step);
          const auto expected = slice(values_of(x), reference::range(end(start), end(stop), step));
          if (!same(slice(x, part), expected))
            FAIL(n << ": " << start << ":" << stop << ":" << step);
        }
      }
    }
  }
  const tensor<float, 1> a{0, 1};
  CHECK(same(slice(a, range(1, -1, -1)), {0}, {}));
  CHECK(same(slice(a, range(none, none, -1)), {2}, {1, 0}));
  CHECK(same(slice(a, range(5, none)), {0}, {}));
}

TEST_CASE("slice: integers, all and newaxis") {
  const auto x = counting(2, 3, 2);
  CHECK(same(slice(x, -1), {3, 2}, {6, 7, 8, 9, 10, 11}));
  CHECK(same(slice(x, all, newaxis, std::size_t{1}), {2, 1, 2}, {2, 3, 8, 9}));
  CHECK(same(slice(x, 1, -2, 0), {}, {8}));
  CHECK(INDEX_ERROR(slice(x, all, 3)) ==
        "weft::slice: index 3 is out of range for axis 1 of size 3");
  CHECK_THROWS_AS(slice(x, -3), index_error);
  CHECK_THROWS_AS(slice(x, range(0, 1, 0)), shape_error);
}

TEST_CASE("views: axes are swapped, added, dropped and repeated with no copy") {
  const auto x = counting(2, 1, 3);
  CHECK(same(transpose(x), {2, 3, 1}, {0, 1, 2, 3, 4, 5}));
  CHECK(same(transpose<0, -1>(x), {3, 1, 2}, {0, 3, 1, 4, 2, 5}));
  CHECK(same(permute<1, 2, 0>(x), {1, 3, 2}, {0, 3, 1, 4, 2, 5}));
  CHECK(same(squeeze<1>(flip<0>(x)), {2, 3}, {3, 4, 5, 0, 1, 2}));
  CHECK(same(unsqueeze<-1>(x), {2, 1, 3, 1}, {0, 1, 2, 3, 4, 5}));
  CHECK(same(broadcast_to(counting(2, 1), 1, 2, 2), {1, 2, 2}, {0, 0, 1, 1}));
  CHECK(same(flip<0>(zeros<float>(0, 2)), {0, 2}, {}));
  CHECK(permute<1, 2, 0>(x).data() == x.data());
  CHECK_THAT(SHAPE_ERROR(squeeze<0>(x)), ContainsSubstring("[2, 1, 3]"));
  auto writable = counting(2);
  STATIC_REQUIRE(is_read_only<decltype(transpose(x))>);
  STATIC_REQUIRE(is_read_only<decltype(broadcast_to(writable, 2, 2))>);
  STATIC_REQUIRE(!is_read_only<decltype(flip<0>(writable))>);
}

TEST_CASE("views: each can be assigned to") {
  auto a = zeros<float>(2, 3);
  slice(a, all, range(1, none)) = tensor<float, 1>{1, 2};
  CHECK(same(a, {2, 3}, {0, 1, 2, 0, 1, 2}));
  slice(a, 1, 0) = 9;
  slice(a, 0) += 10;
  CHECK(same(a, {2, 3}, {10, 11, 12, 9, 1, 2}));
  slice(a, 0) = slice(a, 1);
  CHECK(same(a, {2, 3}, {9, 1, 2, 9, 1, 2}));
  transpose(a) = counting(3, 2);
  CHECK(same(a, {2, 3}, {0, 2, 4, 1, 3, 5}));
  squeeze<0>(unsqueeze<0>(flip<1>(a))) = counting(3);
  CHECK(same(a, {2, 3}, {2, 1, 0, 2, 1, 0}));
}

TEST_CASE("views: ranks 0 to 8") {
  tensor<float, 0> single{3};
  CHECK(same(slice(single, newaxis), {1}, {3}));
  reshape(single, 1, 1) = 4;
  CHECK(same(transpose(single), {}, {4}));
  [&]<int... Rank>(std::integer_sequence<int, Rank...>) {
    (check_rank(std::make_integer_sequence<int, Rank + 1>()), ...);
  }
  (std::make_integer_sequence<int, 8>());
  const auto deep = [](const auto& x) { return sum<1, 3, 5, 7>(transpose<0, 6>(x * 2)); };
  CHECK(agrees(0, deep, counting(2, 3, 2, 2, 3, 2, 2, 3)));
}

TEST_CASE("reshape: of a tensor it is a view") {
  auto x = counting(2, 3);
  CHECK(same(reshape(x, -1, 2), {3, 2}, {0, 1, 2, 3, 4, 5}));
  CHECK(reshape(x, shape<3>{1, 6, 1}).data() == x.data());
  flatten(x)(4) = 9;
  CHECK(x(1, 1) == 9);
  CHECK(same(reshape(zeros<float>(0, 3), 2, -1), {2, 0}, {}));
  CHECK_THROWS_AS(reshape(x, -1, -1), shape_error);
  CHECK_THROWS_AS(reshape(x, -1, 4), shape_error);
  CHECK_THROWS_AS(reshape(zeros<float>(0, 3), 0, -1), shape_error);
}

TEST_CASE("reshape: of a view it reads any layout, and writes a contiguous one") {
  auto x = counting(2, 3);
  CHECK(same(flatten(transpose(x)), {6}, {0, 3, 1, 4, 2, 5}));
  flatten(slice(x, range(1, none))) = counting(3);
  reshape(slice(x, 0), 3, 1) += 1;
  CHECK(same(x, {2, 3}, {1, 2, 3, 0, 1, 2}));
  CHECK_THAT(SHAPE_ERROR(flatten(transpose(x)) = counting(6)), ContainsSubstring("not contiguous"));
  CHECK(same(x, {2, 3}, {1, 2, 3, 0, 1, 2}));
}

TEST_CASE("views: of expressions") {
  const auto x = counting(2, 3);
  CHECK(same(slice(transpose(x + counting(3)), range(none, none, -2), 1), {2}, {7, 3}));
  CHECK(same(broadcast_to(unsqueeze<1>(sum<1>(x)), 2, 2), {2, 2}, {3, 3, 12, 12}));
  const shaped<float, 3> a{1, 2, 3};
  CHECK(same(a * slice(a, all, newaxis), {3, 3}, {1, 2, 3, 2, 4, 6, 3, 6, 9}));
}
