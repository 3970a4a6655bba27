// linear, with plain and packed weights.
#include "support/testing.hpp"

using namespace weft;

TEST_CASE("linear: plain and packed weights, at every edge") {
  std::size_t turn = 0;
  for (const index_t rows : {0, 1, 2, 7, 33}) {
    for (const index_t out : {0, 1, 15, 16, 17, 65, 130}) {
      const index_t in = (rows + out) * 37 % 300;
      const layout kind = testing::layouts[turn++ % 6];
      CAPTURE(rows, in, out, kind);
      const auto x = sample(1, shape<3>{2, rows, in}, kind);
      const auto w = sample(2, shape<2>{out, in}, kind);
      const auto bias = sample(3, out);
      const auto expected = relu(matmul(values_of(x), transpose(values_of(w))) + values_of(bias));
      const double tolerance = 1e-6 * static_cast<double>(in + 1);
      CHECK(same(relu(linear(x, w, bias)), expected, tolerance));
      const auto layer = relu(linear(x, pack(w), bias));
      const reference::array alone = testing::run(layer, kind, 1);
      CHECK(compare(alone, expected, tolerance));
      CHECK(compare(testing::run(layer, kind, 8), alone, 0));
    }
  }
}

TEST_CASE("linear: one row reads several panels at once, with the same bits on any threads") {
  for (const shape<2> sizes :
       {shape<2>{64 * 5, 333}, {64 * 7 + 3, 17}, {64 * 70, 40}, {192, 4200}}) {
    CAPTURE(sizes);
    const auto x = sample(1, 1, sizes[1]);
    const auto w = sample(2, sizes);
    const auto layer = linear(x, pack(w));
    const reference::array alone = testing::run(layer, layout::dense, 1);
    CHECK(compare(alone, matmul(values_of(x), transpose(values_of(w))),
                  1e-6 * static_cast<double>(sizes[1] + 1)));
    CHECK(compare(testing::run(layer, layout::dense, 3), alone, 0));
  }
}

TEST_CASE("linear: 16-bit weights give float") {
  const auto x = sample(1, 70);
  const auto w = sample<bf16>(2, 33, 70);
  const auto y = linear(x, pack(w));
  STATIC_REQUIRE(has_type<decltype(y), float>);
  CHECK(same(y, matmul(values_of(w), values_of(x)), 7e-5));
}

TEST_CASE("pack: makes a copy, which expressions keep alive") {
  auto w = counting(2, 3);
  packed<float, 2> panels;
  panels = pack(w);
  CHECK(panels.shape() == w.shape());
  const auto y = linear(ones<float>(1, 3), panels);
  w = 0;
  panels = pack(w);
  CHECK(same(y, {1, 2}, {3, 12}));
}

TEST_CASE("pack: has the documented layout, whatever the build") {
  const auto w = sample(1, 70, 3);
  const packed<float, 2> laid_out = pack(w);
  std::vector<double> expected(2 * 3 * 64);
  for (index_t out = 0; out < 70; ++out) {
    for (index_t in = 0; in < 3; ++in)
      expected.data()[(out / 64 * 3 + in) * 64 + out % 64] = w(out, in);
  }
  CHECK(values_of(panels_of(laid_out)).values == expected);
}

TEST_CASE("linear: errors name it and both shapes") {
  const auto x = zeros<float>(4, 3);
  const auto w = zeros<float>(2, 5);
  const std::string message = "weft::linear: cannot apply weights [2, 5] to [4, 3]: 5 != 3";
  CHECK(SHAPE_ERROR(linear(x, w)) == message);
  CHECK(SHAPE_ERROR(linear(x, pack(w))) == message);
  CHECK_THAT(SHAPE_ERROR(linear(x, x, zeros<float>(3))),
             StartsWith("weft::linear") && ContainsSubstring("[3] to [4, 4]"));
}
