// Views of the caller's memory, and tensor_view in a signature.
#include <span>
#include <utility>
#include <vector>

#include "support/testing.hpp"

using namespace weft;

namespace {

using matrix_view = tensor_view<float, 2>;
using const_matrix_view = tensor_view<const float, 2>;

float corner(const const_matrix_view& x) { return x(0, x.extent(1) - 1); }

}  // namespace

static_assert(std::is_convertible_v<tensor<float, 2>&, matrix_view>);
static_assert(std::is_convertible_v<matrix_view, const_matrix_view>);
static_assert(!std::is_convertible_v<const tensor<float, 2>&, matrix_view>);
static_assert(!std::is_convertible_v<const_matrix_view, matrix_view>);
static_assert(!std::is_convertible_v<tensor<double, 2>&, const_matrix_view>);
static_assert(!std::is_convertible_v<tensor<float, 1>&, const_matrix_view>);
static_assert(!std::is_convertible_v<decltype(tensor<float, 2>() + 1), const_matrix_view>);
static_assert(!std::is_copy_assignable_v<matrix_view> && !std::is_move_assignable_v<matrix_view>);
static_assert(!std::is_swappable_v<matrix_view>);

TEST_CASE("view: pointers, ranges and strides") {
  std::vector<float> values{0, 1, 2, 3, 4, 5};
  const int built_in[] = {7, 8};
  CHECK(same(view(values.data(), 2, 3), {2, 3}, {0, 1, 2, 3, 4, 5}));
  CHECK(same(view(values.data(), shape<2>{1, 2}), {1, 2}, {0, 1}));
  CHECK(view(values).data() == values.data());
  CHECK(same(view(std::span(values).subspan(4)), {2}, {4, 5}));
  CHECK(same(view(built_in), {2}, {7, 8}));
  CHECK(same(strided_view(&values[4], std::array{2, 2}, std::array{-3, 1}), {2, 2}, {4, 5, 1, 2}));
  view(values) *= 2;
  CHECK(values[5] == 10);
  CHECK_THAT(SHAPE_ERROR(view(values.data(), -2)), StartsWith("weft::view"));
  CHECK_THAT(SHAPE_ERROR(strided_view(&values[4], std::array{2}, std::array{std::size_t{0} - 1})),
             StartsWith("weft::strided_view: no memory can hold [2] with strides"));
  CHECK_THAT(SHAPE_ERROR(view(static_cast<float*>(nullptr), 2)), ContainsSubstring("null pointer"));
  CHECK(same(view(static_cast<float*>(nullptr), 0, 3), {0, 3}, {}));
}

TEST_CASE("view: memory at any alignment, as operand and as destination") {
  alignas(64) float from[80];
  alignas(64) float to[80];
  for (int i = 0; i < 80; ++i) from[i] = static_cast<float>(i);
  for (int skip = 1; skip < 16; ++skip) {
    view(to) = -1;
    view(to + skip, 61) = view(from + 1, 61) * 2;
    CHECK(same(view(to), pad<0>((values_of(counting(61)) + 1) * 2, skip, 19 - skip, -1)));
  }
}

TEST_CASE("view: tensors and views convert to tensor_view") {
  auto x = counting(2, 3);
  CHECK(corner(x) == 2);
  CHECK(corner(transpose(x)) == 3);
  CHECK(corner(counting(1, 5)) == 4);
  CHECK(corner(fixed<float, 1, 2>{{4, 5}}) == 5);
  CHECK(corner(shaped<float, 1, 2>{{6, 7}}) == 7);
  CHECK(corner(view(x.data(), 3, 2)) == 1);
  CHECK(corner(broadcast_to(slice(x, 1), 4, 3)) == 5);
  CHECK(matrix_view().size() == 0);
}

TEST_CASE("view: assignment writes elements, and rebind does not") {
  auto a = zeros<float>(1, 2);
  auto b = counting(1, 2);
  matrix_view v = a;
  const matrix_view w = b;
  eval_into(v, w);
  CHECK(same(a, {1, 2}, {0, 1}));
  v = 5;
  v.rebind(w);
  CHECK(v.data() == b.data());
  CHECK(same(a, {1, 2}, {5, 5}));
  v = a;
  CHECK(same(b, {1, 2}, {5, 5}));
}
