// conv2d by Winograd's method, against a plain loop.
#include <cmath>

#include "nn/support.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;

namespace {

/// The limit in docs/numbers.md, for inputs and weights below 2 in size, whose squares average 4/3.
double winograd_tolerance(index_t channels) {
  return 3e-5 * std::sqrt(9.0 * static_cast<double>(channels)) * 4 / 3;
}

}  // namespace

TEST_CASE("winograd: random sizes, paddings, groups and layouts, with an epilogue") {
  dice roll;
  for (int turn = 0; turn < 60; ++turn) {
    const testing::tiny_tuning shrunk(turn % 2 == 1);
    const index_t groups = roll.one_of({1, 1, 1, 3});
    const index_t in = roll.one_of({3, 8, 9, 16, turn < 6 ? 270 : 21});
    const index_t out = groups * roll.one_of({1, 5, 16, 65});
    const reference::window at{.padding = {roll.one_of({0, 1, 1, 7}), roll.one_of({0, 1, 1, 7})}};
    const shape<4> size{roll.between(1, 2), groups * in, roll.between(3, 9),
                        roll.between(3, turn % 4 == 1 ? 30 : 9)};
    const bool channels_last = roll.coin();
    CAPTURE(size, out, groups, at.padding, channels_last);
    const auto x = image(1, size, channels_last, roll.any_layout());
    const auto w = image(2, {out, in, 3, 3}, roll.coin());
    const auto bias = sample(3, out);
    const auto sums = conv2d(x, pack(w, {.winograd = true}), bias,
                             {.padding = {at.padding[0], at.padding[1]}, .groups = groups});
    const auto skip = image(4, sums.shape(), channels_last);
    const auto expected = reference::convolved(values_of(x), values_of(w), at, groups) +
                          reshape(values_of(bias), out, 1, 1) + values_of(skip);
    STATIC_REQUIRE(plan_of<decltype(sums + skip)>.kernels == 1);
    REQUIRE(
        matches(sums + skip, expected, winograd_tolerance(in), channels_last, roll.any_layout()));
  }
}

TEST_CASE("winograd: many filters take small squares, and few channels take none") {
  const auto method = [](index_t out, index_t in) {
    const auto x = image(1, {1, in, 5, 4}, true);
    const auto w = image(2, {out, in, 3, 3}, false);
    const auto y = conv2d(x, pack(w, {.winograd = true}));
    CHECK(matches(y, reference::convolved(values_of(x), values_of(w), {}, 1),
                  winograd_tolerance(in)));
    return explain(y);
  };
  CHECK_THAT(method(4, 8), ContainsSubstring("Winograd's method for 4 x 4"));
  CHECK_THAT(method(450, 300), ContainsSubstring("Winograd's method for 2 x 2"));
  CHECK_THAT(method(4, 7), !ContainsSubstring("Winograd"));
}

TEST_CASE("winograd: 16-bit filters lose nothing more, and double stays double") {
  const auto x = image<f16>(1, {2, 20, 9, 21}, true);
  const auto w = sample<f16>(2, 20, 20, 3, 3);
  const auto expected = reference::convolved(values_of(x), values_of(w), {}, 1);
  const auto filters = pack(w, {.winograd = true});
  CHECK(matches(conv2d(x, filters), expected, 0x1p-11 + winograd_tolerance(20)));
  CHECK(
      matches(conv2d(cast<double>(x), pack(cast<double>(w), {.winograd = true})), expected, 1e-12));
  CHECK_THAT(SHAPE_ERROR(conv2d(cast<double>(x), filters)),
             ContainsSubstring("needs weights that were double"));
  CHECK_THAT(SHAPE_ERROR(conv2d(cast<double>(x), pack(cast<float>(w), {.winograd = true}))),
             ContainsSubstring("needs weights that were double"));
}

TEST_CASE("winograd: other uses are refused") {
  CHECK(SHAPE_ERROR(pack(zeros<float>(4, 8, 3, 5), {.winograd = true})) ==
        "weft::pack: winograd is for filters of [out, in, 3, 3], not [4, 8, 3, 5]");
  CHECK_THAT(SHAPE_ERROR(pack(zeros<float>(3, 3), {.winograd = true})),
             ContainsSubstring("not [3, 3]"));
  for (const index_t in : {1, 8}) {
    const auto x = zeros<float>(1, in, 9, 9);
    const auto filters = pack(zeros<float>(4, in, 3, 3), {.winograd = true});
    CHECK(SHAPE_ERROR(conv2d(x, filters, {.stride = {1, 2}})) ==
          "weft::conv2d: weights that are packed with winograd need a stride of 1, not [1, 2]");
    CHECK_THAT(SHAPE_ERROR(conv2d(x, filters, {.dilation = 2})),
               ContainsSubstring("a dilation of 1"));
  }
}
