// The element types of results: PyTorch's rules, except that mixed operands always promote.
#include <bit>

#include "support/testing.hpp"

using namespace weft;

namespace {

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

template <class T>
const tensor<T, 2>& of();

template <class A, class B, class Result>
constexpr bool promotes = has_type<decltype(of<A>() + of<B>()), Result>&&
    has_type<decltype(maximum(of<B>(), of<A>())), Result>&&
        has_type<decltype(concat<0>(of<A>(), of<B>())), Result>&&
            has_type<decltype(matmul(of<A>(), of<B>())), Result>;

template <class A, class B>
concept has_maximum = requires(A a, B b) {
  weft::maximum(a, b);
};

}  // namespace

#define GIVES(type, ...) static_assert(has_type<decltype(__VA_ARGS__), type>)

static_assert(promotes<float, double, double> && promotes<f16, float, float>);
static_assert(promotes<f16, f16, f16> && promotes<f16, bf16, float> && promotes<i64, f16, f16>);
static_assert(promotes<i8, i8, i8> && promotes<i8, u8, i16> && promotes<u8, i32, i32>);
static_assert(promotes<bool, u8, u8> && promotes<i64, float, float>);
static_assert(promotes<std::uint32_t, i32, i64>);
static_assert(has_maximum<tensor<int, 1>, int> && !has_maximum<int, int>);

GIVES(float, of<float>() * 0.5);
GIVES(bf16, 2.0 * of<bf16>());
GIVES(u8, of<u8>() + 1);
GIVES(float, of<i32>() * 0.5);
GIVES(float, of<i64>() / of<i64>());
GIVES(i64, of<bool>() * 2);
GIVES(i32, floor_divide(of<i32>(), 2));
GIVES(float, sqrt(of<i32>()));
GIVES(i8, abs(of<i8>()));
GIVES(bool, of<double>() < of<i8>());
GIVES(bool, of<bool>() & isnan(of<f16>()));
GIVES(float, where(of<bool>(), 1.0, 0));
GIVES(f16, where(of<bool>(), of<f16>(), 0.0));
GIVES(i64, sum(of<bool>()));
GIVES(i64, prod<0>(of<u8>()));
GIVES(i64, cumsum<0>(of<i16>()));
GIVES(f16, sum(of<f16>()));
GIVES(float, mean(of<i64>()));
GIVES(float, stddev(of<bool>()));
GIVES(double, var<0>(of<double>()));
GIVES(u8, max(of<u8>()));
GIVES(index_t, argmin<1>(of<f16>()));
GIVES(index_t, argsort<1>(of<u8>()));
GIVES(bool, any_of(of<float>()));
GIVES(float, linear(of<float>(), of<bf16>()));

#undef GIVES

TEST_CASE("types: a fused chain of 16-bit floats rounds once") {
  const tensor<f16, 1> x{2048, 60000};
  CHECK(same((x + 1 + 1) * 4 / 4, {2}, {2050, 60000}));
  CHECK(same(cast<float>(cast<f16>(x + 1)), {2}, {2048, 60000}));
}

TEST_CASE("types: a 16-bit float equals the scalar that it was made from, as in NumPy") {
  const tensor<f16, 1> x{0.1, 0.3, 2049};
  CHECK(same((x == 0.1) | (2049 == x), {3}, {1, 0, 1}));
  CHECK(same((x >= 0.1) & (x <= 0.3), {3}, {1, 1, 0}));
  CHECK(same(elementwise([](auto v) { return v > 0.1; }, full<bf16>(0.1, 1)), {1}, {0}));
}

TEST_CASE("types: fused 16-bit values, zero and infinity compare with a scalar as it is") {
  const tensor<f16, 1> x{0, 1, inf};
  CHECK(same(clip(x, 0.1, 0.3) == 0.1, {3}, {1, 0, 0}));
  CHECK(same((x < 1e-10) | (x > 1e5), {3}, {1, 0, 1}));
}

TEST_CASE("types: conversion to bf16 rounds to nearest, and keeps NaN") {
  const tensor<bf16, 1> x = tensor<float, 1>{0.26914088F, std::bit_cast<float>(0x7F800001)};
  CHECK(same(x, {2}, {0.26953125, not_a_number}));
}

TEST_CASE("types: narrow ones accumulate wide") {
  CHECK(sum(ones<u8>(1000)).item() == 1000);
  CHECK(sum(ones<f16>(5000)).item() == 5000);
  CHECK(mean(full<f16>(60000, 100)).item() == 60000);
  CHECK(mean(counting(4) > 0).item() == 0.75F);
}

TEST_CASE("types: integer arithmetic wraps at each step, and never traps") {
  CHECK(same((tensor<u8, 1>{200, 1} + 100) / 2, {2}, {22, 50.5}));
  const tensor<i32, 1> x{std::numeric_limits<i32>::min(), 7, -7};
  CHECK(same(floor_divide(x, tensor<i32, 1>{-1, 0, 2}), {3}, {-2147483648.0, 0, -4}));
}

TEST_CASE("types: 64-bit integers keep every bit") {
  const i64 large = (i64{1} << 60) + 1;
  CHECK(sum(tensor<i64, 1>{1, 2} + large).item() == 2 * large + 3);
}
