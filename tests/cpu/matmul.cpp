// Products with their epilogues, against plain loops.
#include "support/testing.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;

namespace {

/// A running sum of `depth` products of values up to 2.
double product_tolerance(index_t depth) {
  return 1e-6 * static_cast<double>(depth > 4 ? depth : 4);
}

}  // namespace

TEST_CASE("matmul: an epilogue with a bias and a residual, at every edge and layout") {
  const auto layer = [](const auto& x, const auto& w, const auto& bias, const auto& skip) {
    return gelu(matmul(x, transpose(w)) + bias) * 0.5 + skip;
  };
  std::size_t turn = 0;
  const auto check = [&](index_t m, index_t k, index_t n) {
    const layout a = testing::layouts[turn % 6];
    const layout b = testing::layouts[turn++ / 6 % 6];
    CAPTURE(m, k, n, a, b);
    REQUIRE(agrees_into(b, product_tolerance(k), layer, sample(1, shape<2>{m, k}, a),
                        sample(2, shape<2>{n, k}, b), sample(3, shape<1>{n}, a),
                        sample(4, shape<2>{m, n}, a)));
  };
  for (const index_t m : {1, 2, 5, 6, 7, 13, 14, 15, 33}) {
    for (const index_t n : testing::edge_sizes) check(m, (m + n) % 19, n);
  }
  for (const shape<3> s : {shape<3>{1, 1100, 70}, {70, 1100, 1}, {33, 600, 50}, {300, 9, 530}}) {
    check(s[0], s[1], s[2]);
  }
}

TEST_CASE("matmul: batches broadcast") {
  const auto product = [](const auto& a, const auto& b) { return matmul(a, b); };
  for (const layout kind : testing::layouts) {
    for (const shape<3> batch : {shape<3>{2, 3, 3}, {2, 1, 3}, {2, 3, 1}, {0, 1, 2}}) {
      CAPTURE(kind, batch);
      CHECK(agrees_into(kind, 1e-14, product,
                        sample<double>(1, shape<4>{batch[0], batch[1], 7, 9}, kind),
                        sample<double>(2, shape<3>{batch[2], 9, 18}, kind)));
    }
  }
}

TEST_CASE("matmul: a batch that shares its right-hand matrix") {
  const auto product = [](const auto& a, const auto& b) { return matmul(a, b); };
  for (const layout a : testing::layouts) {
    for (const layout out : {layout::dense, layout::padded, layout::transposed}) {
      for (const shape<4> s : {shape<4>{3, 5, 1, 50}, {1, 7, 5, 1}, {2, 2, 29, 300}}) {
        CAPTURE(a, out, s);
        CHECK(agrees_into(out, 1e-12, product, sample<double>(1, s, a),
                          sample<double>(2, shape<3>{1, s[3], 33})));
      }
    }
  }
}

TEST_CASE("matmul: vectors follow NumPy's rules") {
  const tensor<float, 2> m{{1, 2, 3}, {4, 5, 6}};
  const tensor<float, 1> three{1, 0, -1};
  CHECK(same(matmul(m, three), {2}, {-2, -2}));
  CHECK(same(matmul(tensor<float, 1>{1, 10}, m), {3}, {41, 52, 63}));
  CHECK(matmul(three, three).item() == 2);
}

TEST_CASE("matmul: narrow integers wrap, and 16-bit floats are summed in float") {
  CHECK(same(matmul(full<std::int8_t>(100, 1, 3), ones<std::int8_t>(3, 1)), {1, 1}, {300 - 256}));
  CHECK(same(matmul(ones<f16>(1, 4096), ones<f16>(4096, 2)), {1, 2}, {4096, 4096}));
}

TEST_CASE("matmul: a product of depth 0 still runs its epilogue") {
  const tensor<float, 1> bias{-1, 2};
  CHECK(same(relu(matmul(zeros<float>(3, 0), zeros<float>(0, 2)) + bias), {3, 2},
             {0, 2, 0, 2, 0, 2}));
}

TEST_CASE("matmul: integers with few columns, deep, tall or in batches") {
  const auto product = [](const auto& a, const auto& b) {
    return remainder(matmul(a, b), 16384);  // The reference does not wrap.
  };
  for (const layout kind : testing::layouts) {
    for (const shape<4> s : {shape<4>{1, 2, 5000, 3},
                             {2, 15, 700, 1},
                             {1, 48, 65, 7},
                             {3, 130, 3, 3},
                             {2, 999, 5, 2},
                             {2, 300, 45, 3}}) {
      CAPTURE(kind, s);
      CHECK(agrees_into(kind, 0, product, sample<std::int16_t>(1, shape<3>{s[0], s[1], s[2]}, kind),
                        sample<std::int16_t>(2, shape<3>{s[0], s[2], s[3]}, kind)));
    }
  }
}

TEST_CASE("matmul: dense batches of up to four columns and four terms") {
  const auto product = [](const auto& a, const auto& b) { return matmul(a, b); };
  for (index_t k = 2; k <= 4; ++k) {
    for (index_t n = 1; n <= 4; ++n) {
      // Each batch has A's size, B's size and the rows.
      for (const shape<3> s : {shape<3>{700, 700, 3}, {1, 50, 2}, {300, 1, 1}, {3, 3, 260}}) {
        CAPTURE(k, n, s);
        CHECK(agrees_into(n == 2 ? layout::padded : layout::dense, 1e-14, product,
                          sample<double>(1, shape<4>{1, s[0], s[2], k}),
                          sample<double>(2, shape<3>{s[1], k, n})));
      }
    }
  }
  CHECK(agrees_into(layout::dense, 1e-14, product, sample<double>(1, shape<4>{1, 1, 300, 3}),
                    sample<double>(2, shape<3>{5, 3, 3})));
  CHECK_THAT(explain(product(ones<double>(1, 99, 3, 3), ones<double>(99, 3, 1))),
             ContainsSubstring("one after another"));
}

TEST_CASE("matmul: a matrix times its own transpose computes half, with the same bits") {
  const auto gram = [](const auto& a, const auto& b) { return matmul(transpose(a), b) * 2; };
  for (const bool is_tiny : {false, true}) {
    const testing::tiny_tuning shrunk(is_tiny);
    for (const layout kind : {layout::dense, layout::transposed, layout::reversed}) {
      for (const shape<2> s : {shape<2>{64, 131}, {270, 67}}) {
        CAPTURE(is_tiny, kind, s);
        const auto a = sample<double>(1, s, kind);
        const tensor<double, 2> whole = gram(a, sample<double>(1, s, kind));
        CHECK(same(whole, gram(values_of(a), values_of(a)), 1e-12));
        for (const int threads : {1, 3}) {
          auto half = full<double>(not_a_number, s[1], s[1]);
          eval_into(half, gram(a, a), {.threads = &testing::pool_of(threads)});
          CHECK(same(half, values_of(whole)));
        }
        CHECK_THAT(explain(gram(a, a)), ContainsSubstring("half of a symmetric result"));
        CHECK(agrees_into(layout::dense, 1e-12, gram, a, sample<double>(2, s, kind)));
      }
    }
  }
}
