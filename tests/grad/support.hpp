// What the tests of gradients share.
#pragma once

#include <cmath>
#include <initializer_list>

#include <weft/grad.hpp>

#include "support/testing.hpp"

namespace testing {

/// Whether the elements, in row-major order, are these to within a few roundings.
template <weft::tensor_like X>
bool holds(const X& x, std::initializer_list<double> wanted) {
  if (x.size() != std::ssize(wanted)) return false;
  const double* next = wanted.begin();
  for (const auto element : x) {
    if (!(std::fabs(static_cast<double>(element) - *next) <= 3e-7 * std::fabs(*next))) return false;
    ++next;
  }
  return true;
}

}  // namespace testing

#define GRAD_ERROR(...) testing::message_of<weft::grad_error>([&] { (void)(__VA_ARGS__); })
