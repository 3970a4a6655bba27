// One visit to each part of the library, checked against plain loops and the C library.
#if defined(_WIN32)
#include <windows.h>
#define small char  // as Microsoft's own copy of that header does
#endif

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <sstream>
#include <string>

#include <weft/weft.hpp>

#include <weft/interop/format.hpp>
#include <weft/interop/ranges.hpp>
#if defined(TOUR_HAS_MDSPAN)
#include <weft/interop/mdspan.hpp>
#endif

namespace {

using weft::index_t;
using matrix = weft::tensor<float, 2>;

int failures = 0;

void check(bool holds, const char* what) {
  if (!holds) std::printf("FAILED: %s\n", what);
  failures += holds ? 0 : 1;
}

/// Whether each element is within `tolerance` of `expected(i, j)`, relatively where that is large.
template <class F>
bool matches(const matrix& x, double tolerance, F expected) {
  bool close = x.size() > 0;
  for (index_t i = 0; i < x.extent(0); ++i) {
    for (index_t j = 0; j < x.extent(1); ++j) {
      const double wanted = expected(i, j);
      close &= std::fabs(x(i, j) - wanted) <= tolerance * std::fmax(1, std::fabs(wanted));
    }
  }
  return close;
}

matrix waves(index_t rows, index_t cols) {
  matrix x = weft::empty<float>(rows, cols);
  for (index_t i = 0; i < x.size(); ++i) x.data()[i] = std::sin(static_cast<float>(i % 1009));
  return x;
}

void chains() {
  const matrix a = waves(301, 301);
  matrix y = tanh(a) + log(abs(transpose(a)) + 1);
  check(matches(y, 2e-6,
                [&](index_t i, index_t j) {
                  return std::tanh(double{a(i, j)}) + std::log(std::fabs(double{a(j, i)}) + 1);
                }),
        "an elementwise chain");

  y = a;
  y += transpose(y);
  check(matches(y, 0, [&](index_t i, index_t j) { return a(i, j) + a(j, i); }), "overlap");

  const weft::fixed<float, 2, 2> tiny{{1, 2}, {3, 4}};
  const weft::fixed<float, 2, 2> squared = matmul(tiny, tiny);
  check(squared(0, 1) == 10 && squared(1, 1) == 22, "fixed tensors");

  const weft::tensor<weft::f16, 1> halves{0.5F, 1024.0F};
  const weft::tensor<std::uint8_t, 1> bytes = weft::cast<std::uint8_t>(halves / 8) * 3;
  check(bytes(0) == 0 && bytes(1) == 128, "narrow types");
}

void reductions() {
  const matrix a = waves(1200, 67);
  const auto formula = exp(a) / weft::sum<-1>(exp(a), weft::keepdims);
  static_assert(weft::plan_of<decltype(formula)>.kernels == 1);
  weft::thread_pool one({.threads = 1});
  weft::thread_pool three({.threads = 3});
  const matrix y = eval(formula, {.threads = &three});
  check(matches(y, 1e-7,
                [&](index_t i, index_t j) {
                  double total = 0;
                  for (index_t k = 0; k < 67; ++k) total += std::exp(double{a(i, k)});
                  return std::exp(double{a(i, j)}) / total;
                }),
        "a row chain");
  const matrix alone = eval(formula, {.threads = &one});
  check(std::equal(y.begin(), y.end(), alone.begin()), "the same bits on any thread count");
  check(explain(formula).find("row_chain") != std::string::npos, "explain");
  check(argmax(weft::tensor<float, 1>{3, NAN, 1, 5}).item() == 1, "NaN in argmax");
}

void products() {
  const matrix x = waves(37, 130);
  const matrix w = waves(53, 130);
  const matrix y = relu(matmul(x, transpose(w)) + 1);
  check(matches(y, 1e-4,
                [&](index_t i, index_t j) {
                  double total = 1;
                  for (index_t k = 0; k < 130; ++k) total += double{x(i, k)} * w(j, k);
                  return std::fmax(total, 0);
                }),
        "a product with an epilogue");
  try {
    (void)matmul(x, w);
    check(false, "a shape error");
  } catch (const weft::shape_error& error) {
    check(std::string(error.what()).ends_with("130 != 53"), "a shape error's message");
  }
}

void assembling() {
  const matrix a{{3, 1, 2}, {0, 5, 4}};
  const matrix sorted = weft::sort<1>(weft::concat<0>(a, -a));
  check(std::ranges::equal(sorted, std::array{1, 2, 3, 0, 4, 5, -3, -2, -1, -5, -4, 0}),
        "concat and sort");
  const matrix taken = weft::take<1>(a, weft::tensor<int, 1>{2, 0});
  check(std::ranges::equal(taken, std::array{2, 3, 4, 0}), "take");
  const matrix gram = weft::einsum<"ik,jk->ij">(a, a);
  check(std::ranges::equal(gram, std::array{14, 13, 13, 41}), "einsum");
  const matrix spread = weft::var<1>(taken, weft::keepdims);
  check(spread(0, 0) == 0.25F && spread(1, 0) == 4, "var");
}

void networks() {
  const matrix picture = waves(9, 9);
  const matrix filter = waves(3, 3);
  const auto as_batch = [](const matrix& x) {
    return weft::view(x.data(), 1, 1, x.extent(0), x.extent(1));
  };
  const weft::tensor<float, 4> filtered = conv2d(as_batch(picture), as_batch(filter));
  const matrix plane = slice(filtered, 0, 0);
  check(matches(plane, 1e-5,
                [&](index_t i, index_t j) {
                  double total = 0;
                  for (index_t k = 0; k < 9; ++k) {
                    total += double{picture(i + k / 3, j + k % 3)} * filter(k / 3, k % 3);
                  }
                  return total;
                }),
        "conv2d");

  const weft::tensor<float, 4> pooled = max_pool2d(as_batch(picture), {.kernel = 9});
  check(pooled.item() == std::ranges::max(picture), "max_pool2d");

  // With equal scores, causal attention gives the running mean of the values.
  const matrix level = weft::zeros<float>(9, 9);
  const weft::tensor<float, 4> attended =
      attention(as_batch(level), as_batch(picture), as_batch(picture), {.causal = true});
  check(matches(slice(attended, 0, 0), 1e-6,
                [&](index_t i, index_t j) {
                  double total = 0;
                  for (index_t k = 0; k <= i; ++k) total += picture(k, j);
                  return total / static_cast<double>(i + 1);
                }),
        "attention");

  // A weight of at most 1 is rounded by at most 1 / 254.
  const matrix weights = waves(5, 64);
  check(matches(linear(weft::eye<float>(64), weft::quantize(weights)), 1.0 / 250,
                [&](index_t i, index_t j) { return weights(j, i); }),
        "8-bit weights");
}

void text_and_files() {
  const matrix a{{0, 1.5F}, {2, 3}};
  std::ostringstream out;
  out << a;
  check(out.str() == "[[0.  1.5]\n [2.  3. ]]", "printing");
#if defined(WEFT_HAS_FORMAT)
  check(std::format("{}|{:.1f}", a, slice(a, 0)) == out.str() + "|[0.0 1.5]", "std::format");
  std::puts("with std::format");
#endif

  save_npy("tour.npy", a);
  const matrix back = weft::load_npy<float, 2>("tour.npy");
  check(std::remove("tour.npy") == 0 && back(0, 1) == 1.5F && back(1, 0) == 2, ".npy files");
}

void bridges() {
  matrix a{{0, 1, 2}, {3, 4, 5}};
  check(as_span(slice(a, 1))[2] == 5, "as_span");
  check(std::ranges::equal(elements(transpose(a)), std::array{0, 3, 1, 4, 2, 5}), "elements");
#if defined(TOUR_HAS_MDSPAN)
  const auto turned = as_mdspan(transpose(a));
  check(turned[std::array{2, 1}] == 5 && &weft::from_mdspan(turned)(2, 0) == &a(0, 2), "mdspan");
  std::puts("with mdspan");
#endif
}

}  // namespace

int main() {
  chains();
  reductions();
  products();
  assembling();
  networks();
  text_and_files();
  bridges();
  std::printf("%s: %d failures\n", std::string(weft::simd::active_isa()).c_str(), failures);
  return failures == 0 ? 0 : 1;
}
