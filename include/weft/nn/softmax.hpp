// Softmax and its logarithm, as formulas. A row that is minus infinity throughout gives NaN.
#pragma once

#include <utility>

#include <weft/expr/names.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/nn/checks.hpp>

namespace weft {
namespace detail {

/// `formula(x - max(x))` along `Axes`, which may be empty.
template <axis_set Axes, class X, class Formula>
auto from_largest(X&& values, Formula formula) {
  auto shifted = share(as_floating(std::forward<X>(values)),
                       [](const auto& x) { return x - reduce<folds::shift, Axes, keepdims_t>(x); });
  return share(std::move(shifted), formula);
}

}  // namespace detail

template <int Axis = -1, expression X>
auto softmax(X&& x) {
  constexpr detail::axis_set axes = detail::reduced_axes<X, Axis>();
  return detail::from_largest<axes>(std::forward<X>(x), [](const auto& shifted) {
    return exp(shifted) *
           reciprocal(detail::reduce<detail::folds::sum, axes, keepdims_t>(exp(shifted)));
  });
}

template <int Axis = -1, expression X>
auto log_softmax(X&& x) {
  constexpr detail::axis_set axes = detail::reduced_axes<X, Axis>();
  return detail::from_largest<axes>(std::forward<X>(x), [](const auto& shifted) {
    return shifted - log(detail::reduce<detail::folds::sum, axes, keepdims_t>(exp(shifted)));
  });
}

WEFT_OTHERWISE(softmax, "give the axis as in softmax<-1>(x)");
WEFT_OTHERWISE(log_softmax, "give the axis as in log_softmax<-1>(x)");

}  // namespace weft
