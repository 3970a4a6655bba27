// All that a test of the public interface includes.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/counting_resource.hpp"
#include "support/layouts.hpp"

namespace testing {

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
inline constexpr float inf = std::numeric_limits<float>::infinity();

/// A few roundings in `float`.
inline constexpr double float_tolerance = 2e-6;

/// 0, 1, 2, ... in row-major order.
template <class T = float, class... Sizes>
weft::tensor<T, sizeof...(Sizes)> counting(Sizes... sizes) {
  auto x = weft::empty<T>(sizes...);
  for (index_t i = 0; i < x.size(); ++i) x.data()[i] = static_cast<T>(i);
  return x;
}

/// The message of the `Error` that `action` throws, or nothing.
template <class Error>
std::string message_of(weft::detail::function_ref<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

template <class E, class T>
inline constexpr bool has_type = std::is_same_v<typename E::value_type, T>;

}  // namespace testing

// The names that tests use unqualified.
using testing::agrees;
using testing::agrees_into;
using testing::counting;
using testing::float_tolerance;
using testing::for_each_matrix;
using testing::has_type;
using testing::inf;
using testing::layout;
using testing::not_a_number;
using testing::same;
using testing::sample;
using testing::shape;
using testing::values_of;

#define SHAPE_ERROR(...) testing::message_of<weft::shape_error>([&] { (void)(__VA_ARGS__); })
#define INDEX_ERROR(...) testing::message_of<weft::index_error>([&] { (void)(__VA_ARGS__); })
#define IO_ERROR(...) testing::message_of<weft::io_error>([&] { (void)(__VA_ARGS__); })
