// Builds long formulas.
#pragma once

#include <utility>

namespace testing {

/// `f(f(...f(x)))`.
template <int Times, class F, class X>
auto repeated(const F& f, X x) {
  if constexpr (Times == 1) {
    return f(std::move(x));
  } else {
    return repeated<Times - Times / 2>(f, repeated<Times / 2>(f, std::move(x)));
  }
}

}  // namespace testing
