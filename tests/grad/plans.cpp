// What the backward pass fuses and saves, and the memory that it takes.
#include <cstring>
#include <string>

#include "grad/support.hpp"
#include "support/tiny_tuning.hpp"

using namespace weft;

namespace {

using matrix_variable = variable<float, 2>;

std::string part_between(const std::string& text, const std::string& from, const std::string& to) {
  const std::size_t start = text.find(from);
  return start == std::string::npos ? "" : text.substr(start, text.find(to, start) - start);
}

int count_in(const std::string& text, const std::string& word) {
  int count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

void check_one_backward_pass(const std::string& told) {
  INFO(told);
  const std::string backward = told.substr(told.find("backward: "));
  CHECK(count_in(backward, "backward: ") == 1);
  CHECK_THAT(backward, StartsWith("backward: 1 kernel, 0 temporaries"));
  CHECK(count_in(backward, "\npass ") == 1);
  // Only `x` itself is saved whole.
  CHECK(count_in(part_between(told, "saved:", "backward: "), "[4096, 256]") == 1);
}

struct layer {
  matrix_variable x = sample(1, 300, 70);
  matrix_variable w = sample(2, 70, 40);
  variable<float, 1> b = sample(3, 40);

  auto formula() const { return gelu(matmul(x, w) + b); }
  void step(const eval_options& options = {}) const {
    backward(mean(square(eval(formula(), options))));
  }
};

}  // namespace

TEST_CASE("plans: softmax and the norms, written from primitives, take one backward kernel") {
  const matrix_variable x = zeros<float>(4096, 256);
  const variable<float, 1> gain = ones<float>(256);
  const variable<float, 1> bias = zeros<float>(256);
  const auto e = exp(x - max<-1>(x, keepdims));
  check_one_backward_pass(explain(e / sum<-1>(e, keepdims)));
  check_one_backward_pass(explain(x * rsqrt(mean<-1>(x * x, keepdims) + 1e-5) * gain));
  const auto d = x - mean<-1>(x, keepdims);
  check_one_backward_pass(explain(d * rsqrt(mean<-1>(d * d, keepdims) + 1e-5) * gain + bias));
}

TEST_CASE("plans: a chain saves only its inputs, and a layer its product") {
  const layer net;
  CHECK(part_between(explain(exp(sin(net.w) * net.b)), "saved:", "backward: ") ==
        "saved:\n  float[70, 40]: a variable, shared\n  float[40]: a variable, shared\n");
  const std::string told = explain(net.formula());
  INFO(told);
  CHECK(count_in(told, "the result of matmul") == 1);
  // The activation and the bias share the kernel that feeds the products.
  const std::string first = part_between(told, "backward: ", "matmul");
  CHECK_THAT(first, StartsWith("backward: 1 kernel, 0 temporaries"));
  CHECK(count_in(told, "backward: ") == 2);
  CHECK(count_in(told.substr(told.rfind("backward: ")), "gelu'") == 0);
}

TEST_CASE("plans: gradients have the same bits on any thread count") {
  const testing::tiny_tuning tiny;
  const layer one;
  const layer three;
  one.step({.threads = &testing::pool_of(1)});
  three.step({.threads = &testing::pool_of(3)});
  CHECK(array_equal(one.x.grad(), three.x.grad()));
  CHECK(array_equal(one.w.grad(), three.w.grad()));
  CHECK(array_equal(one.b.grad(), three.b.grad()));
}
