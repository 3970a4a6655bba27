// The straight-line code for fixed tensors, against plain loops.
#include <algorithm>

#include "support/testing.hpp"

using namespace weft;

namespace {

template <class T, index_t... Sizes>
fixed<T, Sizes...> fixed_sample(unsigned seed) {
  fixed<T, Sizes...> x;
  std::copy_n(sample<T>(seed, Sizes...).data(), x.size(), x.data());
  return x;
}

template <class T, index_t Rows, index_t Cols>
void check_fixed() {
  CAPTURE(Rows, Cols);
  const auto a = fixed_sample<T, Rows, Cols>(1);
  const auto b = fixed_sample<T, Cols, Rows>(2);
  const auto row = fixed_sample<T, Cols>(3);
  const auto chain = [](const auto& x, const auto& y, const auto& r) {
    return relu(x * r - transpose(y));
  };
  const auto product = [](const auto& x, const auto& y) { return matmul(x, y) + 1; };
  const auto apply = [](const auto& x, const auto& r) { return matmul(x, r); };
  const auto folds = [](const auto& x) { return x - max<1>(x, keepdims) + sum<0>(x); };
  CHECK(agrees(float_tolerance, chain, a, b, row));
  CHECK(agrees(Cols * float_tolerance, product, a, b));
  CHECK(agrees(Cols * float_tolerance, apply, a, row));
  CHECK(agrees(Rows * float_tolerance, folds, a));
}

}  // namespace

TEST_CASE("fixed: chains, products and reductions below, at and above a vector") {
  check_fixed<float, 3, 3>();
  check_fixed<float, 4, 4>();
  check_fixed<double, 2, 5>();
  check_fixed<int, 3, 17>();
}

TEST_CASE("fixed: the padding of a vector never reaches a result") {
  const fixed<float, 3> x{-3, -1, -2};
  CHECK(max(x).item() == -1);
  CHECK(prod(x).item() == -6);
  CHECK_THAT(sum(1 / x).item(), WithinRel(-11.0 / 6, float_tolerance));
  CHECK(argmax(x).item() == 1);
}

TEST_CASE("fixed: views, and results that overwrite their operands") {
  fixed<float, 2, 2> a{{0, 1}, {2, 3}};
  a += transpose(a);
  CHECK(same(a, {2, 2}, {0, 3, 3, 6}));
  a = matmul(a, a);
  CHECK(same(a, {2, 2}, {9, 18, 18, 45}));
  a = flip<0>(a);
  CHECK(same(a, {2, 2}, {18, 45, 9, 18}));
  slice(a, all, 0) = slice(a, 1) + 1;
  CHECK(same(a, {2, 2}, {10, 45, 19, 18}));
  CHECK(same(flatten(transpose(a)) * 2, {4}, {20, 38, 90, 36}));
}
