// What an expression keeps alive, and when it reads.
#include <cmath>
#include <cstdlib>
#include <thread>
#include <utility>
#include <vector>

#include "support/testing.hpp"

using namespace weft;

namespace {

auto log_sum_exp_of_locals() {
  const tensor<float, 1> x{0, 0};
  const auto m = eval(max(x));
  return log(sum(exp(x - m))) + m;
}

auto scaled_by_local(const tensor<float, 1>& x, float by) {
  const float s = by;
  return x * s;
}

/// Evaluates while the program exits, after the statics that weft made later are gone.
const struct late_user {
  tensor<float, 1> kept;

  ~late_user() {
    const tensor<float, 1> x = ones<float>(1 << 20) * 2;
    if (sum(x).item() != 1 << 21) std::abort();
  }
} evaluates_at_exit;

}  // namespace

TEST_CASE("lifetime: an expression outlives the locals and temporaries that it names") {
  const auto formula = log_sum_exp_of_locals();
  const auto scaled = scaled_by_local(counting(3), 2);
  const auto window = slice(counting(5), range(3, none));
  const auto of_fixed = transpose(fixed<float, 1, 2>{{1, 2}});
  // A pool would hand freed blocks to these.
  const std::vector<tensor<float, 1>> others(8, full<float>(9, 4));
  CHECK_THAT(formula.item(), WithinRel(std::log(2.0), float_tolerance));
  CHECK(same(scaled, {3}, {0, 2, 4}));
  CHECK(same(window, {2}, {3, 4}));
  CHECK(same(of_fixed, {2, 1}, {1, 2}));
}

TEST_CASE("lifetime: storage goes with its last user") {
  testing::counting_resource memory;
  {
    const auto formula = slice(eval(counting(4) * 2, {.memory = &memory}), range(1, 3)) * 2;
    CHECK(memory.live == 1);
    CHECK(same(formula, {2}, {4, 8}));
  }
  CHECK(memory.live == 0);
}

TEST_CASE("lifetime: a formula reads tensors anew, and has copies of scalars and fixed tensors") {
  tensor<float, 1> x{1, 2};
  fixed<float, 2> offset{10, 20};
  float scale = 2;
  const auto formula = x * scale + offset;
  x(0) = offset(0) = scale = 5;
  CHECK(same(formula, {2}, {20, 24}));
}

TEST_CASE("lifetime: only a resize, a move or a swap leaves views on the old storage") {
  tensor<float, 1> x{1, 2};
  const tensor_view<float, 1> seen = x;
  const tensor<float, 1> other{3, 4};
  x = other;
  x = x * 2;
  CHECK(x.data() == seen.data());
  SECTION("resize") { x = counting(3) * 2; }
  SECTION("move") { x = counting(2); }
  SECTION("swap") {
    auto spare = counting(2);
    std::swap(x, spare);
  }
  CHECK(x(1) <= 2);
  CHECK(same(seen, {2}, {6, 8}));
}

TEST_CASE("threads: several may evaluate at once, and share operands") {
  const auto x = counting(100000);
  std::vector<tensor<float, 1>> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (auto& result : results) {
    threads.emplace_back([&] {
      for (int round = 0; round < 10; ++round) result = eval(x * 2);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const auto& result : results) CHECK(same(result, values_of(x) * 2));
}
