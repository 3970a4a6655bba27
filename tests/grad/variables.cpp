// Variables, and how statements chain at run time. Expected values are worked out by hand.
#include <sstream>
#include <thread>
#include <vector>

#include "grad/support.hpp"

using namespace weft;
using testing::holds;

namespace {

using vector_variable = variable<float, 1>;

/// Most tests share these few statements, since each new one takes time to compile.
vector_variable product(const vector_variable& a, const vector_variable& b) { return a * b; }
vector_variable scaled(const vector_variable& a, tensor_view<const float, 1> by) { return a * by; }
void backward_sum(const vector_variable& v) { backward(v, ones<float>(v.shape())); }

}  // namespace

TEST_CASE("variables: a leaf's gradient starts at zero, adds up, and is shared by copies") {
  const vector_variable x = {1, 2, 3};
  const vector_variable copy = x;  // NOLINT(performance-unnecessary-copy-initialization)
  const auto shown = x.grad();
  CHECK(holds(shown, {0, 0, 0}));
  backward_sum(product(x, copy));
  CHECK(holds(shown, {2, 4, 6}));
  backward_sum(copy);
  CHECK(holds(x.grad(), {3, 5, 7}));
  copy.zero_grad();
  CHECK(holds(shown, {0, 0, 0}));
  x.mutable_value() = 5;
  CHECK(holds(copy.value(), {5, 5, 5}));
}

TEST_CASE("variables: assignment rebinds, and changes no recorded value") {
  const vector_variable x = {2, 3};
  vector_variable y = x;
  y *= x;
  const vector_variable squared = y;
  y *= x;
  CHECK(holds(x.value(), {2, 3}));
  CHECK(holds(squared.value(), {4, 9}));
  CHECK(holds(y.value(), {8, 27}));
  CHECK(!y.is_leaf());
  backward(y, tensor<float, 1>{1, 10});
  CHECK(holds(x.grad(), {12, 270}));
}

TEST_CASE("variables: assigning a number makes a new leaf of the same shape") {
  const vector_variable x = {2, 3};
  vector_variable y = x;
  const vector_variable squared = product(y, y);
  y = 7;
  CHECK(holds(y.value(), {7, 7}));
  CHECK(y.is_leaf());
  backward_sum(product(squared, y));
  CHECK(holds(x.grad(), {28, 42}));
  CHECK(holds(y.grad(), {4, 9}));
  variable<double, 0> total = 1;
  total = 0.5;
  CHECK(total.item() == 0.5);
}

TEST_CASE("variables: a statement that is used twice runs once, after both users") {
  const vector_variable x = {2};
  const vector_variable y = product(x, x);
  backward_sum(product(product(y, x), y));
  CHECK(holds(x.grad(), {80}));
}

TEST_CASE("variables: misuse is an error that names the cause, and adds nothing") {
  const vector_variable x = {1, 2};
  const vector_variable y = product(x, x);
  CHECK_THAT(GRAD_ERROR(y.grad()), ContainsSubstring("is not a leaf"));
  CHECK_THAT(GRAD_ERROR(y.mutable_value()), ContainsSubstring("is not a leaf"));
  CHECK_THAT(SHAPE_ERROR(backward(y)), ContainsSubstring("one element, not [2]"));
  CHECK_THAT(SHAPE_ERROR(backward(y, ones<float>(1))),
             ContainsSubstring("[1], but the result is [2]"));
  backward_sum(y);
  const vector_variable other = {1, 1};
  CHECK_THAT(GRAD_ERROR(backward_sum(product(other, y))), ContainsSubstring("an earlier pass"));
  CHECK(holds(x.grad(), {2, 4}));
  CHECK(holds(other.grad(), {0, 0}));
  CHECK(holds(y.value(), {1, 4}));
}

TEST_CASE("variables: changing an operand after it is recorded never gives a wrong gradient") {
  const vector_variable x = {1, 1};
  SECTION("a plain tensor, however it lies") {
    tensor<float, 1> by = {1, 0, 2};
    const auto y = product(scaled(x, slice(by, range(none, none, 2))),
                           scaled(x, flip<0>(slice(by, range(0, 2)))));
    by += 10;
    backward_sum(y);
    CHECK(holds(x.grad(), {0, 4}));
  }
  SECTION("borrowed memory that is then freed") {
    const auto y = [&] {
      const std::vector<float> by{3, 4};
      return scaled(x, view(by));
    }();
    backward_sum(y);
    CHECK(holds(x.grad(), {3, 4}));
  }
  SECTION("a variable") {
    const auto y = product(x, x);
    x.mutable_value() = 7;
    CHECK_THAT(GRAD_ERROR(backward_sum(y)), ContainsSubstring("mutable_value()"));
    CHECK(holds(x.grad(), {0, 0}));
  }
  SECTION("a variable, through an older view") {
    const auto values = x.mutable_value();
    const auto y = product(x, x);
    values = 7;
    backward_sum(y);
    CHECK(holds(x.grad(), {2, 2}));
  }
  SECTION("what a function refers to") {
    float by = 3;
    const vector_variable y = elementwise([&](auto t) { return by * t * t; }, x);
    by = 100;
    backward_sum(y);
    CHECK(holds(x.grad(), {6, 6}));
  }
  SECTION("an operand of grad") {
    tensor<float, 1> given = {2};
    const auto slope = grad(
        [&](auto v) {
          const auto y = product(v, v);
          given += 10;
          return product(y, v);
        },
        given);
    CHECK(holds(slope, {12}));
  }
}

TEST_CASE("variables: detach and no_grad stop gradients") {
  const vector_variable x = {2, 3};
  const tensor<float, 1> plain = detach(x) + 1;
  CHECK(holds(plain, {3, 4}));
  backward(sum(x * detach(x)));
  CHECK(holds(x.grad(), {2, 3}));
  const auto unrecorded = [&] {
    const no_grad guard;
    vector_variable elsewhere;
    std::thread([&] { elsewhere = product(x, x); }).join();
    CHECK(!elsewhere.is_leaf());
    return product(x, x);
  }();
  CHECK(unrecorded.is_leaf());
  CHECK_THAT(GRAD_ERROR(backward_sum(unrecorded)), ContainsSubstring("computed under no_grad"));
  CHECK(holds(unrecorded.grad(), {0, 0}));
  backward_sum(product(unrecorded, unrecorded));
  CHECK(holds(unrecorded.grad(), {8, 18}));
  CHECK(holds(x.grad(), {2, 3}));
  CHECK(!product(x, x).is_leaf());
  CHECK(sum(x).item() == 5);
  CHECK((std::ostringstream() << x).str() == (std::ostringstream() << x.value()).str());
}

TEST_CASE("variables: grad leaves the variables that its function captures alone") {
  const vector_variable w = {3};
  const vector_variable squared = product(w, w);
  const tensor<float, 1> one = {1};
  const auto [value, dx, unused] =
      value_and_grad([&](auto x, auto /*y*/) { return product(product(x, w), squared); }, one, one);
  CHECK(value == 27);
  CHECK(holds(dx, {27}));
  CHECK(holds(unused, {0}));
  CHECK(holds(w.grad(), {0}));
  backward_sum(squared);
  CHECK(holds(w.grad(), {6}));
  const auto nested = [&](auto x) {
    return scaled(x, grad([&](auto y) { return product(x, y); }, one));
  };
  CHECK_THAT(GRAD_ERROR(grad(nested, one)), ContainsSubstring("no second derivatives"));
  const auto apart = [&](auto x) {
    return scaled(x, grad([&](auto y) { return product(w, y); }, one));
  };
  CHECK(holds(grad(apart, one), {3}));
  const auto meddling = [](auto x) {
    backward_sum(x);
    return product(x, x);
  };
  CHECK_THAT(GRAD_ERROR(grad(meddling, one)), ContainsSubstring("a call of grad"));
}

TEST_CASE("variables: several outputs are one statement, and an unused one adds nothing") {
  const vector_variable x = {0, 2};
  const auto [twice, root, is_large] = eval(let(2 * x, [](auto t) {
    return std::tuple{t, sqrt(t), t > 1};
  }));
  STATIC_REQUIRE(std::is_same_v<decltype(is_large), const tensor<bool, 1>>);
  CHECK(holds(root.value(), {0, 2}));
  CHECK(holds(is_large, {0, 1}));
  backward_sum(twice);
  CHECK(holds(x.grad(), {2, 2}));
}

TEST_CASE("variables: 16-bit floats add up their gradient in float") {
  const variable<bf16, 1> b = ones<bf16>(1);
  backward(sum(ones<bf16>(1001, 3) * b));
  STATIC_REQUIRE(has_type<decltype(b.grad()), float>);
  CHECK(holds(b.grad(), {3003}));
}

TEST_CASE("variables: a chain of 100,000 statements is walked and freed without recursion") {
  const vector_variable x = {1};
  for (const bool runs_backward : {false, true}) {
    vector_variable y = x;
    for (int i = 1; i < 100'000; ++i) y = product(y, x);
    if (runs_backward) backward_sum(y);
  }
  CHECK(holds(x.grad(), {100'000}));
}

TEST_CASE("variables: threads differentiate their own graphs, which may share a leaf") {
  const vector_variable shared = {1, 2};
  std::vector<vector_variable> own;
  std::vector<std::thread> threads;
  own.reserve(4);
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&shared, x = own.emplace_back(full<float>(t, 2))] {
      for (int i = 0; i < 500; ++i) backward_sum(product(x, shared));
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(holds(shared.grad(), {3000, 3000}));
  for (const vector_variable& x : own) CHECK(holds(x.grad(), {500, 1000}));
}

TEST_CASE("custom_gradient: the rule is used, and its mistakes are named") {
  const tensor<double, 1> x = {1, -2};
  const auto cubed = [](double slope, index_t count) {
    return [=](const variable<double, 1>& v) {
      return custom_gradient(
          [](auto t) { return t * t * t; },
          [=](auto g, auto y, auto t) { return slice(slope * g * y / t, range(0, count)); }, v);
    };
  };
  CHECK(check_gradient(cubed(3, 2), x));
  CHECK_THAT(GRAD_ERROR(check_gradient(cubed(3.001, 2), x)),
             ContainsSubstring("at [0] of operand 0"));
  CHECK_THAT(GRAD_ERROR(check_gradient(cubed(3, 1), x)),
             ContainsSubstring("gave [1] for operand 0 of shape [2]"));
  const no_grad guard;
  CHECK_THAT(GRAD_ERROR(backward(cubed(3, 2)(x), x)), ContainsSubstring("under no_grad"));
}

TEST_CASE("checkpoint: it runs again in place of saving, and notices what has changed") {
  const vector_variable x = full<float>(2, 100'000);
  const vector_variable w = full<float>(3, 100'000);
  const vector_variable captured = product(w, w);
  tensor<float, 1> by = ones<float>(100'000);
  int calls = 0;
  const auto layer = [&](const vector_variable& v) {
    ++calls;
    return product(product(scaled(v, by), v), captured);
  };
  const std::size_t before = default_memory_pool().stats().bytes_in_use;
  const vector_variable y = checkpoint(layer, x);
  CHECK(default_memory_pool().stats().bytes_in_use - before < 2 * 100'000 * sizeof(float));
  SECTION("unchanged") {
    backward_sum(product(y, captured));
    CHECK(calls == 2);
    CHECK(x.grad()(7) == 2 * 2 * 81);
    CHECK(w.grad()(7) == 4 * 4 * 27);
  }
  SECTION("changed") {
    by = 2;
    CHECK_THAT(GRAD_ERROR(backward_sum(y)), ContainsSubstring("other values"));
  }
  SECTION("changed, with the same result") {
    const vector_variable zero = zeros<float>(100'000);
    const vector_variable z = checkpoint(layer, zero);
    by = 2;
    CHECK_THAT(GRAD_ERROR(backward_sum(z)), ContainsSubstring("other values"));
  }
}

TEST_CASE("variables: a plain output of a statement is the user's to change") {
  const vector_variable w = {1, 1};
  const tensor<float, 2> x = {{1, 2}, {3, 4}};
  auto [y, sums] = eval(let(sum<1>(x), [&](auto t) { return std::tuple{t * w, t}; }));
  sums += 10;
  backward_sum(y);
  CHECK(holds(w.grad(), {3, 7}));
}

TEST_CASE("variables: what only an unused output reads gets no gradient") {
  const vector_variable w = {0, 1};
  const vector_variable huge = scaled(w, tensor<float, 1>{inf, 1});
  const auto [unused, used] = eval(std::tuple{-huge, -w});
  backward_sum(used);
  CHECK(holds(w.grad(), {-1, -1}));
}

TEST_CASE("variables: an argument of grad can be rebound, and keeps its values once recorded") {
  tensor<float, 1> x = {1};
  const auto slope = grad(
      [&](auto u) {
        const vector_variable first = u;
        u += 1;
        x += 10;
        return product(u, first);
      },
      x);
  CHECK(holds(slope, {3}));
}
