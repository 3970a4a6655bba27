// The short cuts for small work, against the reference evaluator.
#include "support/blocks.hpp"

using namespace weft;

TEST_CASE("small: chains, sums and dot products of vectors with any strides") {
  const auto chain = [](const auto& x, const auto& y) { return x - 2 * y; };
  const auto total = [](const auto& x, const auto& y) { return sum(x - y); };
  const auto dot = [](const auto& x, const auto& y) { return matmul(x, y); };
  dice roll;
  for (const index_t count : {0, 1, 3, 4, 15, 16, 17, 64, 65, 256, 257, 1000, 4096, 4097}) {
    for (const layout a : {layout::dense, layout::strided, layout::reversed}) {
      const layout b = roll.any_layout();
      CAPTURE(count, a, b);
      const auto x = sample<double>(1, shape<1>{count}, a);
      const auto y = sample<double>(2, shape<1>{count}, b);
      CHECK(agrees_into(roll.any_layout(), 0, chain, x, y));
      CHECK(agrees(0, total, x, y));
      CHECK(agrees(1e-12, dot, x, y));
    }
  }
}

TEST_CASE("small: a short vector may overlap its operands") {
  for (const index_t count : {2, 4, 8, 9, 16, 17, 64, 65}) {
    CAPTURE(count);
    auto x = counting<double>(count);
    x = x - 2 * flip<0>(x);
    const reference::array before = values_of(counting(count));
    CHECK(same(x, before - 2 * flip<0>(before)));
  }
}

TEST_CASE("small: a product of computed and gathered operands") {
  const auto formula = [](const auto& x, const auto& y, const auto& at) {
    return matmul(x + 1, take<0>(y, at)) * 2;
  };
  dice roll;
  for (int turn = 0; turn < 60; ++turn) {
    const shape<3> n{roll.between(1, 9), roll.between(0, 20), roll.between(1, 20)};
    CAPTURE(n);
    CHECK(agrees_into(roll.any_layout(), 1e-12, formula,
                      sample<double>(1, shape<2>{n[0], n[1]}, roll.any_layout()),
                      sample<double>(2, shape<2>{5, n[2]}, roll.any_layout()),
                      random_indices(n[1], 5)));
  }
  auto out = full<double>(7, 1, 1);
  const tensor<double, 2> one{{1}};
  CHECK_THAT(INDEX_ERROR(out = formula(one, one, tensor<index_t, 1>{1})), StartsWith("weft::take"));
  CHECK(out(0, 0) == 7);
}
