// Errors name the operation and the values, leave the destination alone, and leak nothing.
#include <new>
#include <stdexcept>

#include "support/testing.hpp"

using namespace weft;

static_assert(std::is_base_of_v<std::invalid_argument, shape_error>);
static_assert(std::is_base_of_v<std::out_of_range, index_error>);
static_assert(std::is_base_of_v<std::runtime_error, io_error>);

TEST_CASE("errors: sizes that cannot agree throw where the expression is built") {
  const auto a = zeros<float>(3, 4);
  const auto b = zeros<float>(5, 4);
  CHECK(SHAPE_ERROR(matmul(zeros<float>(32, 64), zeros<float>(128, 10))) ==
        "weft::matmul: cannot multiply [32, 64] by [128, 10]: 64 != 128");
  CHECK(SHAPE_ERROR(a + b) == "weft::operator+: cannot broadcast [3, 4] with [5, 4]: 3 != 5");
  CHECK_THAT(SHAPE_ERROR(a - max<1>(a)), EndsWith("a reduction may need keepdims"));
  const auto names = [](const std::string& message, const std::string& operation) {
    CHECK_THAT(message, StartsWith("weft::" + operation + ": ") && ContainsSubstring("[3, 4]") &&
                            ContainsSubstring("[5, 4]"));
  };
  names(SHAPE_ERROR(maximum(a, b)), "maximum");
  names(SHAPE_ERROR(where(a > 0, b, 0)), "where");
  names(SHAPE_ERROR(concat<1>(a, b)), "concat");
  names(SHAPE_ERROR(stack<0>(a, b)), "stack");
  names(SHAPE_ERROR(reshape(a, 5, 4)), "reshape");
  names(SHAPE_ERROR(broadcast_to(a, 5, 4)), "broadcast_to");
  names(SHAPE_ERROR(elementwise([](auto x, auto y) { return x + y; }, a, b)), "elementwise");
  CHECK_THAT(SHAPE_ERROR(matmul(zeros<float>(2, 3, 4), zeros<float>(5, 4, 3))),
             ContainsSubstring("2 != 5"));
}

TEST_CASE("errors: a destination that is never resized stays as it was") {
  tensor<float, 2> row{{1, 2}};
  const auto square = ones<float>(2, 2);
  const auto both = ContainsSubstring("[2, 2] to [1, 2]");
  CHECK_THAT(SHAPE_ERROR(row += square), StartsWith("weft::operator+=") && both);
  CHECK_THAT(SHAPE_ERROR(eval_into(row, square)), StartsWith("weft::eval_into") && both);
  CHECK_THAT(SHAPE_ERROR(slice(row, all) = square), both);
  CHECK(same(row, {1, 2}, {1, 2}));

  shaped<float, dyn, 3> wide = ones<float>(1, 3);
  CHECK_THAT(SHAPE_ERROR(wide = square), ContainsSubstring("[2, 2] in [dyn, 3]"));
  CHECK(same(wide, {1, 3}, {1, 1, 1}));
}

TEST_CASE("errors: a destination cannot repeat its elements") {
  float value = 7;
  const auto repeated = strided_view(&value, std::array{3}, std::array{0});
  CHECK_THAT(SHAPE_ERROR(eval_into(repeated, counting(3))), ContainsSubstring("repeats"));
  CHECK(value == 7);
}

TEST_CASE("errors: a bad index, even the last, is found before anything is written") {
  testing::counting_resource memory;
  const auto table = counting(10);
  auto indices = zeros<int>(50000);
  auto dest = ones<float>(50000);
  for (const int bad : {10, -11}) {
    indices(49999) = bad;
    CHECK_THAT(INDEX_ERROR(eval_into(dest, take<0>(table + 1, indices), {.memory = &memory})),
               StartsWith("weft::take: index " + std::to_string(bad)) && EndsWith("size 10"));
    CHECK_THAT(INDEX_ERROR(index_add<0>(dest, indices * 5001, 1)), StartsWith("weft::index_add"));
  }
  CHECK(same(dest, reference::broadcast(1, {50000})));
  CHECK(memory.allocations > 0);
  CHECK(memory.live == 0);
}

TEST_CASE("errors: any allocation may fail") {
  const auto w = sample(1, 8, 8);
  const reference::array before = values_of(w);
  // Three temporaries between the products, and one because of the overlap.
  for (int allowed = 0; allowed < 4; ++allowed) {
    testing::counting_resource memory;
    memory.allowed = allowed;
    CHECK_THROWS_AS(
        eval_into(w, matmul(matmul(matmul(matmul(w, w), w), w), w), {.memory = &memory}),
        std::bad_alloc);
    CHECK(memory.live == 0);
    CHECK(same(w, before));
  }
}

TEST_CASE("errors: an exception from a user's function reaches the caller from any thread") {
  const auto picky = [](float x) { return x == 4321 ? throw std::domain_error("picky") : x; };
  for (const int threads : {1, 8}) {
    testing::counting_resource memory;
    CHECK_THROWS_AS(eval(elementwise_scalar(picky, counting(100000)),
                         {.threads = &testing::pool_of(threads), .memory = &memory}),
                    std::domain_error);
    CHECK(memory.live == 0);
  }
}
