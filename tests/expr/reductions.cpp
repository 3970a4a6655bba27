// What each reduction means.
#include <cmath>

#include "support/testing.hpp"

using namespace weft;

TEST_CASE("reductions: values and shapes") {
  const tensor<float, 2> x{{1, 2, 6}, {4, 0, -1}};
  CHECK(same(sum<-1>(x, keepdims), {2, 1}, {9, 3}));
  CHECK(same(prod<0>(x), {3}, {4, 0, -6}));
  CHECK(same(min(x, keepdims), {1, 1}, {-1}));
  CHECK(same(stddev<0>(x), {3}, {1.5, 1, 3.5}));
  CHECK(same(all_of<1>(x), {2}, {1, 0}));
  CHECK(same(any_of<0>(x > 3), {3}, {1, 0, 1}));
  CHECK(argmax(x).item() == 2);
  CHECK(sum(slice(x, 0, 1)).item() == 2);
}

TEST_CASE("reductions: empty axes") {
  const auto x = zeros<float>(0, 2);
  CHECK(same(mean<1>(x), {0}, {}));
  CHECK(same(mean<0>(x), {2}, {not_a_number, not_a_number}));
  CHECK(same(prod<0>(x), {2}, {1, 1}));
  CHECK(same(any_of<0>(x > 3), {2}, {0, 0}));
  CHECK(same(all_of<1>(zeros<float>(2, 0)), {2}, {1, 1}));
  CHECK(SHAPE_ERROR(max<0>(x)) == "weft::max: cannot reduce an empty axis of [0, 2]");
  CHECK_THAT(SHAPE_ERROR(argmax(x)), StartsWith("weft::argmax"));
  CHECK(max<1>(x).size() == 0);
}

TEST_CASE("reductions: stddev is accurate where the mean is large") {
  CHECK(same(stddev<0>(tensor<float, 2>{{1e6F + 1}, {1e6F + 3}}), {1}, {1}));
}

TEST_CASE("reductions: a formula nested in itself keeps its operands apart") {
  CHECK(agrees(
      float_tolerance, [](const auto& x) { return var<0>(var<0>(x)); }, sample(1, 5, 7)));
}

TEST_CASE("reductions: logsumexp neither overflows nor makes NaN") {
  const tensor<float, 2> x{{1000, 1000}, {-inf, -inf}, {inf, 0}, {-inf, 2}, {not_a_number, 0}};
  CHECK(same(logsumexp<1>(x), {5}, {1000 + std::log(2.0), -inf, inf, 2, not_a_number}, 1e-7));
  CHECK(same(logsumexp<1>(zeros<float>(1, 0)), {1}, {-inf}));
  CHECK(agrees(
      float_tolerance, [](const auto& v) { return logsumexp<1>(v); }, sample(1, 33, 70)));
  for_each_matrix([](const shape<2>& sizes, layout in, layout out) {
    return agrees_into(
        out, float_tolerance, [](const auto& v) { return logsumexp<1>(v); }, sample(1, sizes, in));
  });
  // Partial results that are infinite merge as the elements would.
  tensor<float, 2> far = full<float>(-inf, 3, 50000);
  far(1, 40000) = 1000;
  far(2, 40000) = inf;
  CHECK(same(logsumexp<1>(far), {3}, {-inf, 1000, inf}));
}

TEST_CASE("cumsum: along either axis, at every size and layout") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto rows = [](const auto& x) { return cumsum<1>(x); };
    return agrees_into(b, 0, rows, sample<std::uint8_t>(1, sizes, a));
  });
  CHECK(same(cumsum<0>(counting(3, 2)) / 2, {3, 2}, {0, 0.5, 1, 2, 3, 4.5}));
  CHECK(same(cumsum<0>(counting(0, 2)) / 2, {0, 2}, {}));
}
