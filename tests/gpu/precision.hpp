// Weak floats, comparisons by value, single roundings and variances, on the CPU and every device.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include <weft/weft.hpp>

#include "check.hpp"

namespace weft::gpu_test {

/// `Place` is as for `conformance`.
template <class Place>
class precision {
 public:
  explicit precision(Place place) : place_(place) {}

  void run() {
    comparisons();
    sixteen_bits();
    variances();
    if (!place_.has_double) return;
    weak_floats();
    doubles_to_sixteen_bits();
  }

 private:
  static constexpr double inf = std::numeric_limits<double>::infinity();

  template <class T>
  auto put(std::initializer_list<T> values) const {
    return place_.put(tensor<T, 1>(values));
  }

  template <class E>
  void gives(const E& formula, const reference::numbers& expected, double tolerance = 0,
             int line = __builtin_LINE()) const {
    const reference::array found = place_.get(formula);
    if (!place_.computes) return;
    const reference::verdict v = compare(found, {found.shape, expected}, tolerance);
    expect(static_cast<bool>(v), v.complaint, __FILE__, line);
  }

  void weak_floats() const {
    const auto x = put({3.0, -3.0});
    const auto whole = put({1, 7});
    gives(x * where(x > 0, 0.1, 0.2), {3 * 0.1, -3 * 0.2});
    gives(x + mean(whole / 3), {3 + 4.0 / 3, -3 + 4.0 / 3}, 1e-15);
    gives(elementwise([](auto v) { return v * where(v > 0, 0.1, 0.2); }, x), {3 * 0.1, -3 * 0.2});
    auto y = x;
    y = where(x > 0, 1e300, 0.0);
    gives(y, {1e300, 0});
    eval_into(y, sin(2 * std::numbers::pi * whole / 1000));
    gives(y, {std::sin(std::numbers::pi / 500), std::sin(7 * std::numbers::pi / 500)}, 1e-16);
    index_add(y = 0, put({1, 1}), whole * 0.1);
    gives(y, {0, 0.8}, 2e-16);
    y = pad<0>(whole * 0.1, 1, 0, 0.3);
    gives(y, {0.3, 0.1, 7 * 0.1});
  }

  void comparisons() const {
    gives(put<std::int64_t>({1700000000, 1700000001}) > 1700000000.5, {0, 1});
    const auto whole = put({16777215, 16777216, 16777217, 2147483647});
    gives(16777216.5 != whole, {1, 1, 1, 1});
    const auto near = put({16777215.0F, 16777216.0F, 16777216.0F, 2147483648.0F});
    gives((whole == near) + 2 * (whole < near) + 4 * (whole >= near), {5, 5, 4, 2});
  }

  void sixteen_bits() const {
    const auto h = put<f16>({300, 2});
    gives(sqrt(roll<0>(h * h, 1)), {2, 300});
    gives(concat<0>(h, h * h) / 4, {75, 0.5, 22496, 1});
    auto b = put<bf16>({0, 0});
    b = put({0x1010001, -0x102FFFF});
    gives(b, {0x1020000, -0x1020000});
  }

  void doubles_to_sixteen_bits() const {
    const auto x = put({1 + 0x1p-11 + 0x1p-40, 65519.9999, -1 - 0x1p-8 - 0x1p-40, 1e300});
    gives(cast<bf16>(x), {1, 65536, -1 - 0x1p-7, inf});
    auto h = put<f16>({0, 0, 0, 0});
    h = x;
    gives(h, {1 + 0x1p-10, 65504, -1 - 0x1p-8, inf});
  }

  void variances() const {
    auto rows = full<float>(101325.3F, 2, 768);
    for (index_t i = 0; i < 768; i += 2) rows(1, i) += 0x1p-7F;  // One unit in the last place.
    const auto x = place_.put(rows);
    gives(stddev<1>(x) * 256, {0, 1}, 1e-6);
    const auto one = put({1.0F});
    gives(max<1>(abs(layer_norm(x, one, one - 1, 0x1p-16))), {0, std::sqrt(0.5)}, 1e-6);
    gives(var(x) * 65536, {0.75}, 1e-6);
  }

  Place place_;
};

}  // namespace weft::gpu_test
