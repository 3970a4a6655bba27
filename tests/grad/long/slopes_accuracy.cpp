// The errors of the slopes in ULP, against the derivatives of calculus in `long double`.
#include <random>

#include "grad/slopes.hpp"

namespace sloping {
namespace {

struct range {
  double least;  ///< The sizes of the operands are spread over the powers of two between these.
  double most;
  bool is_signed = true;
};

template <class T>
double worst_error(const slope_in<T>& s, real (*exact)(real, real), range sizes, real least_size) {
  std::mt19937_64 random(1);
  const auto draw = [&] {
    const double share = static_cast<double>(random() >> 11) * 0x1p-53;
    const double size = sizes.least * std::pow(sizes.most / sizes.least, share);
    return static_cast<double>(static_cast<T>(sizes.is_signed && random() % 2 == 0 ? -size : size));
  };
  std::vector<point> points(20000);
  for (point& p : points) p = {draw(), draw()};
  const std::vector<outcome> outcomes = s.at(points);
  double worst = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const real wanted = exact(points[i][0], points[i][1]);
    const real size = std::max({std::abs(wanted), least_size, real{std::numeric_limits<T>::min()}});
    const real unit = std::ldexp(real{std::numeric_limits<T>::epsilon()}, std::ilogb(size));
    for (const double got : {outcomes[i].vector, outcomes[i].traced}) {
      const auto error = static_cast<double>(std::abs(got - wanted) / unit);
      worst = std::isnan(error) ? std::numeric_limits<double>::infinity() : std::max(worst, error);
    }
  }
  return worst;
}

/// A slope below `least_size` counts in the ULP of that.
void check_ulp(const slope& s, real (*exact)(real, real), range sizes, real least_size = 0,
               double bound = 4) {
  INFO(s.name);
  CHECK(worst_error(s.in_float, exact, sizes, least_size) <= bound);
  CHECK(worst_error(s.in_double, exact, sizes, least_size) <= bound);
}

/// The sum of 1 / (x + k) up to where four terms of the series are plenty.
real digamma(real x) {
  real sum = 0;
  const int steps = x < 100 ? static_cast<int>(100 - x) : 0;
  for (int k = steps - 1; k >= 0; --k) sum += 1 / (x + k);
  const real z = x + steps;
  const real u = 1 / (z * z);
  return std::log(z) - sum - 1 / (2 * z) -
         u * (1 / 12.0L - u * (1 / 120.0L - u * (1 / 252.0L - u / 240)));
}

#define EXACTLY(...) [](real x, [[maybe_unused]] real y) -> real { return __VA_ARGS__; }

TEST_CASE("slopes are within a few ULP") {
  if (sizeof(real) == sizeof(double)) return;
  constexpr range any{1e-30, 1e30};
  constexpr range moderate{1e-3, 80};
  constexpr range within_one{1e-2, 0.99999};
  check_ulp(slope_of<ops::reciprocal>(), EXACTLY(-1 / (x * x)), {1e-15, 1e15});
  check_ulp(slope_of<ops::rsqrt>(), EXACTLY(-0.5L / (x * std::sqrt(x))), {1e-20, 1e20, false});
  check_ulp(slope_of<ops::cbrt>(), EXACTLY(std::cbrt(x) / (3 * x)), any);
  check_ulp(slope_of<ops::expm1>(), EXACTLY(std::exp(x)), moderate);
  check_ulp(slope_of<ops::exp2>(), EXACTLY(std::exp2(x) * std::log(2.0L)), moderate);
  check_ulp(slope_of<ops::log10>(), EXACTLY(1 / (x * std::log(10.0L))), any);
  check_ulp(slope_of<ops::asin>(), EXACTLY(1 / std::sqrt((1 - x) * (1 + x))), within_one);
  check_ulp(slope_of<ops::atanh>(), EXACTLY(1 / ((1 - x) * (1 + x))), within_one);
  check_ulp(slope_of<ops::atan>(), EXACTLY(1 / (1 + x * x)), {1e-3, 1e18});
  check_ulp(slope_of<ops::asinh>(), EXACTLY(1 / std::sqrt(x * x + 1)), any);
  check_ulp(slope_of<ops::acosh>(), EXACTLY(1 / std::sqrt((x - 1) * (x + 1))),
            {1.001, 1e30, false});
  check_ulp(slope_of<ops::erfc>(), EXACTLY(-2 / std::sqrt(pi) * std::exp(-x * x)), {1e-2, 9});
  check_ulp(slope_of<ops::atan2, 0, 2>(), EXACTLY(y / (x * x + y * y)), {1e20, 1e30});
  check_ulp(slope_of<ops::hypot, 1, 2>(), EXACTLY(y / std::hypot(x, y)), any);
  check_ulp(slope_of<ops::pow, 0, 2>(), EXACTLY(y * std::pow(x, y - 1)), {0.5, 15, false});
  check_ulp(slope_of<ops::pow, 1, 2>(), EXACTLY(std::pow(x, y) * std::log(x)), {1e-2, 15, false});
  check_ulp(slope_of<ops::lgamma>(), EXACTLY(digamma(x)), {1e-30, 1e30, false}, 0.25);
  check_ulp(slope_of<ops::lgamma>(), EXACTLY(digamma(x)), {0.1, 30, false}, 0.25);
  check_ulp(slope_of<ops::lgamma>(), EXACTLY(digamma(x)), {0.1, 30}, 4);
  // Squaring the result doubles its error.
  check_ulp(slope_of<ops::tan>(), EXACTLY(1 / (std::cos(x) * std::cos(x))), moderate, 0, 8);
}

TEST_CASE("the slopes of activations are within a few ULP of numbers near 1") {
  if (sizeof(real) == sizeof(double)) return;
  constexpr range sizes{1e-2, 100};
  check_ulp(slope_of<ops::sigmoid>(), EXACTLY(sigmoid(x) * sigmoid(-x)), sizes, 0.5);
  check_ulp(slope_of<ops::tanh>(), EXACTLY(1 / (std::cosh(x) * std::cosh(x))), sizes, 1);
  check_ulp(slope_of<ops::softplus>(), EXACTLY(sigmoid(x)), sizes, 0.5);
  check_ulp(slope_of<ops::logaddexp, 1, 2>(), EXACTLY(sigmoid(y - x)), sizes, 0.5);
  check_ulp(slope_of<ops::silu>(), EXACTLY(sigmoid(x) * (1 + x * sigmoid(-x))), sizes, 0.5);
  check_ulp(slope_of<ops::gelu>(),
            EXACTLY(normal_below(x) + x * std::exp(-x * x / 2) / std::sqrt(2 * pi)), sizes, 0.5);
  const auto of_gelu_tanh = [](real x, real /*y*/) {
    const real scale = std::sqrt(2 / pi);
    const real t = std::tanh(scale * (x + 0.044715L * x * x * x));
    return (1 + t + x * (1 - t * t) * scale * (1 + 3 * 0.044715L * x * x)) / 2;
  };
  check_ulp(slope_of<ops::gelu_tanh>(), of_gelu_tanh, sizes, 0.5);
}

#undef EXACTLY

}  // namespace
}  // namespace sloping
