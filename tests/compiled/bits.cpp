// Prints a hash of the bits of many results, one to a line.
#include <cstdint>
#include <cstdio>
#include <string_view>

#include <weft/weft.hpp>

using namespace weft;

namespace {

using matrix = tensor<float, 2>;

template <class Tensor>
void print_bits(const char* formula, const Tensor& x) {
  const std::string_view bytes(reinterpret_cast<const char*>(x.data()),
                               static_cast<std::size_t>(x.size()) * sizeof *x.data());
  std::printf("%s of %lld: %zx\n", formula, static_cast<long long>(x.size()),
              std::hash<std::string_view>()(bytes));
}

#define PRINT(...) print_bits(#__VA_ARGS__, eval(__VA_ARGS__))

void print_formulas(index_t rows, index_t cols) {
  const matrix x = normal<float>(1, rows, cols);
  const matrix y = normal<float>(2, rows, cols);
  const tensor<f16, 2> halves = x;
  const tensor<std::int8_t, 2> bytes = cast<std::int8_t>(x * 40);
  PRINT(where(x > 0, tanh(x) * y + 2, exp(x) - exp(x) * y));
  PRINT(halves * halves + 0.1 + (halves == 0.1));
  PRINT(maximum(bytes + bytes, 300) + (bytes < 2.5));
  PRINT(elementwise([](auto a, auto b) { return a * b + 1; }, x, y));
  // Folds of each unrolling, along rows and down columns.
  PRINT(sum<1>(x * y));
  PRINT(sum<0>(sin(x) * exp(y)));
  PRINT(sum(cast<double>(x)));
  PRINT(argmax<1>(x));
  PRINT(softmax<1>(x));
  PRINT(softmax<0>(x));
  PRINT(var<1>(x + 100));
  PRINT(var<0>(x + 100));
  PRINT(logsumexp<1>(x * y));
  PRINT(let(x * y + 1, [](auto t) { return t * t - sum<1>(t * t, keepdims); }));
  const auto [wide, mask] = eval(let(exp(x), [&](auto t) { return std::tuple{t * y, t > 1}; }));
  print_bits("first of two outputs", wide);
  print_bits("second of two outputs", mask);
  const auto [gap, squares, waves] = eval(std::tuple{x - y, sum(x * x), sum(sin(x) * exp(y))});
  print_bits("a map with riders", gap);
  print_bits("its first rider", squares);
  print_bits("its second rider", waves);
}

void print_kernels() {
  const auto q = normal<float>(3, 1, 2, 70, 24);
  const auto w = normal<float>(4, 5, 2, 3, 3);
  const matrix x = normal<float>(5, 9, 300);
  const matrix weights = normal<float>(6, 40, 300);
  PRINT(relu(linear(x, weights)));
  PRINT(linear(x, quantize(weights)));
  PRINT(attention(q, q, q, {.causal = true}));
  PRINT(attention(slice(q, all, all, range(0, 1)), q, q));
  PRINT(avg_pool2d(conv2d(q, w), {.kernel = 3, .padding = 1}));
  PRINT(cumsum<1>(x));
}

}  // namespace

int main() {
  print_formulas(1, 1);
  print_formulas(300, 3);
  print_formulas(37, 131);
  print_formulas(3, 5003);
  print_formulas(64, 321);
  print_kernels();
}
