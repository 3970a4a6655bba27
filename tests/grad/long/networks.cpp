// The gradients of the network operators, against finite differences.
#include <weft/grad.hpp>

#include "support/testing.hpp"

using namespace weft;

namespace {

using batch = tensor<double, 4>;

batch noise(int seed, index_t a, index_t b, index_t c, index_t d) {
  return normal<double>(seed, a, b, c, d);
}

/// For operands too large to vary one element at a time: compares each gradient with a central
/// difference in one random direction.
template <class F, class... X>
void check_one_direction(F f, const X&... xs) {
  const auto shape = f(xs...).shape();
  const batch seed = normal<double>(90, shape);
  const auto gradients = grad([&](auto... vs) { return sum(f(vs...) * seed); }, xs...);
  const auto all_gradients =
      std::apply([](const auto&... g) { return std::array{g...}; }, gradients);
  for (std::size_t k = 0; k < sizeof...(X); ++k) {
    const batch direction = normal<double>(91, all_gradients[k].shape());
    const auto loss_at = [&](double step) {
      std::array moved{xs...};
      moved[k] += step * direction;
      return sum(std::apply(f, moved) * seed).item();
    };
    const double expected = (loss_at(1e-5) - loss_at(-1e-5)) / 2e-5;
    CHECK(std::abs(sum(all_gradients[k] * direction).item() / expected - 1) < 1e-6);
  }
}

}  // namespace

TEST_CASE("conv2d has gradients with any options") {
  const tensor<double, 1> bias = normal<double>(3, 4);
  for (const conv2d_options& options : {conv2d_options{},
                                        {.stride = {2, 3}, .padding = {1, 2}},
                                        {.padding = 4, .dilation = {3, 2}, .groups = 2},
                                        {.stride = 9, .padding = 1, .groups = 4}}) {
    const auto f = [&](auto x, auto w, auto b) { return conv2d(x, w, b, options); };
    CHECK_NOTHROW(
        check_gradient(f, noise(1, 2, 4, 5, 6), noise(2, 4, 4 / options.groups, 3, 2), bias));
  }
  const auto on_strides = [](auto x, auto w) {
    return conv2d(permute<0, 3, 1, 2>(x), flip<3>(w), {.padding = 1});
  };
  CHECK_NOTHROW(check_gradient(on_strides, noise(1, 2, 4, 3, 2), noise(2, 3, 2, 3, 3)));
}

TEST_CASE("conv2d's gradients add up over blocks of rows and of images") {
  const auto f = [](auto x, auto w) { return conv2d(x, w, {.stride = {2, 1}, .padding = 1}); };
  check_one_direction(f, noise(1, 2, 16, 170, 100), noise(2, 3, 16, 3, 3));
  check_one_direction(f, noise(1, 7, 16, 70, 70), noise(2, 3, 16, 3, 3));
  const auto [dx, dw] = grad([&](auto x, auto w) { return sum(f(x, w)); }, noise(1, 0, 2, 4, 4),
                             noise(2, 3, 2, 3, 3));
  CHECK(dx.size() == 0);
  CHECK(same(dw, values_of(zeros<double>(3, 2, 3, 3))));
}

TEST_CASE("poolings have gradients with any options") {
  const batch x = noise(4, 2, 2, 6, 7);
  for (const pool2d_options& options :
       {pool2d_options{.kernel = 2},
        {.kernel = 3, .stride = 2, .padding = 1, .ceil_mode = true},
        {.kernel = {3, 2}, .stride = 1, .padding = 1, .count_include_pad = false},
        {.kernel = 3, .stride = 2, .padding = 1, .ceil_mode = true, .dilation = 2}}) {
    CHECK_NOTHROW(check_gradient([&](auto a) { return max_pool2d(a, options); }, x));
    CHECK_NOTHROW(check_gradient([&](auto a) { return avg_pool2d(a, options); }, x));
  }
  for (const index_t side : {1, 3, 4, 9})
    CHECK_NOTHROW(check_gradient([side](auto a) { return adaptive_avg_pool2d(a, side, side); }, x));
}

TEST_CASE("attention has gradients with shared heads, a shared batch and any lengths") {
  for (const attention_options& options : {attention_options{}, {.causal = true, .scale = 0.3}}) {
    const auto f = [&](auto q, auto k, auto v) { return attention(q, k, v, options); };
    CHECK_NOTHROW(
        check_gradient(f, noise(1, 2, 4, 3, 2), noise(2, 1, 2, 5, 2), noise(3, 2, 2, 5, 3)));
    CHECK_NOTHROW(
        check_gradient(f, noise(1, 2, 3, 4, 1), noise(2, 2, 1, 2, 1), noise(3, 1, 1, 2, 1)));
    check_one_direction(f, noise(1, 2, 8, 300, 4), noise(2, 1, 4, 400, 4), noise(3, 2, 4, 400, 3));
    check_one_direction(f, noise(1, 40, 2, 90, 4), noise(2, 40, 2, 90, 4), noise(3, 1, 2, 90, 3));
  }
  CHECK_NOTHROW(check_gradient([](auto x) { return attention(x, x, x); }, noise(1, 1, 2, 3, 2)));
}

TEST_CASE("a floating mask gets a gradient, summed where it is broadcast") {
  const auto f = [](auto q, auto k, auto v, auto mask) {
    return attention(q, k, v, mask, {.causal = true});
  };
  for (const batch& mask : {noise(4, 2, 4, 3, 5), noise(4, 1, 4, 1, 5), noise(4, 2, 1, 3, 1)})
    CHECK_NOTHROW(
        check_gradient(f, noise(1, 2, 4, 3, 2), noise(2, 2, 2, 5, 2), noise(3, 2, 2, 5, 3), mask));
  check_one_direction(f, noise(1, 2, 8, 300, 4), noise(2, 2, 4, 400, 4), noise(3, 2, 4, 400, 3),
                      noise(4, 1, 8, 300, 400));
  tensor<double, 2> hiding = normal<double>(5, 3, 3);
  slice(hiding, 1) = -inf;
  const batch x = noise(1, 1, 2, 3, 2);
  CHECK_NOTHROW(check_gradient([&](auto k) { return attention(x, k, x, hiding); }, x));
}

TEST_CASE("the operators that are formulas have gradients") {
  const tensor<double, 3> x = normal<double>(1, 2, 3, 4);
  const tensor<double, 1> four = normal<double>(2, 4);
  const tensor<double, 1> three = uniform<double>(3, 3) + 0.5;
  const tensor<double, 2> table = normal<double>(4, 4, 4);
  const tensor<int, 1> ids{3, 0, 3};
  for (const bool interleaved : {false, true}) {
    CHECK_NOTHROW(
        check_gradient([&](auto a) { return rope(a, ids, {.interleaved = interleaved}); }, x));
  }
  CHECK_NOTHROW(check_gradient([&](auto a, auto rates) { return rope(a, ids, rates); }, x,
                               tensor<double, 1>{0.3, 1.1}));
  CHECK_NOTHROW(check_gradient([&](auto t) { return embedding(t, ids); }, table));
  CHECK_NOTHROW(
      check_gradient([](auto a, auto w, auto b) { return linear(a, w, b); }, x, table, four));
  CHECK_NOTHROW(check_gradient([](auto a, auto w) { return rms_norm(a, w, 1e-5); }, x, four));
  CHECK_NOTHROW(check_gradient([](auto a, auto w, auto b) { return layer_norm(a, w, b, 1e-5); }, x,
                               four, four));
  CHECK_NOTHROW(check_gradient([](auto... xs) { return batch_norm(xs..., 1e-5); }, x, three, three,
                               three, three));
}

TEST_CASE("adjoints give the same bits on any number of threads") {
  const tensor<float, 4> x = normal<float>(1, 4, 8, 64, 64);
  const tensor<float, 4> w = normal<float>(2, 8, 8, 3, 3);
  const auto loss = [](auto a, auto b) {
    const auto y = eval(max_pool2d(conv2d(a, b, {.padding = 1}), {.kernel = 3, .stride = 1}));
    return sum(attention(y, y, y, {.causal = true}));
  };
  set_num_threads(1);
  const auto [dx, dw] = grad(loss, x, w);
  set_num_threads(3);
  const auto [shared_dx, shared_dw] = grad(loss, x, w);
  set_num_threads(0);
  CHECK(array_equal(dx, shared_dx));
  CHECK(array_equal(dw, shared_dw));
}
