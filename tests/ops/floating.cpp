// Every operation on floating elements. tests/simd/math.cpp holds the maths to its exact bounds.
#include "ops/check.hpp"

namespace {

using checking::check;
using weft::bf16;
using weft::f16;

template <class F>
void close(const char* name, F f, float (*expected)(float, float)) {
  check<float, float>(name, f, expected, 5e-7);
}

template <class F>
void exact(const char* name, F f, float (*expected)(float, float)) {
  check<float, float>(name, f, expected);
}

template <class F>
void holds(const char* name, F f, bool (*expected)(float, float)) {
  check<bool, float>(name, f, expected);
}

float times_sigmoid(float x, double argument) {
  return static_cast<float>(std::max(double{x}, -1e6) / (1 + std::exp(-argument)));
}

}  // namespace

TEST_CASE("arithmetic on floats", "[ops]") {
  exact(
      "+", [](auto a, auto b) { return a + +b; }, [](float a, float b) { return a + b; });
  exact(
      "-", [](auto a, auto b) { return a - b; }, [](float a, float b) { return a - b; });
  exact(
      "*", [](auto a, auto b) { return a * b; }, [](float a, float b) { return a * b; });
  exact(
      "/", [](auto a, auto b) { return a / -b; }, [](float a, float b) { return a / -b; });
  exact(
      "scalars", [](auto a, auto) { return 3 / (a * 0.1); },
      [](float a, float) { return 3 / (a * 0.1F); });
  exact(
      "fma", [](auto a, auto b) { return fma(floor(clip(a, -9, 9)), 4, b); },
      [](float a, float b) { return std::floor(std::clamp(a, -9.0F, 9.0F)) * 4 + b; });
  exact(
      "square", [](auto a, auto) { return square(a); }, [](float a, float) { return a * a; });
  exact(
      "reciprocal", [](auto a, auto) { return reciprocal(a); },
      [](float a, float) { return 1 / a; });
  exact(
      "sqrt", [](auto a, auto) { return weft::sqrt(a); },
      [](float a, float) { return std::sqrt(a); });
  exact(
      "rsqrt", [](auto a, auto) { return rsqrt(a); },
      [](float a, float) { return 1 / std::sqrt(a); });
  exact(
      "remainder", [](auto a, auto b) { return remainder(abs(a), abs(b)); },
      [](float a, float b) { return std::fmod(std::abs(a), std::abs(b)); });
  exact(
      "floor_divide", [](auto a, auto) { return floor_divide(clip(a, -99, 99), -1); },
      [](float a, float) { return std::floor(-std::clamp(a, -99.0F, 99.0F)); });
}

TEST_CASE("signs, rounding and choices on floats", "[ops]") {
  exact(
      "sign", [](auto a, auto) { return sign(a); },
      [](float a, float) { return a != a ? a : static_cast<float>((a > 0) - (a < 0)); });
  exact(
      "copysign", [](auto a, auto b) { return copysign(a, b); },
      [](float a, float b) { return std::copysign(a, b); });
  exact(
      "ceil", [](auto a, auto) { return ceil(a); }, [](float a, float) { return std::ceil(a); });
  exact(
      "round", [](auto a, auto) { return round(a); },
      [](float a, float) { return std::nearbyint(a); });
  exact(
      "trunc", [](auto a, auto) { return trunc(a); }, [](float a, float) { return std::trunc(a); });
  exact(
      "maximum", [](auto a, auto b) { return maximum(a, b) + 0; },
      [](float a, float b) { return (a != a || a > b ? a : b) + 0; });
  exact(
      "minimum", [](auto a, auto b) { return minimum(a, b) + 0; },
      [](float a, float b) { return (a != a || a < b ? a : b) + 0; });
  exact(
      "where", [](auto a, auto b) { return where(a, b, 2); },
      [](float a, float b) { return a != 0 ? b : 2; });
  exact(
      "where of scalars", [](auto a, auto b) { return where(a < b, 1.5, 0.0); },
      [](float a, float b) { return a < b ? 1.5F : 0; });
  exact(
      "relu", [](auto a, auto) { return relu(a) + 0; },
      [](float a, float) { return a <= 0 ? 0 : a; });
  exact(
      "leaky_relu", [](auto a, auto) { return leaky_relu(a, 0.1); },
      [](float a, float) { return a > 0 ? a : a * 0.1F; });
}

TEST_CASE("comparisons of floats", "[ops]") {
  holds(
      "==", [](auto a, auto b) { return a == b; }, [](float a, float b) { return a == b; });
  holds(
      "!=", [](auto a, auto b) { return a != b; }, [](float a, float b) { return a != b; });
  holds(
      "<=", [](auto a, auto b) { return a <= b; }, [](float a, float b) { return a <= b; });
  holds(
      ">", [](auto a, auto b) { return a > b; }, [](float a, float b) { return a > b; });
  holds(
      ">=", [](auto a, auto b) { return a >= b; }, [](float a, float b) { return a >= b; });
  holds(
      "a scalar", [](auto a, auto) { return 0.3 == a; }, [](float a, float) { return a == 0.3F; });
  holds(
      "!", [](auto a, auto) { return !a; }, [](float a, float) { return a == 0; });
  holds(
      "isnan", [](auto a, auto) { return isnan(a); }, [](float a, float) { return std::isnan(a); });
  holds(
      "isinf", [](auto a, auto) { return isinf(a); }, [](float a, float) { return std::isinf(a); });
  holds(
      "isfinite", [](auto a, auto) { return isfinite(a); },
      [](float a, float) { return std::isfinite(a); });
}

TEST_CASE("maths on floats", "[ops]") {
  close(
      "exp", [](auto a, auto) { return exp(a); }, [](float a, float) { return std::exp(a); });
  close(
      "exp2", [](auto a, auto) { return exp2(a); }, [](float a, float) { return std::exp2(a); });
  close(
      "expm1", [](auto a, auto) { return expm1(a); }, [](float a, float) { return std::expm1(a); });
  close(
      "log", [](auto a, auto) { return log(a); }, [](float a, float) { return std::log(a); });
  close(
      "log2", [](auto a, auto) { return log2(a); }, [](float a, float) { return std::log2(a); });
  close(
      "log1p", [](auto a, auto) { return log1p(a); }, [](float a, float) { return std::log1p(a); });
  close(
      "sin", [](auto a, auto) { return sin(a); }, [](float a, float) { return std::sin(a); });
  close(
      "cos", [](auto a, auto) { return cos(a); }, [](float a, float) { return std::cos(a); });
  close(
      "tan", [](auto a, auto) { return tan(a); }, [](float a, float) { return std::tan(a); });
  close(
      "tanh", [](auto a, auto) { return tanh(a); }, [](float a, float) { return std::tanh(a); });
  close(
      "erf", [](auto a, auto) { return erf(a); }, [](float a, float) { return std::erf(a); });
  close(
      "atan2", [](auto a, auto b) { return atan2(a, b); },
      [](float a, float b) { return std::atan2(a, b); });
  close(
      "pow", [](auto a, auto b) { return pow(a, b); },
      [](float a, float b) { return std::pow(a, b); });
  close(
      "sigmoid", [](auto a, auto) { return sigmoid(a); },
      [](float a, float) { return times_sigmoid(1, a); });
  close(
      "silu", [](auto a, auto) { return silu(a); },
      [](float a, float) { return times_sigmoid(a, a); });
  close(
      "gelu", [](auto a, auto) { return gelu(a); },
      [](float a, float) {
        return static_cast<float>(std::max(double{a}, -1e6) * std::erfc(-a / std::sqrt(2.0)) / 2);
      });
  close(
      "gelu_tanh", [](auto a, auto) { return gelu_tanh(a); },
      [](float a, float) { return times_sigmoid(a, 1.5957691216 * (a + 0.044715 * a * a * a)); });
  close(
      "softplus", [](auto a, auto) { return softplus(a); },
      [](float a, float) { return a > 50 ? a : std::log1p(std::exp(a)); });
}

TEST_CASE("floating types mix", "[ops]") {
  check<double, float, double>(
      "promotion", [](auto a, auto b) { return a * b; }, [](float a, double b) { return a * b; });
  check<double, float, double>(
      "a double's sin", [](auto, auto b) { return sin(b); },
      [](float, double b) { return std::sin(b); }, 1e-15);
  check<float, f16, bf16>(
      "16-bit floats round only when cast",
      [](auto a, auto b) { return weft::cast<float>(a * 0.1) + b; },
      [](f16 a, bf16 b) {
        const volatile float product = a * 0.1F;
        return product + b;
      });
  check<f16, float>(
      "cast to f16", [](auto a, auto) { return weft::cast<f16>(a); },
      [](float a, float) { return f16(a); });
  check<bf16, float>(
      "cast to bf16", [](auto a, auto) { return weft::cast<bf16>(a); },
      [](float a, float) { return bf16(a); });
}

TEST_CASE("a user's function may loop, assign, and return a scalar", "[ops]") {
  const auto in_vectors = [](auto x, auto y) {
    auto sum = x;
    sum = 0;
    auto seen = x < y;
    for (int i = 0; i < 3; ++i) {
      sum = sum / x + 1;
      sum += y;
      seen |= weft::cast<double>(sum) > 5;
    }
    return where(seen, sum, -sum);
  };
  exact("loop", in_vectors, [](float x, float y) {
    float sum = 0;
    bool seen = x < y;
    for (int i = 0; i < 3; ++i) {
      sum = sum / x + 1 + y;
      seen = seen || sum > 5;
    }
    return seen ? sum : -sum;
  });
  exact(
      "constant", [](auto, auto) { return 2.5F; }, [](float, float) { return 2.5F; });
}

TEST_CASE("hardswish is x times a ramp from -3 to 3") {
  check<float, float>(
      "hardswish", [](auto a, auto) { return hardswish(a); },
      [](float a, float) { return static_cast<float>(a * std::clamp(a + 3.0, 0.0, 6.0) / 6); },
      1e-6);
}
