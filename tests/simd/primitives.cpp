// Each primitive against scalar code, on vectors of several registers.
#include <algorithm>
#include <functional>
#include <string>

#include <weft/simd/vec.hpp>

#include "simd/samples.hpp"
#include "support/catch.hpp"

namespace {

namespace simd = weft::simd;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;

constexpr int lane_count = 2 * simd::width<float>;

template <class T>
using vec = simd::vec<T, lane_count>;

template <class T, class R>
WEFT_NOINLINE void compare_all_pairs(const char* name, void (*compute)(const T*, const T*, R*),
                                     R (*expected)(T, T)) {
  const std::vector<T> a = samples::values<T>();
  std::vector<T> b = a;
  for (std::size_t turn = 0; turn < a.size(); ++turn) {
    std::rotate(b.begin(), b.begin() + 1, b.end());
    R got[64];
    for (std::size_t i = 0; i < a.size(); i += lane_count) compute(&a[i], &b[i], &got[i]);
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (samples::same(got[i], expected(a[i], b[i]))) continue;
      FAIL_CHECK(name << " of " << a[i] << " and " << b[i] << " gives " << got[i] << ", not "
                      << expected(a[i], b[i]));
      return;
    }
  }
  SUCCEED();
}

template <class T, class R = T, class F>
void check_primitive(const char* name, F /*f*/, std::type_identity_t<R (*)(T, T)> expected) {
  const auto compute = [](const T* a, const T* b, R* out) {
    const auto result = F{}(simd::load<lane_count>(a), simd::load<lane_count>(b));
    if constexpr (simd::truths<decltype(result)>) {
      simd::store(out, simd::select(result, vec<R>(1), 0));
    } else {
      simd::store(out, result);
    }
  };
  compare_all_pairs<T, R>(name, compute, expected);
}

template <class T, class Op>
void check_arithmetic(const char* name) {
  using W = samples::wrapping_t<T>;
  check_primitive<T>(name, Op{}, [](T a, T b) {
    return static_cast<T>(Op{}(static_cast<W>(a), static_cast<W>(b)));
  });
}

template <class T, class Op>
void check_comparison(const char* name) {
  check_primitive<T>(name, Op{}, [](T a, T b) { return static_cast<T>(Op{}(a, b)); });
}

template <class T, class... U>
void check_conversions() {
  using V = vec<T>;
  (check_primitive<T, U>(
       "convert", [](V a, V) { return simd::convert<U>(a); },
       [](T a, T) { return samples::converted<U>(a); }),
   ...);
}

}  // namespace

TEMPLATE_TEST_CASE("lane-wise primitives agree with scalar code", "[simd]", float, double, i32, u32,
                   i64, u64) {
  using T = TestType;
  using V = vec<T>;
  static_assert(std::is_trivially_default_constructible_v<V> && std::is_trivially_copyable_v<V>);

  check_arithmetic<T, std::plus<>>("+");
  check_arithmetic<T, std::minus<>>("-");
  check_arithmetic<T, std::multiplies<>>("*");
  check_primitive<T>("/", std::divides<>{}, samples::quotient<T>);
  check_primitive<T>(
      "negation", [](V a, V) { return -a; }, [](T a, T) { return samples::negated(a); });
  check_primitive<T>(
      "abs", [](V a, V) { return simd::abs(a); }, [](T a, T) { return samples::size_of(a); });
  // Adding zero makes both zeros positive: which of them wins is left open.
  check_primitive<T>(
      "maximum", [](V a, V b) { return simd::maximum(a, b) + 0; },
      [](T a, T b) { return (a != a || a > b ? a : b) + 0; });
  check_primitive<T>(
      "minimum", [](V a, V b) { return simd::minimum(a, b) + 0; },
      [](T a, T b) { return (a != a || a < b ? a : b) + 0; });
  check_primitive<T>(
      "bounds", [](V a, V) { return simd::at_most(simd::at_least(a, 1), 5); },
      [](T a, T) { return a < 1   ? 1
                          : a > 5 ? 5
                                  : a; });
  check_primitive<T>(
      "zero_unless", [](V a, V b) { return simd::zero_unless(a < b, a); },
      [](T a, T b) { return a < b ? a : 0; });

  check_comparison<T, std::equal_to<>>("==");
  check_comparison<T, std::not_equal_to<>>("!=");
  check_comparison<T, std::less<>>("<");
  check_comparison<T, std::less_equal<>>("<=");
  check_comparison<T, std::greater<>>(">");
  check_comparison<T, std::greater_equal<>>(">=");
  using Other = std::conditional_t<sizeof(T) == 4, i64, i32>;
  check_primitive<T, Other>(
      "mask logic", [](V a, V b) { return ((a <= b) ^ (a > 1)) & ((b > 2) | !(a > 6)); },
      [](T a, T b) -> Other { return ((a <= b) != (a > 1)) && (b > 2 || !(a > 6)); });
  check_conversions<T, float, double, i32, u32, i64, u64>();

  if constexpr (std::is_floating_point_v<T>) {
    check_primitive<T>(
        "sqrt", [](V a, V) { return simd::sqrt(a); }, [](T a, T) { return std::sqrt(a); });
    check_primitive<T>(
        "round", [](V a, V) { return simd::round(a); }, [](T a, T) { return std::nearbyint(a); });
    check_primitive<T>(
        "floor", [](V a, V) { return simd::floor(a); }, [](T a, T) { return std::floor(a); });
    check_primitive<T>(
        "ceil", [](V a, V) { return simd::ceil(a); }, [](T a, T) { return std::ceil(a); });
    check_primitive<T>(
        "trunc", [](V a, V) { return simd::trunc(a); }, [](T a, T) { return std::trunc(a); });
    check_primitive<T>(
        "copysign", [](V a, V b) { return simd::copysign(a, b); },
        [](T a, T b) { return std::copysign(a, b); });
    static constexpr auto unfused = [](T a, T b) {
      const volatile T product = a * b;
      return product - a;
    };
    static constexpr auto fused = [](T a, T b) {
      return V::has_fma ? std::fma(a, b, -a) : unfused(a, b);
    };
    check_primitive<T>(
        "a product that must not fuse", [](V a, V b) { return a * b - a; }, unfused);
    check_primitive<T>(
        "fma", [](V a, V b) { return simd::fma(a, b, -a); }, fused);
    check_primitive<T>(
        "fnma", [](V a, V b) { return simd::fnma(-a, b, -a); }, fused);
  } else {
    using W = samples::wrapping_t<T>;
    check_arithmetic<T, std::bit_and<>>("&");
    check_arithmetic<T, std::bit_or<>>("|");
    check_arithmetic<T, std::bit_xor<>>("^");
    check_primitive<T>(
        "~", [](V a, V) { return ~a; }, [](T a, T) { return ~a; });
    check_primitive<T>(
        "<<", [](V a, V) { return a << 5; },
        [](T a, T) { return static_cast<T>(static_cast<W>(a) << 5); });
    check_primitive<T>(
        ">>", [](V a, V) { return (a >> 3) ^ (a >> 31); },
        [](T a, T) { return (a >> 3) ^ (a >> 31); });
  }
}

TEMPLATE_TEST_CASE("operations across lanes", "[simd]", float, double, i32, u64) {
  using T = TestType;
  const vec<T> counted = simd::iota<T, lane_count>();
  for (int i = 0; i < lane_count; ++i) {
    const auto here = counted == static_cast<T>(i);
    const vec<T> marked = simd::select(here, vec<T>(1000), counted);
    REQUIRE(simd::lane(counted, i) == static_cast<T>(i));
    REQUIRE((simd::any(here) && !simd::all(~here) && simd::all(here | ~here) &&
             !simd::any(here & ~here)));
    const int total = lane_count * (lane_count - 1) / 2 + 1000 - i;
    REQUIRE(simd::fold_lanes(marked, std::plus<>{}) == static_cast<T>(total));
    REQUIRE(simd::fold_lanes(marked, [](auto a, auto b) { return simd::maximum(a, b); }) == 1000);
  }
  for (int count = -2; count < lane_count + 3; ++count) {
    for (int i = 0; i < lane_count; ++i)
      REQUIRE(simd::lane(simd::first_lanes<T, lane_count>(count), i) == (i < count));
  }
  constexpr int half = lane_count / 2;
  REQUIRE(simd::lane(simd::part<half, 1>(counted), 1) == half + 1);
}

TEST_CASE("a vector may have any number of registers", "[simd]") {
  constexpr int three = 3 * simd::width<float>;
  auto v = 2 * simd::iota<float, three>() + simd::splat<three>(1.0F);
  v /= 2;
  CHECK(2 * simd::fold_lanes(v, std::plus<>{}) == three * three);
  CHECK(simd::lane(simd::bit_cast<u32>(simd::splat(1.0F)), 0) == 0x3F800000U);
}
