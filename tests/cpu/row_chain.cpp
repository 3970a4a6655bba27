// Kernels that reduce rows and broadcast the results back, against plain loops.
#include "support/testing.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;

namespace {

constexpr auto masked_softmax = [](const auto& x, const auto& mask) {
  const auto scores = x * 0.5 + mask;
  const auto e = exp(scores - max<-1>(scores, keepdims));
  return e / sum<-1>(e, keepdims);
};

}  // namespace

TEST_CASE("row chain: softmax") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    // Scaled so that the tolerance, which is absolute below 1, means something for long rows.
    const auto scaled = [n = sizes[1]](const auto& x, const auto& mask) {
      return masked_softmax(x, mask) * n;
    };
    return agrees_into(b, float_tolerance, scaled, sample(1, sizes, a),
                       sample(2, shape<1>{sizes[1]}, b));
  });
}

TEST_CASE("row chain: layer norm") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto norm = [](const auto& x, const auto& w) {
      return (x - mean<-1>(x, keepdims)) * rsqrt(var<-1>(x, keepdims) + 1) * w;
    };
    return agrees_into(b, float_tolerance, norm, sample(1, sizes, a),
                       sample(2, shape<1>{sizes[1]}, b));
  });
}

TEST_CASE("row chain: cosine similarity ends in one value for each row") {
  for_each_matrix([](const shape<2>& sizes, layout a, layout b) {
    const auto cosine = [](const auto& x, const auto& y) {
      return sum<1>(x * y) / sqrt(sum<1>(x * x) * sum<1>(y * y));
    };
    return agrees_into(b, float_tolerance, cosine, sample(1, sizes, a), sample(2, sizes, b));
  });
}

TEST_CASE("row chain: min-max scaling over two trailing axes, in place") {
  const auto scale = [](const auto& x) {
    const auto low = min<1, 2>(x, keepdims);
    return (x - low) / (max<1, 2>(x, keepdims) - low);
  };
  for (const shape<3> sizes : {shape<3>{3, 5, 7}, {70, 2, 3}, {2, 300, 257}, {1, 17, 1}}) {
    for (const layout kind : testing::layouts) {
      CAPTURE(sizes, kind);
      const auto x = sample(1, sizes, kind);
      const reference::array expected = scale(values_of(x));
      eval_into(x, scale(x), {.threads = &testing::pool_of(3)});
      CHECK(same(x, expected, float_tolerance));
    }
  }
}

TEST_CASE("row chain: a product is rounded alike in both passes") {
  const auto x = full<float>(-1e12F, 2, 37);
  const auto scaled = x * 0.3F;
  CHECK(same(scaled - max<-1>(scaled, keepdims), reference::broadcast(0, {2, 37})));
}

TEST_CASE("row chain: siblings give the bits that each gives alone") {
  const auto check = [](const shape<2>& sizes, layout a, layout b, index_t y_cols) {
    CAPTURE(sizes, a, b, y_cols);
    const auto x = sample(1, sizes, a);
    const auto y = sample(2, shape<2>{sizes[0], y_cols}, b);
    const auto both = [](const auto& u, const auto& v) { return sum<1>(u * v) + max<1>(u - v); };
    const tensor<float, 1> together = eval(both(x, y), {.threads = &testing::pool_of(3)});
    CHECK(same(together, both(values_of(x), values_of(y)), 1e-4));
    // Other layouts and sizes may be cut into other tiles than a lone fold's.
    if (a == layout::dense && b == layout::dense && sizes[1] > 40)
      CHECK(same(together, values_of(eval(sum<1>(x * y)) + eval(max<1>(x - y)))));
  };
  for (const bool is_tiny : {false, true}) {
    const testing::tiny_tuning tuned(is_tiny);
    for (const shape<2> sizes : {shape<2>{300, 20}, {150, 67}, {133, 384}, {2, 70001}}) {
      check(sizes, layout::dense, layout::dense, sizes[1]);
      check(sizes, layout::dense, layout::dense, 1);
      check(sizes, layout::transposed, layout::padded, sizes[1]);
    }
  }
}

TEST_CASE("row chain: siblings whose results are broadcast, in strips") {
  const auto backward = [](const auto& g, const auto& x) {
    return g - mean<1>(g, keepdims) - x * mean<1>(g * x, keepdims);
  };
  for (const shape<2> sizes : {shape<2>{131, 768}, {70, 1001}, {3, 40001}}) {
    CAPTURE(sizes);
    CHECK(agrees_into(layout::dense, float_tolerance, backward, sample(1, sizes, layout::dense),
                      sample(2, sizes, layout::dense)));
  }
}

TEST_CASE("row chain: staggered sweeps give the bits of a row on its own, also in place") {
  const auto norm = [](const auto& x, const auto& w) {
    return (x - mean<-1>(x, keepdims)) * rsqrt(var<-1>(x, keepdims) + 1) * w;
  };
  const auto check = [&](index_t rows, index_t cols, layout kind) {
    CAPTURE(rows, cols, kind);
    const auto x = sample(1, shape<2>{rows, cols}, kind);
    const auto w = sample(2, cols);
    CHECK_THAT(explain(norm(x, w), {.threads = &testing::pool_of(1)}),
               ContainsSubstring("sweeps staggered"));
    CHECK(agrees_into(kind, float_tolerance, norm, x, w));

    const tensor<float, 2> apart = norm(x, w);
    for (const index_t row : {index_t{0}, rows / 2, rows - 1}) {
      const weft::range just(row, row + 1);
      CHECK(same(norm(tensor_view<float, 2>(slice(x, just)), w), values_of(slice(apart, just))));
    }
    eval_into(x, norm(x, w), {.threads = &testing::pool_of(3)});
    CHECK(same(x, values_of(apart)));
  };
  check(1001, 67, layout::dense);
  check(131, 768, layout::misaligned);
  check(19, 5003, layout::padded);
  const testing::tiny_tuning restores(false);
  // Strips of one row, of two, and of a vector's worth, in several blocks.
  detail::tuning.chained_strip_elements = 100;
  detail::tuning.chained_block_elements = 100;
  for (index_t rows = 40; rows < 56; ++rows) check(rows, rows + 1, layout::dense);
  detail::tuning.chained_strip_elements = 4 * 67;
  detail::tuning.chained_block_elements = 200 * 67;
  for (index_t rows = 401; rows < 404; ++rows) check(rows, 67, layout::padded);
  detail::tuning.chained_strip_elements = 16 * 67;
  for (index_t rows = 460; rows < 478; ++rows) check(rows, 67, layout::padded);
}

TEST_CASE("row chain: several outputs go through strips, and are staggered") {
  const auto both = [](const auto& x) {
    return let(sum<1>(x, keepdims), [&](auto s) { return std::tuple{x - s, x * s}; });
  };
  const auto check = [&](index_t rows, index_t cols, layout kind) {
    CAPTURE(rows, cols, kind);
    const auto x = sample<double>(1, shape<2>{rows, cols}, kind);
    const auto apart = sample<double>(2, x.shape(), kind);
    const reference::array given = values_of(x);
    const reference::array sums = sum<1>(given, keepdims);
    eval_into(std::tie(apart, x), both(x), {.threads = &testing::pool_of(3)});
    CHECK(same(apart, given - sums));
    CHECK(same(x, given * sums));
  };
  CHECK_THAT(explain(both(sample<double>(1, 1001, 67))), ContainsSubstring("staggered"));
  check(1001, 67, layout::dense);
  check(7, 768, layout::misaligned);
  const testing::tiny_tuning tiny;
  for (const layout kind : testing::layouts) check(131, 80, kind);
}
