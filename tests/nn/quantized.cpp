// Quantized weights, and embedding from each kind of table.
#include <cmath>

#include "nn/support.hpp"

using namespace weft;

namespace {

reference::array weights_of(const quantized& w) {
  return values_of(embedding(w, arange<int>(w.extent(0))));
}

}  // namespace

TEST_CASE("quantize: a weight moves by at most 1/252 or 1/14 of the largest in its group") {
  const int bits = GENERATE(8, 4);
  for (const layout kind : testing::layouts) {
    const auto w = sample(1, shape<2>{67, 100}, kind);
    for (index_t row = 0; row < 67; ++row) {
      for (index_t col = 32; col < 64; ++col) w(row, col) *= std::pow(10.0F, float(row - 33));
    }
    const reference::array rounded = weights_of(quantize(w, {.bits = bits}));
    double worst = 0;
    for (index_t i = 0; i < w.size(); ++i) {
      const index_t first = i % 100 / 32 * 32;
      double largest = 0;
      for (index_t col = first; col < std::min<index_t>(first + 32, 100); ++col) {
        largest = std::max(largest, std::abs(double{w(i / 100, col)}));
      }
      worst = std::max(worst, std::abs(rounded.values.data()[i] - w(i / 100, i % 100)) / largest);
    }
    CHECK(worst <= (bits == 8 ? 1.0 / 252 : 1.0 / 14));
  }
  CHECK(quantize(zeros<bf16>(128, 64), {.bits = bits}).bytes() == 128 * (8 * bits + 4));
}

TEST_CASE("quantize: 4 bits hold sixteen values of either sign, and no other width is offered") {
  auto w = zeros<float>(3, 32);
  for (index_t i = 0; i < 32; ++i) w(1, i) = -(w(0, i) = static_cast<float>(i % 16 - 8) / 4);
  CHECK(same(embedding(quantize(w, {.bits = 4}), arange<int>(3)), values_of(w)));
  CHECK(SHAPE_ERROR(quantize(w, {.bits = 5})) == "weft::quantize: the bits must be 4 or 8, not 5");
}

TEST_CASE("linear: quantized weights, at every edge") {
  dice roll;
  for (const index_t rows : {0, 1, 2, 3, 4, 7, 101}) {
    for (const index_t out : {0, 1, 64, 65, 1100}) {
      const index_t in = roll.one_of({0, 1, 32, 33, 95, rows * out < 9000 ? 600 : 40});
      const layout kind = roll.any_layout();
      const int bits = roll.one_of({4, 8});
      CAPTURE(rows, in, out, kind, bits);
      const auto x = sample(1, shape<3>{roll.between(1, 2), rows, in}, kind);
      const quantized w = quantize(sample(2, out, in), {.bits = bits});
      const auto bias = sample(3, out);
      const auto layer = linear(x, w, bias);
      STATIC_REQUIRE(plan_of<decltype(layer)>.kernels == 1);
      const reference::array alone = testing::run(layer, kind, 1);
      // Each activation moves by at most 2 / 65534, each weight is below 2, and errors are random.
      CHECK(compare(alone, matmul(values_of(x), transpose(weights_of(w))) + values_of(bias),
                    1e-4 * std::sqrt(double(in + 1))));
      CHECK(compare(testing::run(layer, kind, 3), alone, 0));
      if (rows == 0) continue;
      const range last(rows - 1, rows);
      CHECK(compare(testing::run(linear(slice(x, range(0, 1), last), w, bias), kind, 3),
                    values_of(slice(eval(layer), range(0, 1), last)), 0));
    }
  }
}

TEST_CASE("linear: with quantized weights, a long row has the same bits among any others") {
  const auto x = sample(1, 17, 2100);
  const quantized w = quantize(sample(2, 70, 2100), {.bits = 4});
  const tensor<float, 2> together = linear(x, w);
  CHECK(compare(values_of(together), matmul(values_of(x), transpose(weights_of(w))),
                1e-4 * std::sqrt(2101.0)));
  for (index_t rows = 1; rows < 17; ++rows) {
    CAPTURE(rows);
    const range some(0, rows);
    CHECK(compare(values_of(eval(linear(slice(x, some), w))), values_of(slice(together, some)), 0));
  }
}

TEST_CASE("linear: with quantized weights, an outlier or a NaN affects only its own group or row") {
  auto x = ones<float>(3, 64);
  x(0, 0) = 1e6F;
  x(1, 5) = not_a_number;
  slice(x, 2) = 0;
  auto w = full<float>(127, 1, 64);
  slice(w, 0, range(0, 32)) = 0;
  CHECK(same(linear(x, quantize(w)), {3, 1}, {32 * 127, not_a_number, 0}, 1e-6));
  x(1, 5) = inf;
  CHECK(same(linear(x, quantize(w / 127, {.bits = 4})), {3, 1}, {32, not_a_number, 0}, 1e-6));
  for (const int bits : {4, 8}) {
    for (const float odd : {not_a_number, inf, -inf}) {
      w(0, 0) = odd;
      CHECK(std::isnan(linear(ones<bf16>(64), quantize(w, {.bits = bits})).item()));
      CHECK(std::isnan(weights_of(quantize(w, {.bits = bits})).values[1]));
    }
  }
}

TEST_CASE("embedding: from a tensor and from a packed table") {
  const auto table = sample<bf16>(1, 70, 9);
  const tensor<std::uint8_t, 2> ids{{69, 0, 64}, {3, 3, 63}};
  const auto expected = reference::take<0>(values_of(table), values_of(ids));
  STATIC_REQUIRE(has_type<decltype(embedding(pack(table), ids)), bf16>);
  CHECK(same(embedding(table, ids), expected));
  const auto rows = cast<float>(embedding(pack(table), ids));
  STATIC_REQUIRE(plan_of<decltype(rows)>.kernels == 1);
  CHECK(same(rows, expected));
  CHECK(same(slice(rows, all, all, 4), slice(expected, reference::all, reference::all, 4)));
}

TEST_CASE("embedding: an id outside the table is named, and nothing is written") {
  const auto table = ones<float>(5, 2);
  tensor<float, 2> y = zeros<float>(2, 2);
  for (const int id : {5, -1}) {
    const tensor<int, 1> ids{0, id};
    const std::string message =
        "weft::embedding: index " + std::to_string(id) + " is out of range for axis 0 of size 5";
    CHECK(INDEX_ERROR(y = embedding(table, ids)) == message);
    CHECK(INDEX_ERROR(y = embedding(quantize(table), ids)) == message);
  }
  CHECK(same(y, {2, 2}, {0, 0, 0, 0}));
}
