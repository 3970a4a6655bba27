// Reductions along each axis and orientation, against plain loops.
#include <cmath>

#include "support/testing.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;

namespace {

/// Pairwise summation of values up to 2 errs by about this much, in absolute terms.
double sum_tolerance(index_t count) {
  return float_tolerance * std::sqrt(static_cast<double>(count));
}

}  // namespace

TEST_CASE("reduce: down columns, with a prologue and an epilogue") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto norm = [](const auto& x, const auto& y) { return sqrt(sum<0>(square(x - y)) / 3); };
    return agrees_into(b, float_tolerance, norm, sample(1, sizes, a), sample(2, sizes, b));
  });
}

TEST_CASE("reduce: along rows") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto rows = [](const auto& x) { return sum<1>(x); };
    return agrees_into(b, sum_tolerance(sizes[1]), rows, sample(1, sizes, a));
  });
}

TEST_CASE("reduce: everything") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto dot = [](const auto& x, const auto& y) { return sum(abs(x * y)); };
    return agrees_into(b, float_tolerance, dot, sample(1, sizes, a), sample(2, sizes, b));
  });
}

TEST_CASE("reduce: max of floats, and argmax with many ties") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto rows = [](const auto& x) { return max<1>(x); };
    const auto first = [](const auto& x) { return argmax<1>(x); };
    const testing::verdict found = agrees_into(b, 0, rows, sample(1, sizes, a));
    return found ? agrees_into(b, 0, first, sample<std::int16_t>(2, sizes, a)) : found;
  });
}

TEST_CASE("reduce: argmin over all axes counts in row-major order at any layout") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    return agrees_into(
        b, 0, [](const auto& x) { return argmin(x); }, sample(1, sizes, a));
  });
}

TEST_CASE("reduce: axes that are not neighbours, of narrow integers") {
  const auto outer = [](const auto& x) { return sum<0, 2>(x, keepdims); };
  for (const shape<4> sizes : {shape<4>{3, 5, 7, 2},
                               {17, 2, 33, 1},
                               {2, 65, 3, 9},
                               {40, 3, 300, 2},
                               {0, 2, 3, 4},
                               {2, 0, 3, 4}}) {
    for (const layout a : testing::layouts) {
      CAPTURE(sizes, a);
      CHECK(agrees_into(a, 0, outer, sample<std::uint8_t>(1, sizes, a)));
    }
  }
}

TEST_CASE("reduce: alignment does not change the bits") {
  for (const index_t n : {5, 67, 1000, 70001}) {
    const auto aligned = sample(1, shape<2>{3, n}, layout::dense);
    const auto shifted = sample(1, shape<2>{3, n}, layout::misaligned);
    CHECK(same(sum<1>(shifted), values_of(sum<1>(aligned))));
  }
}

TEST_CASE("reduce: long rows are shared between threads, and columns run in vectors") {
  const auto explained = [](const shape<2>& sizes, layout kind) {
    return explain(sum<1>(testing::laid_out<float>(sizes, kind)),
                   {.threads = &testing::pool_of(8)});
  };
  CHECK_THAT(explained({2, 1000001}, layout::dense), ContainsSubstring("long rows shared"));
  CHECK_THAT(explained({257, 255}, layout::transposed), ContainsSubstring("across the results"));
  const auto rows = [](const auto& x) { return sum<1>(x); };
  CHECK(agrees_into(layout::dense, sum_tolerance(300001), rows, sample(1, 2, 300001)));
}

TEST_CASE("reduce: sums are as accurate as pairwise summation along every axis") {
  const tensor<float, 1> one{1};
  const tensor<float, 2> pair{{1, 1}};
  CHECK(sum(broadcast_to(one, 20'000'000)).item() == 2e7F);
  CHECK(same(sum<0>(broadcast_to(pair, 20'000'000, 2)), {2}, {2e7, 2e7}));
  CHECK_THAT(sum(full<float>(0.1F, 10'000'000)).item(), WithinRel(1000000.0149, 1e-6));
  CHECK(
      same(sum<0>(full<float>(0.1F, 100'000, 17)), reference::broadcast(10000.000149, {17}), 1e-6));
}

TEST_CASE("reduce: a NaN at any position is the maximum, and the first one is the argmax") {
  CHECK(same(argmax<1>(tensor<float, 2>{{3, not_a_number, 1, 5}}), {1}, {1}));
  for (const layout kind : {layout::dense, layout::transposed}) {
    const auto x = sample(1, shape<2>{70, 70}, kind);
    for (index_t i = 0; i < 70; ++i) x(i, i) = not_a_number;
    CHECK(same(max<1>(x), reference::broadcast(not_a_number, {70})));
    for (index_t i = 0; i < 70; ++i) x(i, 69) = not_a_number;
    CHECK(same(argmax<1>(x), values_of(counting(70))));
  }
}

TEST_CASE("reduce: a row's sum has the same bits at any place among the rows") {
  for (const index_t n : {41, 64, 100}) {
    const tensor<float, 2> x = broadcast_to(sample(1, shape<1>{n}, layout::dense) * 0.1F, 37, n);
    const tensor<float, 1> sums = sum<1>(x);
    CHECK(same(sums, reference::broadcast(sums(36), {37})));
  }
}

TEST_CASE("reduce: argmax of long rows that rise, repeat their top, or hold NaN") {
  tensor<float, 2> x = sample(1, shape<2>{5, 3000}, layout::dense);
  for (index_t i = 0; i < 3000; ++i) {
    x(0, i) = static_cast<float>(i % 2500);
    x(1, i) = -inf;
  }
  x(2, 1400) = x(2, 1337) = x(2, 2999) = 9;
  x(3, 50) = inf;
  x(3, 2001) = x(3, 1999) = not_a_number;
  x(4, 2998) = 3;
  CHECK(same(argmax<1>(x), {5}, {2499, 0, 1337, 1999, 2998}));
}

TEST_CASE("reduce: few results of many rows, with an operand that repeats along them") {
  const auto total = [](const auto& x, const auto& y) { return sum<1, 2>(x * y); };
  for (const shape<3> sizes : {shape<3>{1, 300, 65}, {3, 33, 32}, {2, 40, 255}}) {
    for (const layout kind : testing::layouts) {
      CAPTURE(sizes, kind);
      CHECK(agrees_into(kind, 0, total, sample<int>(1, sizes, kind),
                        sample<int>(2, shape<2>{sizes[1], 1}, layout::dense)));
    }
  }
}

TEST_CASE("reduce: over all pairs, whichever operand repeats") {
  const auto distances = [](const auto& x, const auto& y) {
    return sum<-1>(abs(unsqueeze<1>(x) - y));
  };
  for (const shape<3> n :
       {shape<3>{9, 70, 3}, {5, 131, 40}, {70, 9, 20}, {200, 1, 7}, {6, 64, 1}}) {
    for (const layout kind : testing::layouts) {
      CAPTURE(n, kind);
      CHECK(agrees_into(kind, 0, distances, sample<int>(1, shape<2>{n[0], n[2]}, kind),
                        sample<int>(2, shape<2>{n[1], n[2]}, kind)));
    }
  }
}

TEST_CASE("reduce: down columns near and far, with operands that static sizes show to repeat") {
  const auto weighted = [](const auto& x, const auto& shift, const auto& scale) {
    return sum<0>((x - unsqueeze<1>(shift)) * unsqueeze<1>(scale));
  };
  const testing::tiny_tuning restores(false);
  for (const double far : {1e3, 0.0}) {
    detail::tuning.far_share_of_l2 = far;
    for (const shape<2> sizes : {shape<2>{1, 200}, {37, 64}, {37, 203}, {70, 2300}, {99, 9}}) {
      CAPTURE(far, sizes);
      CHECK(agrees_into(layout::dense, 0, weighted, sample<int>(1, sizes), sample<int>(2, sizes[0]),
                        sample<int>(3, sizes[0])));
    }
  }
}

TEST_CASE("reduce: down a few dense columns, many rows are read as one") {
  const auto spread = [](const auto& x, const auto& row) { return var<1>(x * row); };
  const auto largest = [](const auto& x) { return max<1>(x); };
  for (const shape<3> sizes : {shape<3>{1, 512, 2}, {1, 70001, 3}, {3, 1031, 4}, {2, 4099, 7}}) {
    CAPTURE(sizes);
    const auto x = sample(1, sizes);
    const auto row = sample(2, sizes[2]);
    CHECK_THAT(explain(spread(x, row)), ContainsSubstring("many rows read as one"));
    CHECK(agrees_into(layout::dense, float_tolerance, spread, x, row));
    CHECK(agrees_into(layout::reversed, 0, largest, x));
  }
}

TEST_CASE("reduce: far columns are read row by row, with the bits of near ones") {
  const auto norm = [](const auto& x, const auto& y) { return sqrt(sum<0>(square(x - y)) / 3); };
  for (const shape<2> sizes : {shape<2>{1, 200}, {37, 203}, {70, 2300}}) {
    CAPTURE(sizes);
    const auto x = sample(1, sizes);
    const auto y = sample(2, sizes, layout::padded);
    const testing::tiny_tuning restores(false);
    detail::tuning.far_share_of_l2 = 1e3;
    const tensor<float, 1> near = norm(x, y);
    detail::tuning.far_share_of_l2 = 0;
    CHECK(agrees_into(layout::dense, float_tolerance, norm, x, y));
    CHECK(same(norm(x, y), values_of(near)));
  }
}
