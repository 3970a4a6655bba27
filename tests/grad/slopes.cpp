// The derivative of each elementwise operation. long/slopes_accuracy.cpp measures the errors in
// ULP.
#include "grad/slopes.hpp"

namespace sloping {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// `allowed` is relative to the expected value, or to 1 if that is smaller.
void compare(const slope& s, const std::vector<point>& points, const std::vector<double>& expected,
             double allowed_in_double) {
  REQUIRE(points.size() == expected.size());
  for (const bool is_double : {false, true}) {
    const auto outcomes = is_double ? s.in_double.at(points) : s.in_float.at(points);
    const double allowed = is_double ? allowed_in_double : 1e-6;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double wanted = expected[i];
      const auto fits = [&](double got) {
        if (!std::isfinite(wanted)) return samples::same(got, wanted);
        return std::abs(got - wanted) <= allowed * std::max(1.0, std::abs(wanted));
      };
      if (fits(outcomes[i].vector) && fits(outcomes[i].traced)) continue;
      FAIL_CHECK(s.name << (is_double ? " in double at " : " in float at ") << points[i][0] << ", "
                        << points[i][1] << ", " << points[i][2] << ": vector " << outcomes[i].vector
                        << ", trace " << outcomes[i].traced << ", expected " << wanted);
    }
  }
}

/// Compares with differences of `f`, wherever that is a number, at points that avoid every kink.
void check(const std::vector<slope>& slopes, real (*f)(real, real, real)) {
  constexpr float values[] = {-11.3F, -4.7F, -2.6F, -1.22F, -0.81F, -0.34F, -0.07F, 0.11F,
                              0.43F,  0.77F, 1.19F, 1.46F,  2.3F,   3.9F,   7.1F,   12.7F};
  for (const slope& s : slopes) {
    std::vector<point> points;
    std::vector<double> expected;
    for (std::size_t i = 0; i < 48; ++i) {
      const point p{values[i % 16], values[(i + 3 + i / 16 * 4) % 16], values[(i + 9) % 16]};
      const auto difference = [&](real h) {
        real up[] = {p[0], p[1], p[2]};
        real down[] = {p[0], p[1], p[2]};
        up[s.operand] += h;
        down[s.operand] -= h;
        return (f(up[0], up[1], up[2]) - f(down[0], down[1], down[2])) / (2 * h);
      };
      const real estimate = (4 * difference(0x1p-15L) - difference(0x1p-14L)) / 3;
      if (std::isnan(estimate)) continue;
      points.push_back(p);
      expected.push_back(static_cast<double>(estimate));
    }
    REQUIRE(points.size() >= 18);
    compare(s, points, expected, 1e-9);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define CHECK_SLOPES(op, arity, ...)                                           \
  check(slopes_of<ops::op, arity>(),                                           \
        [](real x, [[maybe_unused]] real y, [[maybe_unused]] real z) -> real { \
          return __VA_ARGS__;                                                  \
        })
#define CHECK_AS_LIBM(op) CHECK_SLOPES(op, 1, std::op(x))
// NOLINTEND(bugprone-macro-parentheses)

TEST_CASE("the slopes of arithmetic, rounding and choosing are their finite differences") {
  CHECK_SLOPES(add, 2, x + y);
  CHECK_SLOPES(subtract, 2, x - y);
  CHECK_SLOPES(multiply, 2, x * y);
  CHECK_SLOPES(divide, 2, x / y);
  CHECK_SLOPES(negate, 1, -x);
  CHECK_SLOPES(identity, 1, x);
  CHECK_SLOPES(cast<float>, 1, x);
  CHECK_SLOPES(fma, 3, x * y + z);
  CHECK_SLOPES(square, 1, x * x);
  CHECK_SLOPES(reciprocal, 1, 1 / x);
  CHECK_SLOPES(rsqrt, 1, 1 / std::sqrt(x));
  CHECK_SLOPES(deviation, 1, std::sqrt(x));
  CHECK_SLOPES(floor_divide, 2, std::floor(x / y));
  CHECK_SLOPES(remainder, 2, x - y * std::floor(x / y));
  CHECK_SLOPES(sign, 1, x > 0 ? 1 : -1);
  CHECK_SLOPES(copysign, 2, std::copysign(x, y));
  CHECK_SLOPES(nextafter, 2, std::nextafter(x, y));
  CHECK_SLOPES(minimum, 2, std::min(x, y));
  CHECK_SLOPES(maximum, 2, std::max(x, y));
  CHECK_SLOPES(clip, 3, std::min(std::max(x, y), z));
  CHECK_AS_LIBM(sqrt);
  CHECK_AS_LIBM(abs);
  CHECK_AS_LIBM(floor);
  CHECK_AS_LIBM(ceil);
  CHECK_AS_LIBM(round);
  CHECK_AS_LIBM(trunc);
}

TEST_CASE("the slopes of the maths functions are their finite differences") {
  CHECK_AS_LIBM(exp);
  CHECK_AS_LIBM(exp2);
  CHECK_AS_LIBM(expm1);
  CHECK_AS_LIBM(log);
  CHECK_AS_LIBM(log2);
  CHECK_AS_LIBM(log10);
  CHECK_AS_LIBM(log1p);
  CHECK_AS_LIBM(sin);
  CHECK_AS_LIBM(cos);
  CHECK_AS_LIBM(tan);
  CHECK_AS_LIBM(asin);
  CHECK_AS_LIBM(acos);
  CHECK_AS_LIBM(atan);
  CHECK_AS_LIBM(sinh);
  CHECK_AS_LIBM(cosh);
  CHECK_AS_LIBM(tanh);
  CHECK_AS_LIBM(asinh);
  CHECK_AS_LIBM(acosh);
  CHECK_AS_LIBM(atanh);
  CHECK_AS_LIBM(cbrt);
  CHECK_AS_LIBM(erf);
  CHECK_AS_LIBM(erfc);
  CHECK_AS_LIBM(lgamma);
  CHECK_SLOPES(pow, 2, std::pow(x, y));
  CHECK_SLOPES(atan2, 2, std::atan2(x, y));
  CHECK_SLOPES(hypot, 2, std::hypot(x, y));
  CHECK_SLOPES(logaddexp, 2, std::log(std::exp(x) + std::exp(y)));
}

TEST_CASE("the slopes of the activations are their finite differences") {
  CHECK_SLOPES(relu, 1, x > 0 ? x : 0);
  CHECK_SLOPES(leaky_relu, 2, x > 0 ? x : x * y);
  CHECK_SLOPES(sigmoid, 1, sigmoid(x));
  CHECK_SLOPES(silu, 1, x * sigmoid(x));
  CHECK_SLOPES(gelu, 1, x * normal_below(x));
  CHECK_SLOPES(gelu_tanh, 1,
               x * (1 + std::tanh(std::sqrt(2 / pi) * (x + 0.044715L * x * x * x))) / 2);
  CHECK_SLOPES(softplus, 1, std::log1p(std::exp(x)));
  CHECK_SLOPES(hardswish, 1, x * std::clamp<real>(x + 3, 0, 6) / 6);
}

#undef CHECK_SLOPES
#undef CHECK_AS_LIBM

void check_at(const slope& s, const std::vector<point>& points, const std::vector<double>& wanted) {
  compare(s, points, wanted, 1e-15);
}

TEST_CASE("slopes at kinks and ties") {
  check_at(slope_of<ops::relu>(), {{0}, {-0.0}}, {0, 0});
  check_at(slope_of<ops::abs>(), {{0}, {-0.0}, {-inf}}, {0, 0, -1});
  check_at(slope_of<ops::hardswish>(), {{-3}, {3}, {-inf}, {inf}}, {0, 1, 0, 1});
  check_at(slope_of<ops::leaky_relu, 0, 2>(), {{0, 0.25}}, {0.25});
  check_at(slope_of<ops::leaky_relu, 1, 2>(), {{inf, 0.25}}, {0});
  check_at(slope_of<ops::copysign, 0, 2>(), {{0, -1}, {2, -0.0}}, {0, -1});
  check_at(slope_of<ops::nextafter, 0, 2>(), {{1, 1}}, {0});
  check_at(slope_of<ops::remainder, 1, 2>(), {{6, 3}, {-6, 3}}, {-2, 2});
  check_at(slope_of<ops::deviation>(), {{0}, {nan}}, {0, nan});

  const std::vector<point> pairs{{2, 2}, {inf, inf}, {0, -0.0}, {nan, 1}};
  for (const auto& both : {slopes_of<ops::maximum, 2>(), slopes_of<ops::minimum, 2>()}) {
    for (const slope& s : both) check_at(s, pairs, {0.5, 0.5, 0.5, 1});
  }
  const std::vector<point> bounded{{-1, -1, 2}, {2, -1, 2}, {0, 1, 1}, {2, 1, 1}, {0, 2, 1}};
  check_at(slope_of<ops::clip, 0, 3>(), bounded, {1, 1, 0, 0, 0});
  check_at(slope_of<ops::clip, 1, 3>(), bounded, {0, 0, 1, 0, 0});
  check_at(slope_of<ops::clip, 2, 3>(), bounded, {0, 0, 0, 1, 1});
}

TEST_CASE("slopes at zeros, poles and huge arguments") {
  const std::vector<point> far{{-inf}, {-3e38}, {-200}, {0}, {200}, {3e38}, {inf}, {nan}};
  for (const slope& s : {slope_of<ops::softplus>(), slope_of<ops::silu>(), slope_of<ops::gelu>(),
                         slope_of<ops::gelu_tanh>()}) {
    check_at(s, far, {0, 0, 0, 0.5, 1, 1, 1, nan});
  }
  check_at(slope_of<ops::sigmoid>(), far, {0, 0, 0, 0.25, 0, 0, 0, nan});
  check_at(slope_of<ops::tanh>(), far, {0, 0, 0, 1, 0, 0, 0, nan});
  check_at(slope_of<ops::erf>(), far, {0, 0, 0, 1.1283791670955126, 0, 0, 0, nan});
  check_at(slope_of<ops::sqrt>(), {{0}, {inf}, {-1}}, {inf, 0, nan});
  check_at(slope_of<ops::asin>(), {{1}, {-1}, {2}}, {inf, inf, nan});
  check_at(slope_of<ops::lgamma>(), {{0}, {-0.0}, {-2}, {inf}, {-inf}, {1}},
           {-inf, inf, nan, inf, nan, -0.5772156649015329});
  check_at(slope_of<ops::atan2, 0, 2>(), {{0, 0}, {0x1p-100, 0x1p-100}}, {0, 0x1p99});
  check_at(slope_of<ops::logaddexp, 0, 2>(), {{-inf, 0}, {0, -inf}, {inf, 0}, {-inf, -inf}},
           {0, 1, 1, 0.5});
  check_at(
      slope_of<ops::pow, 0, 2>(),
      {{0, 0}, {0, 1}, {0, 2}, {-3, 2}, {-2, 3}, {4, 0.5}, {0, 0.5}, {4, 1.5}, {0, -1}, {inf, 0}},
      {0, 1, 0, -6, 12, 0.25, inf, 3, -inf, 0});
  check_at(slope_of<ops::pow, 1, 2>(), {{0, 0}, {0, 2}, {0, -1}, {-2, 2}, {1, 5}},
           {0, 0, -inf, nan, 0});
}

// What a slope reads is what a statement must save or compute again.
static_assert(detail::slope_reads<ops::relu, 0, 1> == 8 &&
              detail::slope_reads<ops::gelu, 0, 1> == 1);
static_assert(detail::slope_reads<ops::pow, 0, 2> == 3 && detail::slope_reads<ops::pow, 1, 2> == 9);
static_assert(detail::slope_reads<ops::divide, 1, 2> == 10);
static_assert(ops::slope<detail::in_double<ops::gelu>, 0, 1>::name == "gelu'");

}  // namespace
}  // namespace sloping
