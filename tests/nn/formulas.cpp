// The operators that are formulas over the array language: softmax, the norms and rope.
#include <cmath>

#include "nn/support.hpp"

using namespace weft;

TEST_CASE("softmax, the norms: one row chain each, at every edge") {
  for_each_matrix([](const shape<2>& sizes, layout in, layout out) {
    const auto x = sample(1, sizes, in);
    const auto w = sample(2, sizes[1]);
    const auto b = sample(3, sizes[1]);
    const auto check = [&]<class E>(const E& e, const reference::array& expected) {
      static_assert(plan_of<E>.kernels == 1 && plan_of<E>.pattern == pattern::row_chain);
      REQUIRE(compare(testing::run(e, out, 3), expected, 2e-5));
    };
    const auto v = values_of(x);
    const auto scores = v * 3 + values_of(b);
    check(softmax(x * 3 + b), exp(scores) / sum<1>(exp(scores), true));
    check(log_softmax(x), v - logsumexp<1>(v, true));
    check(rms_norm(x, w, 1e-3), v / sqrt(mean<1>(v * v, true) + 1e-3) * values_of(w));
    check(layer_norm(x, w, b, 1e-3),
          (v - mean<1>(v, true)) / sqrt(var<1>(v, true) + 1e-3) * values_of(w) + values_of(b));
    return testing::verdict{};
  });
}

TEST_CASE("softmax: other axes, masked rows, large values and empty rows") {
  const auto x = sample<double>(1, 3, 4, 5);
  CHECK(same(softmax<1>(x), exp(values_of(x)) / sum<1>(exp(values_of(x)), true), 1e-15));
  const tensor<float, 2> scores{{-inf, -inf}, {-inf, 3}, {1e30F, 1e30F}};
  CHECK(same(softmax(scores), {3, 2}, {not_a_number, not_a_number, 0, 1, 0.5, 0.5}));
  CHECK(eval(softmax(zeros<float>(2, 0))).shape() == shape<2>{2, 0});
}

TEST_CASE("rms_norm: f16 is squared in float") {
  const auto weight = ones<f16>(3);
  STATIC_REQUIRE(has_type<decltype(rms_norm(weight, weight, 1e-6)), f16>);
  CHECK(same(rms_norm(full<f16>(300, 3), weight, 1e-6), {3}, {1, 1, 1}));
  CHECK(same(rms_norm(zeros<f16>(3), weight, 1e-6), {3}, {0, 0, 0}));
}

TEST_CASE("batch_norm: channels are axis 1 at any rank") {
  const tensor<float, 1> mean{1, 2};
  const tensor<float, 1> var{3, 15};
  const tensor<float, 1> weight{2, -4};
  const tensor<float, 1> bias{10, 20};
  const auto flat = batch_norm(counting(2, 2), mean, var, weight, bias, 1);
  STATIC_REQUIRE(plan_of<decltype(flat)>.kernels == 1);
  CHECK(same(flat, {2, 2}, {9, 21, 11, 19}));
  CHECK(
      same(batch_norm(counting(1, 2, 2), mean, var, weight, bias, 1), {1, 2, 2}, {9, 10, 20, 19}));
  CHECK(SHAPE_ERROR(batch_norm(counting(2, 3), mean, var, weight, bias, 1)) ==
        "weft::batch_norm: cannot apply the mean [2] to [2, 3]: 2 != 3");
}

TEST_CASE("the norms: a parameter may not enlarge x") {
  const auto x = zeros<float>(2, 1);
  CHECK_THAT(SHAPE_ERROR(rms_norm(x, ones<float>(3), 0)), StartsWith("weft::rms_norm"));
  CHECK_THAT(SHAPE_ERROR(layer_norm(x, ones<float>(1), ones<float>(3), 0)),
             ContainsSubstring("[3] to [2, 1]"));
}

TEST_CASE("rope: both pairings of one known row") {
  const tensor<float, 2> x{{1, 2, 3, 4}};
  const tensor<int, 1> one{1};
  CHECK(same(rope(x, one, {.interleaved = true}), {1, 4}, {-1.143, 1.922, 2.960, 4.030}, 5e-4));
  CHECK(same(rope(x, one), {1, 4}, {-1.984, 1.960, 2.462, 4.020}, 5e-4));
}

TEST_CASE("rope: any layout, distant positions, the caller's frequencies, and in place") {
  const tensor<index_t, 1> positions{0, 7, 3, -2, 1'000'000};
  for (const layout kind : testing::layouts) {
    for (const index_t dim : {2, 6, 64, 600}) {
      const bool interleaved = (dim + static_cast<int>(kind)) % 2 == 0;
      CAPTURE(kind, dim);
      const auto x = sample(1, shape<3>{2, 5, dim}, kind);
      auto frequencies = empty<double>(dim / 2);
      for (index_t i = 0; i < dim / 2; ++i)
        frequencies(i) = std::pow(500, -2.0 * double(i) / double(dim));
      const auto expected =
          rotated(values_of(x), values_of(positions), values_of(frequencies), interleaved);
      CHECK(same(rope(x, positions, frequencies, {.interleaved = interleaved}), expected, 1e-6));
      x = rope(x, positions, {.base = 500, .interleaved = interleaved});
      CHECK(same(x, expected, 1e-6));
    }
  }
}

TEST_CASE("rope: errors name the sizes") {
  const auto two = arange<int>(2);
  CHECK(SHAPE_ERROR(rope(zeros<float>(2, 5), two)) ==
        "weft::rope: cannot pair the last axis of [2, 5]: 5 is odd");
  CHECK_THAT(SHAPE_ERROR(rope(zeros<float>(3, 4), two)), ContainsSubstring("2 != 3"));
  CHECK_THAT(SHAPE_ERROR(rope(zeros<float>(2, 4), two, ones<float>(4))),
             ContainsSubstring("4 != 2"));
  CHECK_THAT(SHAPE_ERROR(rope(zeros<float>(2, 4), two, {.base = 0})), ContainsSubstring("base"));
}
