// mdspan. Each element must have the same address on both sides.
#include <weft/interop/mdspan.hpp>

#include "support/testing.hpp"

using namespace weft;

namespace {

namespace md = weft::detail::md;

template <class X, class M>
bool aliases(const X& x, const M& m) {
  bool equal = x.shape() == shape<2>{m.extent(0), m.extent(1)};
  for (index_t i = 0; equal && i < x.extent(0); ++i) {
    for (index_t j = 0; j < x.extent(1); ++j) equal &= &x(i, j) == &m[std::array{i, j}];
  }
  return equal;
}

}  // namespace

TEST_CASE("mdspan: each standard layout comes in") {
  float values[24] = {5};
  using extents = md::dextents<int, 2>;
  const md::mdspan<float, extents> right(values, 2, 3);
  const md::mdspan<const float, md::extents<int, md::dynamic_extent, 3>, md::layout_left> left(
      values, 2);
  const md::mdspan<float, extents, md::layout_stride> spaced(
      values, md::layout_stride::mapping<extents>(extents(2, 3), std::array{2, 7}));
  CHECK(aliases(from_mdspan(right), right));
  CHECK(aliases(from_mdspan(left), left));
  CHECK(aliases(from_mdspan(spaced), spaced));
  STATIC_REQUIRE(std::is_same_v<decltype(from_mdspan(left))::sizes_type, detail::sizes<dyn, 3>>);
  STATIC_REQUIRE(std::is_same_v<decltype(from_mdspan(left).data()), const float*>);
  CHECK(from_mdspan(md::mdspan<float, md::extents<int>>(values)).item() == 5);
  CHECK(from_mdspan(md::mdspan<float, extents>(values, 0, 3)).shape() == shape<2>{0, 3});
}

TEST_CASE("mdspan: tensors and views go out") {
  shaped<float, dyn, 4> x = counting(3, 4);
  using whole = decltype(as_mdspan(std::as_const(x)));
  STATIC_REQUIRE(std::is_same_v<whole::layout_type, md::layout_right>);
  STATIC_REQUIRE(std::is_same_v<whole::element_type, const float>);
  STATIC_REQUIRE(whole::static_extent(1) == 4);
  CHECK(aliases(x, as_mdspan(x)));

  const auto goes_out = [](const auto& v) { return aliases(v, as_mdspan(v)); };
  CHECK(goes_out(transpose(x)));
  CHECK(goes_out(slice(x, range(1, none), range(none, none, 2))));
  CHECK(goes_out(slice(x, newaxis, 1)));
  CHECK(goes_out(slice(x, range(0, 0, -1))));
  CHECK(as_mdspan(slice(x, 1, 2)).data_handle() == &x(1, 2));
  CHECK(SHAPE_ERROR(as_mdspan(flip<1>(x))) ==
        "weft::as_mdspan: mdspan takes only positive strides, not [4, -1]");
  CHECK_THAT(SHAPE_ERROR(as_mdspan(broadcast_to(slice(x, 0), 2, 4))), EndsWith("[0, 1]"));
}
