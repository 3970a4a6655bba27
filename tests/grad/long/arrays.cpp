// The array functions on variables: each has the right gradient, or a result that needs none.
#include <weft/grad.hpp>

#include "support/testing.hpp"

using namespace weft;

#define CHECK_GRADIENT_OF(...) CHECK_NOTHROW(check_gradient([&](auto a) { return __VA_ARGS__; }, x))

TEST_CASE("functions that rearrange have gradients") {
  const tensor<double, 2> x = normal<double>(1, 4, 3);
  CHECK_GRADIENT_OF(tril(a, 1) + 2 * triu(a));
  CHECK_GRADIENT_OF(diagonal(a, -1) * trace(a));
  CHECK_GRADIENT_OF(diff<0, 2>(a));
  CHECK_GRADIENT_OF(moveaxis<0, 1>(a) * unstack<1>(a)[2]);
  CHECK_GRADIENT_OF(tile(a, 2, 1) * repeat<0>(a, 2));
  CHECK_GRADIENT_OF(std::get<1>(meshgrid(slice(a, 0), slice(a, all, 1))));
  CHECK_GRADIENT_OF(std::get<0>(broadcast_arrays(slice(a, 0), a)));
}

TEST_CASE("products have gradients") {
  const tensor<double, 2> x = normal<double>(2, 4, 3);
  CHECK_GRADIENT_OF(outer(a, slice(a, 1)));
  CHECK_GRADIENT_OF(tensordot<1>(a, transpose(a)));
  CHECK_GRADIENT_OF(dot(a, slice(a, 0)) + vecdot(a, x));
  CHECK_GRADIENT_OF(cross(a, slice(a, 2)));
}

TEST_CASE("reductions that skip NaN give it no gradient") {
  const tensor<double, 2> x = normal<double>(3, 4, 3);
  tensor<double, 2> gaps = zeros<double>(4, 3);
  gaps(0, 1) = gaps(2, 0) = gaps(2, 2) = not_a_number;
  CHECK_GRADIENT_OF(nansum<1>(a + gaps) * nanmean<1>(a + gaps));
  CHECK_GRADIENT_OF(nanmax<1>(a + gaps) * nanmin<1>(a + gaps));
}

TEST_CASE("functions that select at once give variables") {
  const tensor<double, 2> x = normal<double>(4, 4, 3);
  const tensor<bool, 1> mask{true, false, true};
  const tensor<int, 1> counts{2, 0, 3};
  CHECK_GRADIENT_OF(top_k<0>(a * a, 2).values);
  CHECK_GRADIENT_OF(masked_select(a, a > 0));
  CHECK_GRADIENT_OF(masked_select(slice(a, 0), x > 0));
  CHECK_GRADIENT_OF(compress<1>(a, mask));
  CHECK_GRADIENT_OF(repeat<1>(a, counts));
  CHECK_GRADIENT_OF(repeat(slice(a, 0), counts));
}

TEST_CASE("results that are not floating come from variables as from tensors") {
  const tensor<float, 1> plain{3, 0, 2};
  const variable<float, 1> x = plain;
  CHECK(allclose(x, plain));
  CHECK(!allclose(plain, 2 * x));
  CHECK(array_equal(x, plain));
  CHECK(same(argsort(x), {3}, {1, 2, 0}));
  CHECK(same(top_k(x, 2).indices, {2}, {0, 2}));
  CHECK(same(nonzero(x)[0], {2}, {0, 2}));
  CHECK(count_nonzero(x).item() == 2);
  CHECK(same(searchsorted(sort(x), x), {3}, {2, 0, 1}));
  CHECK(same(isin(x + 1, x), {3}, {0, 0, 1}));
}
