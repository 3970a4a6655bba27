// conv2d, on every path, against a plain loop.
#include "nn/support.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;

namespace {

struct conv_case {
  shape<4> x;
  index_t outputs;
  reference::window at;
  index_t groups = 1;

  shape<4> w() const { return {outputs, x[1] / groups, at.kernel[0], at.kernel[1]}; }
  conv2d_options options() const {
    return {{at.stride[0], at.stride[1]},
            {at.padding[0], at.padding[1]},
            {at.dilation[0], at.dilation[1]},
            groups};
  }
};

/// With a bias and a residual in the epilogue, from plain and packed weights.
void check_conv(const conv_case& c, bool channels_last, layout in, layout out) {
  CAPTURE(c.x, c.w(), c.at.stride, c.at.padding, c.at.dilation, c.groups, channels_last, in, out);
  const auto x = image(1, c.x, channels_last, in);
  const auto w = image(2, c.w(), c.outputs % 2 == 0 && channels_last, out);
  const auto bias = sample(3, c.outputs);
  const auto sums = reference::convolved(values_of(x), values_of(w), c.at, c.groups);
  const auto skip = image(4, conv2d(x, w, c.options()).shape(), channels_last);
  const auto expected = sums + reshape(values_of(bias), c.outputs, 1, 1) + values_of(skip);
  const double tolerance = 1e-6 * static_cast<double>(c.w()[1] * c.w()[2] * c.w()[3] + 2);
  REQUIRE(matches(conv2d(x, w, bias, c.options()) + skip, expected, tolerance, channels_last, out));
  REQUIRE(matches(conv2d(x, pack(w), c.options()), sums, tolerance, !channels_last));
}

}  // namespace

TEST_CASE("conv2d: random sizes, options and layouts") {
  dice roll;
  for (int turn = 0; turn < 400; ++turn) {
    const testing::tiny_tuning shrunk(turn % 5 == 4);
    conv_case c{};
    const bool is_depthwise = turn % 3 == 0;
    c.groups = is_depthwise ? roll.one_of({1, 3, 9, 16, 33, 70}) : roll.one_of({1, 1, 1, 2, 3});
    c.outputs = c.groups * (is_depthwise ? roll.one_of({1, 1, 1, 2}) : roll.one_of({1, 5, 17, 65}));
    c.x = {roll.between(1, 2), c.groups * (is_depthwise ? 1 : roll.one_of({1, 3, 8, 33})), 0, 0};
    for (std::size_t axis = 0; axis < 2; ++axis) {
      c.at.kernel[axis] = roll.one_of({1, 1, 2, 3, 3, 5});
      c.at.stride[axis] = roll.one_of({1, 1, 1, 2, 3});
      c.at.padding[axis] = turn % 4 == 0 ? 0 : roll.one_of({0, 1, 1, 4});
      c.at.dilation[axis] = roll.one_of({1, 1, 1, 2, 7});
      const index_t span = (c.at.kernel[axis] - 1) * c.at.dilation[axis] + 1;
      c.x[2 + axis] = std::max<index_t>(span - 2 * c.at.padding[axis], 0) +
                      roll.between(0, is_depthwise && axis == 1 ? 40 : 8);
    }
    const bool channels_last = roll.coin();
    const layout in = roll.any_layout();
    check_conv(c, channels_last, in, roll.any_layout());
  }
}

TEST_CASE("conv2d: past the size of a patch, a run and a block of channels") {
  const reference::window three{{3, 3}, {1, 1}, {1, 1}};
  for (const conv_case& c : {conv_case{{1, 3, 61, 45}, 20, {{7, 7}, {2, 2}, {3, 3}}},
                             {{2, 3, 21, 15}, 64, {{7, 7}, {2, 2}, {3, 3}}},
                             {{1, 130, 5, 15}, 130, three, 130},
                             {{1, 64, 9, 20}, 64, {{5, 3}, {2, 2}, {2, 2}, {1, 2}}, 64},
                             {{1, 2, 20, 20}, 17, {{15, 15}}},
                             {{1, 12, 3, 701}, 9, three},
                             {{2, 100, 9, 7}, 70, three},
                             {{1, 300, 21, 19}, 9, {}},
                             {{1, 1, 7, 5001}, 1, three},
                             {{2, 3, 40, 67}, 2, {{3, 3}}},
                             {{1, 3, 41, 70}, 1, {{3, 2}, {2, 2}}},
                             {{1, 2, 301, 1}, 1, {{31, 1}, {1, 1}, {3, 0}}},
                             {{1, 40, 70, 60}, 40, three, 40},
                             {{1, 1100, 3, 9}, 1100, three, 1100}}) {
    for (const bool channels_last : {false, true}) {
      check_conv(c, channels_last, layout::dense, layout::dense);
    }
  }
}

TEST_CASE("conv2d: no images, no outputs and no input channels") {
  for (const conv_case& c :
       {conv_case{{0, 3, 4, 4}, 2, {}}, {{1, 3, 4, 4}, 0, {}}, {{1, 0, 4, 4}, 5, {{3, 3}}}}) {
    check_conv(c, false, layout::dense, layout::dense);
  }
}

TEST_CASE("conv2d: 16-bit floats are summed in float, and double stays double") {
  for (const index_t groups : {1, 20}) {
    const auto x = image<f16>(1, {2, 20, 9, 21}, groups == 1);
    const auto w = sample<f16>(2, 20, 20 / groups, 3, 3);
    const auto expected = reference::convolved(values_of(x), values_of(w), {}, groups);
    const auto y = conv2d(x, pack(w), {.groups = groups});
    STATIC_REQUIRE(has_type<decltype(y), f16>);
    CHECK(matches(y, expected, 0x1p-11 + 2e-5));
    CHECK(matches(conv2d(cast<double>(x), w, {.groups = groups}), expected, 1e-14));
  }
}

TEST_CASE("conv2d: batch norm, a residual and ReLU are its epilogue") {
  tensor<float, 4> x = sample(1, 2, 6, 5, 5);
  const auto w = sample(2, 6, 6, 3, 3);
  const auto p = sample(3, 4, 6);
  const tensor<float, 1> var = abs(slice(p, 1));
  const auto block = relu(
      batch_norm(conv2d(x, w, {.padding = 1}), slice(p, 0), var, slice(p, 2), slice(p, 3), 1e-5) +
      x);
  STATIC_REQUIRE(plan_of<decltype(block)>.kernels == 1);
  STATIC_REQUIRE(plan_of<decltype(block)>.temporaries == 0);
  const auto channel = [](const auto& v) { return reshape(values_of(v), 6, 1, 1); };
  const auto sums = reference::convolved(values_of(x), values_of(w), {.padding = {1, 1}}, 1);
  const auto expected =
      relu((sums - channel(slice(p, 0))) / sqrt(channel(var) + 1e-5) * channel(slice(p, 2)) +
           channel(slice(p, 3)) + values_of(x));
  testing::counting_resource memory;
  CHECK(same(eval(block, {.memory = &memory}), expected, 1e-4));
  CHECK(memory.allocations == 1);
  CHECK_THAT(explain(block), ContainsSubstring("pass 1: convolution_epilogue"));
  x = block;
  CHECK(same(x, expected, 1e-4));
}

TEST_CASE("conv2d: impossible arguments are named") {
  const auto x = zeros<float>(1, 6, 4, 4);
  const auto w = zeros<float>(4, 6, 3, 3);
  CHECK(SHAPE_ERROR(conv2d(x, w, {.groups = 4})) ==
        "weft::conv2d: 4 groups do not divide the 6 input and 4 output channels of [1, 6, 4, 4] "
        "and [4, 6, 3, 3]");
  CHECK_THAT(SHAPE_ERROR(conv2d(x, w, {.groups = 2})), ContainsSubstring("6 != 3"));
  CHECK_THAT(SHAPE_ERROR(conv2d(x, w, {.groups = 0})), ContainsSubstring("at least 1, not 0"));
  CHECK(SHAPE_ERROR(conv2d(x, w, {.stride = {1, 0}})) ==
        "weft::conv2d: the stride [1, 0] must be at least 1");
  CHECK_THAT(SHAPE_ERROR(conv2d(x, w, {.padding = -1})), ContainsSubstring("padding [-1, -1]"));
  CHECK_THAT(SHAPE_ERROR(conv2d(x, w, {.padding = INT64_MAX})), ContainsSubstring("at most"));
  CHECK(SHAPE_ERROR(conv2d(x, w, {.dilation = 2})) ==
        "weft::conv2d: the kernel [3, 3] is larger than the padded input [1, 6, 4, 4]: 5 > 4");
  CHECK_THAT(SHAPE_ERROR(conv2d(x, w, zeros<float>(5))), ContainsSubstring("bias [5]"));
}
