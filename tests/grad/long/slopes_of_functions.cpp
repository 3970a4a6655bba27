// All that a user's function may do, on dual numbers: as vectors, and as a trace.
#include <climits>
#include <tuple>

#include <weft/grad/dual.hpp>
#include <weft/weft.hpp>

#include "ops/check.hpp"

namespace sloping_functions {
namespace {

using namespace weft;
using checking::check;

/// Keeps the samples, which have every size, where a slope is easy to state. NaN becomes 1.
template <class T>
T tame(T x) {
  return std::abs(x) < 8 ? x : 1;
}

/// The derivative of `F` for argument `K`, at tamed samples.
template <class F, int K>
struct tamed_slope {
  template <class A, class B>
  auto operator()(A a, B b) const {
    return detail::slope_of<F, K>{}(A(where(abs(a) < 8, a, 1)), B(where(abs(b) < 8, b, 1)));
  }
};

template <int K, class F>
tamed_slope<F, K> slope(F /*function*/) {
  return {};
}

TEST_CASE("a function's locals, updates and loops carry the derivative") {
  const auto horner = [](auto x, auto c) {
    decltype(x) total = 0;
    for (int k = 0; k < 3; ++k) {
      total *= x;
      total += c;
    }
    total -= 1;
    total /= 2;
    return total;
  };
  check<double, double>(
      "for x", slope<0>(horner), [](double x, double c) { return tame(c) * (tame(x) + 0.5); },
      1e-14);
  check<double, double>(
      "for c", slope<1>(horner),
      [](double x, double) { return (tame(x) * tame(x) + tame(x) + 1) / 2; }, 1e-14);

  const auto swapped = []<class X>(X a, X b) {
    std::swap(a, b);
    a = a * b;
    b = 2;
    return a + b;
  };
  check<float, float>(
      "swapped", slope<0>(swapped), [](float, float b) { return tame(b); }, 1e-6);
}

TEST_CASE("a function may return an argument or a constant") {
  const auto first = [](auto a, auto) { return a; };
  check<float, float>("itself", slope<0>(first), [](float, float) { return 1.0F; });
  check<float, float>("another", slope<1>(first), [](float, float) { return 0.0F; });
  check<double, float>("a number", slope<0>([](auto, auto) { return 2.5; }),
                       [](float, float) { return 0.0; });
}

TEST_CASE("a branch not taken, or a constant, adds no NaN to a function's derivative") {
  check<float, float>(
      "where", slope<0>([](auto x, auto) { return where(x > 0.25, sqrt(x), 3 * x); }),
      [](float x, float) { return tame(x) > 0.25F ? 0.5F / std::sqrt(tame(x)) : 3; }, 1e-6);
  check<float, float>(
      "a root of what is chosen", slope<0>([](auto x, auto) { return sqrt(where(x > 1, x, 0)); }),
      [](float x, float) { return tame(x) > 1 ? 0.5F / std::sqrt(x) : 0; }, 1e-6);
  check<float, float>(
      "a root of a maximum", slope<0>([](auto x, auto) { return sqrt(maximum(x - 1.25, 0)); }),
      [](float x, float) { return tame(x) > 1.25F ? 0.5F / std::sqrt(x - 1.25F) : 0; }, 1e-6);
  check<float, float>("a root of a constant", slope<0>([](auto x, auto c) { return x + sqrt(c); }),
                      [](float, float) { return 1.0F; });
  check<float, float>(
      "a constant power", slope<0>([](auto x, auto) { return pow(x, 3); }),
      [](float x, float) { return 3 * tame(x) * tame(x); }, 1e-6);
  check<float, float>(
      "both branches", slope<0>([](auto x, auto c) { return relu(x) * 2 + where(c, x, 0) * 4; }),
      [](float x, float c) { return (tame(x) > 0 ? 2.0F : 0) + (tame(c) != 0 ? 4.0F : 0); }, 1e-6);
}

TEST_CASE("a function's derivative passes through changes of type") {
  const auto mixed = [](auto x, auto y) {
    auto wide = y;
    wide = x;
    auto is_wanted = y > 0;
    is_wanted &= x > 0;
    return where(is_wanted, relu(x) * wide, cast<float>(wide)) + cast<int>(x);
  };
  check<double, float, double>(
      "float and double", slope<0>(mixed),
      [](float x, double y) { return tame(x) > 0 && tame(y) > 0 ? 2.0 * tame(x) : 1; }, 1e-14);
  check<float, float, int>(
      "integers", slope<0>([](auto x, auto n) { return x * (n & 3) + exp(n); }),
      [](float, int n) {
        return static_cast<float>(n > -8 && n < 8 ? n & 3 : n == INT_MIN ? 0 : 1);
      },
      1e-6);
  check<f16, f16>(
      "16 bits", slope<0>([](auto x, auto y) { return cast<f16>(x * y); }),
      [](f16, f16 y) { return f16(tame(static_cast<float>(y))); }, 1e-6);
}

TEST_CASE("the derivative of one of a function's results, and of one with weak floats") {
  auto both = [](auto x, auto y) { return std::tuple(x + y, x * ((y > 0) * 0.1)); };
  using second = detail::function_in_double<detail::one_result<decltype(both), 1, 2>>;
  static_assert(std::is_empty_v<detail::slope_of<second, 0>>);
  check<double, double>(
      "the second", slope<0>(second{}), [](double, double y) { return tame(y) > 0 ? 0.1 : 0; },
      1e-15);
}

}  // namespace
}  // namespace sloping_functions
