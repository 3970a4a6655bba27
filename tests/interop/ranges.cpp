// std::span and std::ranges.
#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include <weft/interop/ranges.hpp>

#include "support/testing.hpp"

using namespace weft;

static_assert(std::ranges::contiguous_range<tensor<float, 2>>);
static_assert(std::ranges::contiguous_range<fixed<int, 2, 2>>);
static_assert(std::ranges::random_access_range<tensor_view<const float, 3>>);
static_assert(std::ranges::view<element_range<float, 2>>);
static_assert(std::ranges::sized_range<element_range<float, 2>>);

TEST_CASE("span: shares contiguous memory, and keeps a static size and constness") {
  auto x = counting(2, 3);
  const std::span<float> whole = x;
  const std::span<float> row = as_span(slice(x, 1));
  CHECK(whole.size() == 6);
  CHECK(row.data() == &x(1, 0));
  CHECK(row.size() == 3);
  CHECK(view(row).data() == row.data());
  CHECK(as_span(slice(x, range(0, 0))).empty());

  const fixed<int, 2, 2> small{{1, 2}, {3, 4}};
  STATIC_REQUIRE(std::is_same_v<decltype(as_span(small)), std::span<const int, 4>>);
  CHECK(as_span(small)[2] == 3);
  CHECK(SHAPE_ERROR(as_span(transpose(x))) ==
        "weft::as_span: [3, 2] with strides [1, 3] is not contiguous");
}

TEST_CASE("ranges: algorithms read and write a strided view") {
  tensor<int, 2> x{{3, 9}, {1, 8}, {2, 7}};
  std::ranges::sort(slice(x, all, 0));
  CHECK(same(x, {3, 2}, {1, 9, 2, 8, 3, 7}));
  CHECK(std::ranges::equal(transpose(x), std::vector{1, 2, 3, 9, 8, 7}));
}

TEST_CASE("ranges: elements keeps a temporary alive, and is replaced by assignment") {
  auto range = elements(flip<0>(counting(3)));
  const auto other = tensor<float, 1>{7, 8, 9};
  CHECK(std::ranges::equal(range, std::vector<float>{2, 1, 0}));

  auto x = counting(2);
  auto y = counting(3);
  range = elements(x);
  range = elements(y);
  CHECK(&*range.begin() == y.data());
  CHECK(same(x, {2}, {0, 1}));
}

// Before release 16, Clang cannot compile libstdc++'s range adaptors.
#if !defined(__clang__) || __clang_major__ >= 16
TEST_CASE("ranges: elements goes through adaptors") {
  const auto x = counting(2, 3);
  auto odd = elements(transpose(x)) | std::views::reverse |
             std::views::filter([](float value) { return static_cast<int>(value) % 2 == 1; });
  CHECK(std::ranges::equal(odd, std::vector<float>{5, 1, 3}));
}
#endif
