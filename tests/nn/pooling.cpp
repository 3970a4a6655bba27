// Pooling in both layouts, against a plain loop.
#include "nn/support.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;
using reference::pooling;

TEST_CASE("pooling: random sizes, options and layouts") {
  dice roll;
  for (int turn = 0; turn < 300; ++turn) {
    const testing::tiny_tuning shrunk(turn % 5 == 4);
    reference::window at{.ceil_mode = roll.coin()};
    shape<4> sizes{roll.between(1, 2), roll.one_of({1, 3, 16, 21, 70}), 0, 0};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      at.kernel[axis] = roll.between(1, 5);
      at.stride[axis] = roll.one_of({1, 1, 2, 3, 6});
      at.padding[axis] = roll.between(0, at.kernel[axis] / 2);
      at.dilation[axis] = roll.one_of({1, 1, 2});
      sizes[2 + axis] = (at.kernel[axis] - 1) * at.dilation[axis] + roll.between(1, axis ? 45 : 12);
    }
    const bool channels_last = roll.coin();
    const bool counts_padding = roll.coin();
    const layout in = roll.any_layout();
    CAPTURE(sizes, at.kernel, at.stride, at.padding, at.dilation, at.ceil_mode, channels_last, in);
    const pool2d_options options{{at.kernel[0], at.kernel[1]},     {at.stride[0], at.stride[1]},
                                 {at.padding[0], at.padding[1]},   at.ceil_mode,
                                 {at.dilation[0], at.dilation[1]}, counts_padding};
    const auto x = image(1, sizes, channels_last, in);
    if (turn % 5 == 0) x(0, 0, 0, 0) = not_a_number;
    const auto values = values_of(x);
    REQUIRE(matches(-max_pool2d(x, options), -pooled(values, at, pooling::largest), 0,
                    channels_last, roll.any_layout()));
    const pooling kind = counts_padding ? pooling::mean_with_padding : pooling::mean_of_image;
    REQUIRE(
        matches(avg_pool2d(x, options), pooled(values, at, kind), float_tolerance, roll.coin()));
    const reference::both size{roll.between(1, 9), roll.between(1, 9)};
    CAPTURE(size);
    REQUIRE(matches(adaptive_avg_pool2d(x, size[0], size[1]), adaptively_pooled(values, size),
                    float_tolerance, channels_last));
  }
}

TEST_CASE("pooling: ceil_mode drops a window that starts in the padding, and clips the divisor") {
  CHECK(
      max_pool2d(ones<float>(1, 1, 9, 9), {.kernel = 4, .padding = 2, .ceil_mode = true}).shape() ==
      shape<4>{1, 1, 3, 3});
  const pool2d_options line{
      .kernel = {1, 7}, .stride = {1, 3}, .padding = {0, 3}, .ceil_mode = true};
  CHECK(same(avg_pool2d(ones<float>(1, 1, 1, 9), line), {1, 1, 1, 4}, {4.0 / 7, 1, 6.0 / 7, 0.5},
             1e-7));
}

TEST_CASE("pooling: keeps the element type, and a large mean stays accurate") {
  const reference::window two{{2, 2}, {2, 2}};
  const auto halves = sample<bf16>(1, 1, 20, 6, 6);
  STATIC_REQUIRE(has_type<decltype(max_pool2d(halves, {.kernel = 2})), bf16>);
  CHECK(same(max_pool2d(halves, {.kernel = 2}), pooled(values_of(halves), two, pooling::largest)));
  const tensor<std::int32_t, 4> large{{{{16777217, 16777216}, {-5, 0}}}};
  CHECK(max_pool2d(large, {.kernel = 2}).item() == 16777217);
  const pool2d_options only_padding{.kernel = 2, .padding = 1, .dilation = 2};
  CHECK(max_pool2d(ones<std::int8_t>(1, 1, 1, 1), only_padding).item() == -128);
  CHECK(same(adaptive_avg_pool2d(full<float>(0.1F, 1, 2, 700, 700), 1, 1), {1, 2, 1, 1}, {0.1, 0.1},
             float_tolerance));
}

TEST_CASE("pooling: impossible arguments are named") {
  const auto x = zeros<float>(1, 1, 4, 4);
  CHECK(SHAPE_ERROR(max_pool2d(x, {.kernel = 3, .padding = 2})) ==
        "weft::max_pool2d: the padding [2, 2] is above half the kernel [3, 3]");
  CHECK_THAT(SHAPE_ERROR(avg_pool2d(x, {.kernel = 2, .stride = 0})),
             ContainsSubstring("stride [0"));
  CHECK_THAT(SHAPE_ERROR(avg_pool2d(x, {.kernel = 5})), ContainsSubstring("5 > 4"));
  CHECK_THAT(SHAPE_ERROR(avg_pool2d(x, {})), ContainsSubstring("kernel [0, 0]"));
  CHECK_THAT(SHAPE_ERROR(adaptive_avg_pool2d(x, -1, 2)), ContainsSubstring("size [-1, 2]"));
  CHECK_THAT(SHAPE_ERROR(adaptive_avg_pool2d(zeros<float>(1, 1, 0, 4), 1, 1)),
             ContainsSubstring("no pixels"));
}
