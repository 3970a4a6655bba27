// What the expressions on data far from zero call, for weft and for the reference.
#pragma once

#include <type_traits>

#include <weft/weft.hpp>

#include "support/reference.hpp"

namespace weft {

/// Small whole numbers stay exact, but their sums do not.
template <class X>
auto far_from_zero(const X& x) {
  return x + (std::is_same_v<typename X::value_type, double> ? 8000000000000001.0 : 16000001.0);
}

template <class X>
auto normalised(const X& x) {
  return layer_norm(x, fixed<float>(1), fixed<float>(0), 1e-5);
}

}  // namespace weft

namespace reference {

inline array far_from_zero(const array& x) { return x; }

inline array normalised(const array& x) {
  return (x - mean<-1>(x, keepdims)) / sqrt(var<-1>(x, keepdims) + 1e-5);
}

}  // namespace reference
