// What must hold for every kind of kernel, at random sizes: fusing, the layout, overlap and the
// number of threads change nothing.
#include "support/dice.hpp"
#include "support/testing.hpp"

using namespace weft;

namespace {

using square_view = tensor_view<float, 2>;

/// A formula passes each intermediate result through `step`, which fuses it or evaluates it.
constexpr auto fused = [](auto part) { return part; };
constexpr auto one_at_a_time = [](const auto& part) { return eval(part); };

/// `formula(step, a, b)` takes and gives square matrices.
template <class Formula>
void check_properties(Formula formula) {
  dice roll;
  for (int turn = 0; turn < 12; ++turn) {
    const index_t n = roll.between(1, turn % 4 == 0 ? 330 : 70);
    const shape<2> sizes{n, n};
    const layout kinds[] = {roll.any_layout(), roll.any_layout(), roll.any_layout()};
    CAPTURE(testing::test_seed(), n, kinds[0], kinds[1], kinds[2]);
    const square_view a = sample(1, sizes, kinds[0]);
    const square_view b = sample(2, sizes, kinds[1]);
    const auto e = formula(fused, a, b);
    const reference::array result = testing::run(e, kinds[2], 1);

    const auto plain = formula(one_at_a_time, eval(a), eval(b));
    REQUIRE(same(plain, result, 4e-6 * static_cast<double>(n)));
    REQUIRE(compare(testing::run(e, kinds[2], roll.one_of({2, 3, 8})), result, 0));

    const square_view over = roll.coin() ? a : b;
    const square_view dest = roll.coin() ? over : roll.coin() ? transpose(over) : flip<0>(over);
    eval_into(dest, e, {.threads = &testing::pool_of(3)});
    REQUIRE(same(dest, result, 4e-6 * static_cast<double>(n)));
  }
}

auto as_image(const square_view& x) { return slice(x, newaxis, newaxis); }
auto as_matrix(const expression auto& x) { return squeeze<0>(squeeze<0>(x)); }

}  // namespace

TEST_CASE("properties: a chain") {
  check_properties([](auto step, const square_view& a, const square_view& b) {
    return step(tanh(step(a * transpose(b)))) + step(exp(slice(a, 0)));
  });
}

TEST_CASE("properties: a row chain, and a reduction down the columns") {
  check_properties([](auto step, const square_view& a, const square_view& b) {
    return step(softmax(step(a + b))) * step(mean<0>(step(abs(b))));
  });
}

TEST_CASE("properties: products with epilogues") {
  check_properties([](auto step, const square_view& a, const square_view& b) {
    return step(matmul(step(tanh(step(matmul(a, b)) / 16)), a)) + b;
  });
}

TEST_CASE("properties: gathers and a running sum") {
  check_properties([](auto step, const square_view& a, const square_view& b) {
    return step(cumsum<0>(step(roll<1>(a, 3)))) - step(take<0>(b, permutation(1, b.extent(0))));
  });
}

TEST_CASE("properties: a convolution, a pooling and attention") {
  check_properties([](auto step, const square_view& a, const square_view& b) {
    const auto blurred = step(conv2d(as_image(a), sample(3, 1, 1, 3, 3), {.padding = 1}) / 4);
    const auto peaks = step(max_pool2d(as_image(b), {.kernel = 3, .stride = 1, .padding = 1}));
    return step(as_matrix(attention(blurred, peaks, as_image(a), {.causal = true}))) + b;
  });
}
