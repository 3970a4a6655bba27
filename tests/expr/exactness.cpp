// Where a conversion on the way could change a value: comparisons, and rounding to 16 bits.
#include <cmath>
#include <vector>

#include "support/testing.hpp"

using namespace weft;

namespace {

/// -1, 0 or 1 as `a` is below, equal to or above `b`, and 2 for NaN.
template <class I>
int order_of(I a, double b) {
  if (std::isnan(b)) return 2;
  if (b >= std::ldexp(1.0, std::numeric_limits<I>::digits)) return -1;
  if (b < static_cast<double>(std::numeric_limits<I>::lowest())) return 1;
  const auto under = static_cast<I>(std::floor(b));
  return a < under ? -1 : a > under ? 1 : std::floor(b) < b ? -1 : 0;
}

/// Numbers on both sides of each power of two at which a type runs out of digits or of range.
std::vector<double> thresholds() {
  std::vector<double> all{0, -0.0, not_a_number, inf, -inf, 1e-300, 2.999999999999, 1700000000.5};
  for (const int power : {0, 7, 8, 24, 31, 32, 53, 63, 64}) {
    const double at = std::ldexp(1.0, power);
    for (const double v : {at - 1, at - 0.5, at, at + 1, std::nextafter(at, 0), at + at / 0x1p23}) {
      all.insert(all.end(), {v, -v});
    }
  }
  return all;
}

template <class I>
tensor<I, 1> integers_near_thresholds() {
  std::vector<I> all;
  for (const int power : {0, 2, 7, 8, 24, 31, 32, 53, 63}) {
    for (const int change : {-1, 0, 1}) {
      const std::uint64_t bits = (std::uint64_t{1} << power) + static_cast<std::uint64_t>(change);
      all.insert(all.end(), {static_cast<I>(bits), static_cast<I>(0 - bits)});
    }
  }
  return view(all);
}

/// `Other` is the element type of the second operand, or `void` for a scalar.
template <class I, class Other>
void check_comparisons() {
  const tensor<I, 1> a = integers_near_thresholds<I>();
  for (double threshold : thresholds()) {
    const auto b = [&] {
      if constexpr (std::is_void_v<Other>) {
        return threshold;
      } else {
        tensor<Other, 1> held = full<Other>(threshold, 1);
        threshold = held(0);
        return held;
      }
    }();
    const tensor<index_t, 1> found =
        (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (b != a) + 16 * (b <= a) + 32 * (a > b);
    for (index_t i = 0; i < a.size(); ++i) {
      constexpr index_t wanted[] = {1 + 2 + 8, 2 + 4 + 16, 8 + 16 + 32, 8};
      if (found(i) != wanted[order_of(a(i), threshold) + 1]) {
        FAIL(+a(i) << " beside " << threshold << " gives " << found(i));
      }
    }
  }
}

/// Every point halfway between two finite `Half`s, and the `double`s next to it, with both signs.
template <class Half>
void check_single_rounding() {
  std::vector<double> given;
  std::vector<double> wanted;
  for (std::uint16_t bits = 0; std::isfinite(static_cast<float>(Half::from_bits(bits))); ++bits) {
    const double low = Half::from_bits(bits);
    const double high = Half::from_bits(static_cast<std::uint16_t>(bits + 1));
    const double under =
        std::isinf(high) ? Half::from_bits(static_cast<std::uint16_t>(bits - 1)) : Half();
    const double middle = std::isinf(high) ? low + (low - under) / 2 : (low + high) / 2;
    const double sign = bits % 3 == 0 ? -1 : 1;
    given.insert(given.end(), {sign * std::nextafter(middle, 0), sign * middle,
                               sign * std::nextafter(middle, 1e300)});
    wanted.insert(wanted.end(), {sign * low, sign * (bits % 2 == 0 ? low : high), sign * high});
  }
  const reference::array expected = values_of(view(wanted));
  tensor<Half, 1> stored = view(given);
  CHECK(same(stored, expected));
  CHECK(same(cast<float>(cast<Half>(view(given))), expected));
  for (index_t i = 0; i < stored.size(); ++i) stored(i) = view(given)(i);
  CHECK(same(stored, expected));
}

}  // namespace

TEST_CASE("exactness: integers compare with floating scalars by value") {
  CHECK((tensor<std::int64_t, 1>{1700000001} > 1700000000.5).item());
  check_comparisons<std::uint8_t, void>();
  check_comparisons<std::int32_t, void>();
  check_comparisons<std::int64_t, void>();
  check_comparisons<std::uint64_t, void>();
  const tensor<int, 1> whole{16777216, 16777217};
  CHECK(same(elementwise([](auto v) { return v > 16777216.5; }, whole), {2}, {0, 1}));
}

TEST_CASE("exactness: integers compare with floating tensors by value") {
  CHECK(!array_equal(tensor<std::int32_t, 1>{16777217}, tensor<float, 1>{16777216.0F}));
  check_comparisons<std::int32_t, float>();
  check_comparisons<std::uint64_t, float>();
  check_comparisons<std::int64_t, double>();
}

TEST_CASE("exactness: a double or a long integer is rounded to 16 bits once") {
  check_single_rounding<f16>();
  check_single_rounding<bf16>();

  constexpr double just_over = 1 + 0x1p-11 + 0x1p-40;
  tensor<f16, 1> h = full<f16>(just_over, 1);
  CHECK(same(h, {1}, {1 + 0x1p-10}));
  CHECK((h == just_over).item());
  CHECK(same(h = 65519.9999, {1}, {65504}));

  constexpr std::int64_t big = (std::int64_t{257} << 54) + 1;
  CHECK(bf16(big) == 0x102p54F);
  CHECK(bf16(-big + 2) == -0x100p54F);
  CHECK(same(tensor<bf16, 1>(tensor<std::int64_t, 1>{big, -big, big - 1}), {3},
             {0x102p54, -0x102p54, 0x100p54}));
}

TEST_CASE("exactness: a factor is held as bf16 only if it is cast to that") {
  const tensor<bf16, 2> b{{255}};
  const tensor<bf16, 2> one{{1}};
  const tensor<float, 2> x{{257}};
  CHECK(same(cast<float>(matmul(b * b, one)), {1, 1}, {65025}));
  CHECK(same(cast<float>(matmul(cast<bf16>(x), b)), {1, 1}, {256 * 255}));
}

TEST_CASE("exactness: a computed 16-bit value is not rounded by being moved") {
  const tensor<f16, 1> h{300, 2};
  CHECK(same(sqrt(roll<0>(h * h, 1)), {2}, {2, 300}));
  CHECK(same(sqrt(take<0>(pad<0>(h * h, 1, 0, 9), tensor<int, 1>{1, 0})), {2}, {300, 3}));

  // Stored and computed parts together, on both sides of each vector width.
  for (const index_t cols : {1, 3, 4, 7, 8, 15, 16, 17, 33, 70}) {
    const tensor<bf16, 2> b = counting<bf16>(3, cols);
    const reference::array known = values_of(b);
    CHECK(same(cast<float>(concat<1>(b, b * b)), concat<1>(known, known * known)));
  }
}
