// The gradients of picking, sorting, scanning and interpolating, against finite differences.
#include <weft/grad.hpp>

#include "support/testing.hpp"

using namespace weft;

TEST_CASE("take has a gradient for indices of any rank, type and sign") {
  const tensor<double, 3> x = normal<double>(1, 2, 4, 3);
  const tensor<std::int8_t, 2> grid{{0, -1, 2}, {2, 2, -4}};
  const tensor<index_t, 0> one = sum(tensor<index_t, 1>{-2});
  const tensor<index_t, 1> no_indices = zeros<index_t>(0);
  CHECK_NOTHROW(check_gradient([&](auto a) { return take<1>(a * a, transpose(grid)); }, x));
  CHECK_NOTHROW(check_gradient([&](auto a) { return take<-1>(a, one); }, x));
  const variable<double, 3> v = x;
  backward(sum(take<1>(v, no_indices)));
  CHECK(same(v.grad(), values_of(zeros<double>(2, 4, 3))));
}

TEST_CASE("take_along has a gradient whichever operand is broadcast") {
  const auto check = [](const tensor<double, 3>& x, const tensor<int, 3>& indices) {
    check_gradient([&](auto a) { return take_along<1>(a, indices); }, x);
  };
  const auto indices = [](index_t outer, index_t inner) {
    return tensor<int, 3>(counting<int>(outer, 5, inner) * 5 % 8 - 4);
  };
  CHECK_NOTHROW(check(normal<double>(1, 2, 4, 3), indices(2, 3)));
  CHECK_NOTHROW(check(normal<double>(1, 2, 4, 3), indices(1, 1)));
  CHECK_NOTHROW(check(normal<double>(1, 1, 4, 3), indices(2, 3)));
  CHECK_NOTHROW(check(normal<double>(1, 2, 4, 1), indices(1, 3)));
}

TEST_CASE("padding and windows have gradients") {
  const tensor<double, 2> x = normal<double>(2, 3, 4);
  for (const pad_mode mode :
       {pad_mode::edge, pad_mode::reflect, pad_mode::symmetric, pad_mode::wrap}) {
    for (const index_t before : {0, 2, 9})
      CHECK_NOTHROW(check_gradient([=](auto a) { return pad<1>(a, before, 3, mode); }, x));
  }
  CHECK_NOTHROW(check_gradient([](auto a) { return sliding_window<0>(a, 2); }, x));
}

TEST_CASE("sorting sends each gradient back, and ties keep their order") {
  const tensor<double, 2> x = normal<double>(3, 5, 3);
  for (const bool descending : {false, true})
    CHECK_NOTHROW(check_gradient([=](auto a) { return sort<0>(a, {descending}); }, x));
  const variable<float, 1> tied = tensor<float, 1>{2, 1, 2, 1};
  backward(sort(tied), tensor<float, 1>{1, 2, 3, 4});
  CHECK(same(tied.grad(), {4}, {3, 1, 4, 2}));
}

TEST_CASE("quantiles have gradients, also where they are an element") {
  const tensor<double, 3> x = normal<double>(4, 2, 5, 3);
  for (const double q : {0.0, 0.3, 0.5, 1.0})
    CHECK_NOTHROW(check_gradient([q](auto a) { return quantile<1>(a, q); }, x));
  const tensor<double, 1> qs{0.1, 0.8, 1};
  CHECK_NOTHROW(check_gradient([&](auto a) { return quantile<0, 2>(a, qs, keepdims); }, x));
  CHECK_NOTHROW(check_gradient([](auto a) { return median(a); }, x));
}

TEST_CASE("running sums and products have gradients") {
  tensor<double, 3> x = normal<double>(5, 2, 4, 70);
  x(0, 1, 0) = x(0, 0, 1) = x(1, 1, 69) = x(1, 3, 69) = 0;
  CHECK_NOTHROW(check_gradient([](auto a) { return cumsum<1>(a); }, x));
  CHECK_NOTHROW(check_gradient([](auto a) { return cumprod<1>(a); }, x));
  CHECK_NOTHROW(check_gradient([](auto a) { return cumprod<1>(transpose(a)); },
                               tensor<double, 2>(normal<double>(6, 5, 3))));
}

TEST_CASE("interp has gradients for the places, the points and their values") {
  const auto line = [](auto x, auto xp, auto fp) { return interp(x, xp, fp); };
  const tensor<double, 2> x{{-1, 0.2, 0.7}, {1.5, 2.9, 4}};
  using vector = tensor<double, 1>;
  CHECK_NOTHROW(check_gradient(line, x, vector{0, 1, 3}, vector{2, -1, 5}));
  CHECK_NOTHROW(check_gradient(line, x, vector{1}, vector{2}));
}

TEST_CASE("16-bit operands get gradients in float") {
  const variable<bf16, 1> x = cast<bf16>(tensor<float, 1>{3, 1, 2});
  const tensor<int, 1> indices{0, 0, 2};
  backward(sum(cumprod<0>(sort(take(x, indices)))));
  // Sorted, they are x2, x0, x0.
  CHECK(same(x.grad(), {3}, {14, 0, 13}));
}
