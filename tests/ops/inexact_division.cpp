// Traces of floor_divide and remainder, run with each division that Vulkan lets a driver have.
#include "ops/check.hpp"

namespace {

using weft::detail::dtype;

/// With a reciprocal that is flushed if it is subnormal.
double by_reciprocal(double a, double b, dtype type) {
  if (type == dtype::f64) return a * (std::abs(b) > 0x1p1022 ? 0 : 1 / b);
  return a * (std::abs(b) > 0x1p126 ? 0 : static_cast<float>(1 / b));
}

/// The furthest number within 2.5 ULP of a `float`, which is all that `double` is promised too.
template <int Direction>
double furthest_off(double a, double b, dtype type) {
  if (!(std::abs(b) >= 0x1p-126 && std::abs(b) <= 0x1p126)) return 12345;
  const double exact = a / b;
  if (!std::isnormal(exact)) return exact;
  const double ulp = std::ldexp(1.0, std::ilogb(std::nextafter(exact, 0)) - 23);
  const double bound = exact + Direction * 2.5 * ulp;
  if (type == dtype::f64) return bound;
  const auto rounded = static_cast<float>(bound);
  const bool is_beyond = (rounded - bound) * Direction > 0;
  return is_beyond ? std::nextafter(rounded, static_cast<float>(exact)) : rounded;
}

/// Edges, whole multiples and their neighbours, quotients past the last whole number, and any bits.
template <class T>
std::vector<std::pair<T, T>> divisions() {
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  using limits = std::numeric_limits<T>;
  std::vector<std::pair<T, T>> pairs;
  const std::vector<T> edges{0,
                             -T{0},
                             41,
                             -7,
                             limits::max(),
                             limits::denorm_min() * 3,
                             -1,
                             limits::min(),
                             limits::infinity(),
                             limits::quiet_NaN()};
  for (const T a : edges) {
    for (const T b : edges) pairs.emplace_back(a, b);
  }
  std::mt19937_64 random(sizeof(T));
  const auto any = [&] { return std::bit_cast<T>(static_cast<bits>(random())); };
  for (int i = 1; i <= 100; ++i) {
    const auto whole = static_cast<T>(i);
    const T multiple = whole * static_cast<T>(random() % 100000);
    const T b = any();
    const T ratio = std::ldexp(static_cast<T>(random()), -static_cast<int>(random() % 60));
    pairs.insert(pairs.end(), {{whole, whole},
                               {-multiple, whole},
                               {std::nextafter(multiple, T{0}), whole},
                               {b * ratio, b},
                               {any(), b},
                               {b, limits::denorm_min() * whole}});
  }
  return pairs;
}

}  // namespace

// tests/simd/math.cpp holds the vectors, which are the measure here, to NumPy's results.
TEMPLATE_TEST_CASE("floor_divide and remainder do not rely on a GPU's division", "[ops]", float,
                   double) {
  using T = TestType;
  namespace simd = weft::simd;
  const weft::detail::recording recorded;
  const auto traced = weft::detail::math::divide_floor(weft::detail::trace<T>::input(0),
                                                       weft::detail::trace<T>::input(1));
  for (const auto divide : {by_reciprocal, furthest_off<-1>, furthest_off<1>}) {
    for (const std::pair<T, T>& given : divisions<T>()) {
      const T a = given.first;
      const T b = given.second;
      const auto run = [&](int id) {
        return interpreter::unpack<T>(interpreter::run(
            recorded.instructions(), id, {interpreter::pack(a), interpreter::pack(b)}, divide));
      };
      const T rest = run(traced.remainder.id);
      const T quotient = run(traced.quotient.id);
      if (samples::same(rest, simd::lane(simd::remainder(simd::splat(a), b), 0)) &&
          samples::same(quotient, simd::lane(simd::floor_divide(simd::splat(a), b), 0)))
        continue;
      FAIL(a << " by " << b << " gives " << quotient << " and " << rest);
    }
  }
  SUCCEED();
}
