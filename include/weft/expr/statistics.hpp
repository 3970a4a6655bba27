// Reductions that are formulas over the others.
#pragma once

#include <utility>

#include <weft/expr/names.hpp>
#include <weft/expr/reductions.hpp>

namespace weft {

struct var_options {
  /// The divisor is the number of elements less this, but at least 0.
  double correction = 0;
};

namespace detail {

namespace ops {
/// The root of a variance. Equal values have the gradient 0, where `sqrt` would make it NaN.
struct deviation : sqrt {
  static constexpr bool selects = true;
  template <simd::reals V>
  WEFT_INLINE static V slope(wrt<0>, const V& y, unread /*x*/) {
    return simd::select(y == 0, y, V(0.5F) / y);
  }
};
}  // namespace ops

/// `x - mean(x)`. A rounded mean may be further from the true one than any element is. So one of
/// the elements is first taken from them all, which is exact where they are close together.
template <axis_set Axes, class X>
auto centred(X&& values) {
  auto offsets = share(std::forward<X>(values), [](const auto& x) {
    return x - reduce<folds::sample, Axes, keepdims_t>(x);
  });
  return share(std::move(offsets), [](const auto& x) {
    // Weighing each element takes a stage less than dividing their sum.
    const double weight = 1 / static_cast<double>(greater(reduced_count(x, Axes), 1));
    return x - reduce<folds::sum_of_products, Axes, keepdims_t>(x * weight);
  });
}

template <axis_set Axes, class Keep, class X>
auto mean_square(X&& x, double correction = 0) {
  const double count = static_cast<double>(reduced_count(x, Axes)) - correction;
  return reduce<folds::sum_of_products, Axes, Keep>(square(std::forward<X>(x))) /
         (count < 0 ? 0 : count);
}

template <axis_set Axes, class Keep, class X>
auto variance(X&& values, double correction) {
  if constexpr (complex_element<element_t<X>>) {
    return share(std::forward<X>(values), [correction](const auto& z) {
      return variance<Axes, Keep>(real(z), correction) + variance<Axes, Keep>(imag(z), correction);
    });
  } else {
    return mean_square<Axes, Keep>(centred<Axes>(std::forward<X>(values)), correction);
  }
}

}  // namespace detail

template <int... Axes, expression X, detail::keep_option Keep>
auto var(X&& x, Keep /*keep*/, var_options options = {}) {
  constexpr detail::axis_set axes = detail::reduced_axes<X, Axes...>();
  return detail::as_statistic(std::forward<X>(x), [options]<class V>(V&& values) {
    return detail::variance<axes, Keep>(std::forward<V>(values), options.correction);
  });
}

template <int... Axes, expression X, detail::keep_option Keep>
auto stddev(X&& x, Keep /*keep*/, var_options options = {}) {
  constexpr detail::axis_set axes = detail::reduced_axes<X, Axes...>();
  return detail::as_statistic(std::forward<X>(x), [options]<class V>(V&& values) {
    // The engine has the code of `sqrt` ready.
    using root =
        std::conditional_t<detail::carries_gradient<V>, detail::ops::deviation, detail::ops::sqrt>;
    return detail::call<root>(
        detail::variance<axes, Keep>(std::forward<V>(values), options.correction));
  });
}

template <int... Axes, expression X>
auto var(X&& x, var_options options = {}) {
  return weft::var<Axes...>(std::forward<X>(x), detail::dropdims_t{}, options);
}

template <int... Axes, expression X>
auto stddev(X&& x, var_options options = {}) {
  return weft::stddev<Axes...>(std::forward<X>(x), detail::dropdims_t{}, options);
}

/// `log(sum(exp(x)))` without overflow. Over an empty axis it is minus infinity.
template <int... Axes, expression X, detail::keep_option Keep = detail::dropdims_t>
auto logsumexp(X&& x, Keep /*keep*/ = {}) {
  constexpr detail::axis_set axes = detail::reduced_axes<X, Axes...>();
  return detail::as_statistic(std::forward<X>(x), []<class V>(V&& values) {
    return detail::reduce<detail::folds::log_sum_exp, axes, Keep>(std::forward<V>(values));
  });
}

WEFT_OTHERWISE(var, "give the axis as in var<1>(x) or var<1>(x, keepdims)");
WEFT_OTHERWISE(stddev, "give the axis as in stddev<1>(x) or stddev<1>(x, keepdims)");
WEFT_OTHERWISE(logsumexp, "give the axis as in logsumexp<1>(x) or logsumexp<1>(x, keepdims)");

}  // namespace weft
