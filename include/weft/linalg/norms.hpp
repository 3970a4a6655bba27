// Norms of vectors and matrices. None overflows or underflows before its result does.
#pragma once

#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include <weft/linalg/singular.hpp>

namespace weft {
namespace linalg {

struct vector_norm_options {
  double ord = 2;  ///< The power. 0 counts, and an infinity takes the largest or the least size.
};

/// With neither, it is the Frobenius norm.
struct matrix_norm_options {
  /// 1 or infinity: the largest sum of sizes in a column or in a row. 2: the largest singular
  /// value. Their negatives take the least.
  std::optional<double> ord{};
  bool nuclear = false;  ///< The sum of the singular values.
};

}  // namespace linalg

namespace detail {

template <class X>
using norm_t = real_t<library_element_t<element_t<X>>>;

/// The sizes of the elements, in `float` or `double`.
template <class X>
auto sizes_of_elements(X&& x) {
  return weft::abs(detail::as_type<library_element_t<element_t<X>>>(std::forward<X>(x)));
}

/// One sweep sums the squares as they are, scaled down and scaled up, and takes the sum that stayed
/// in range. The bounds keep the two spare sums clear of subnormal numbers, which are slow.
template <axis_set Axes, class Keep, class X>
auto euclidean_norm(X&& values) {
  using F = math::format<norm_t<X>>;
  static constexpr auto tiny = F::either(0x1p-40, 0x1p-450);
  return weft::let(sizes_of_elements(std::forward<X>(values)), [](const auto& x) {
    constexpr auto down = F::either(0x1p-70, 0x1p-520);
    constexpr auto up = F::either(0x1p90, 0x1p600);
    const auto root = [](auto y) {
      return weft::sqrt(reduce<folds::sum_of_products, Axes, Keep>(weft::square(std::move(y))));
    };
    const auto choose = [](auto plain, auto lowered, auto lifted) {
      return where(plain < tiny, lifted, where(isinf(plain), lowered, plain));
    };
    return weft::elementwise(choose, root(x), root(weft::maximum(x, 0x1p20F) * down) * (1 / down),
                             root(weft::minimum(x, tiny) * up) * (1 / up));
  });
}

/// `norm(x)` as a variable, where that is the norm of power `p` along `Axes`. Zeros get no
/// gradient, and elements that tie for the largest or the least size share theirs.
template <axis_set Axes, class X, class Norm>
auto recorded_norm(const X& x, double p, Norm norm) {
  using R = norm_t<X>;
  const auto backward = [p](const auto& seeds, const auto& norms, const auto& values) {
    auto kept = values.shape();
    for (int axis = 0; axis < rank_of<X>; ++axis) {
      if (contains(Axes, axis)) kept.data()[axis] = 1;
    }
    const auto seed = weft::reshape(seeds, kept);
    const auto length = weft::reshape(norms, kept);
    const auto v = as_type<R>(values);
    using gradient = tensor<R, X::rank>;
    if (p == 2) return gradient(weft::where(length == 0, 0, v / length * seed));
    if (p == 0) return weft::zeros<R>(values.shape());
    const auto ties = weft::cast<R>(weft::abs(v) == length);
    const gradient weights = std::isinf(p)
                                 ? gradient(ties / reduce<folds::sum, Axes, keepdims_t>(ties))
                                 : gradient(weft::pow(weft::abs(v) / length, p - 1));
    return gradient(weft::where((v == 0) | (length == 0), 0, weft::sign(v) * weights * seed));
  };
  return recorder<X>::custom(norm, backward, x);
}

}  // namespace detail

namespace linalg {
inline namespace WEFT_ISA {

/// The Euclidean length along the axes, or along all. It is a formula, or a variable if `x` has a
/// gradient.
template <int... Axes, expression X, detail::keep_option Keep = detail::dropdims_t>
auto vector_norm(X&& x, Keep /*keep*/ = {}) {
  constexpr detail::axis_set axes = detail::reduced_axes<X, Axes...>();
  if constexpr (detail::carries_gradient<X>) {
    return detail::recorded_norm<axes>(x, 2, [](const auto& values) {
      return weft::eval(detail::euclidean_norm<axes, Keep>(values));
    });
  } else {
    return detail::euclidean_norm<axes, Keep>(std::forward<X>(x));
  }
}

/// Any other norm, which is computed at once.
template <int... Axes, expression X, detail::keep_option Keep>
auto vector_norm(const X& x, Keep keep, vector_norm_options form) {
  constexpr detail::axis_set axes = detail::reduced_axes<X, Axes...>();
  const double p = form.ord;
  if constexpr (detail::carries_gradient<X>) {
    return detail::recorded_norm<axes>(x, p, [keep, form](const auto& values) {
      return linalg::vector_norm<Axes...>(values, keep, form);
    });
  } else {
    using R = detail::norm_t<X>;
    if (std::isnan(p)) detail::fail<std::invalid_argument>("linalg::vector_norm", {"ord is NaN"});
    if (p == 2) return weft::eval(linalg::vector_norm<Axes...>(x, keep));
    const auto sizes = detail::sizes_of_elements(x);
    if (p == 1) return weft::eval(weft::sum<Axes...>(sizes, keep));
    if (p == 0) return weft::eval(weft::cast<R>(weft::sum<Axes...>(sizes != 0, keep)));
    // The powers are measured from the largest of them.
    const auto extreme =
        p < 0 ? weft::eval(weft::min<Axes...>(sizes, keepdims))
              : weft::eval(weft::maximum(
                    detail::reduce<detail::folds::supremum, axes, keepdims_t>(sizes), 0));
    const auto unit = weft::sum<Axes...>(extreme, keep);
    if (std::isinf(p)) return weft::eval(unit);
    const auto powers = weft::sum<Axes...>(weft::pow(sizes / extreme, p), keep);
    return weft::eval(
        weft::where((unit == 0) | weft::isinf(unit), unit, unit * weft::pow(powers, 1 / p)));
  }
}

template <int... Axes, expression X>
auto vector_norm(const X& x, vector_norm_options form) {
  return linalg::vector_norm<Axes...>(x, detail::dropdims_t{}, form);
}

/// The Frobenius norm of each matrix. It is a formula.
template <expression X, detail::keep_option Keep = detail::dropdims_t>
auto matrix_norm(X&& x, Keep keep = {}) {
  return linalg::vector_norm<-2, -1>(std::forward<X>(x), keep);
}

/// Any other norm, which is computed at once.
template <expression X>
auto matrix_norm(const X& x, matrix_norm_options form)
    -> detail::result_from_t<X, X::rank - 2, detail::norm_t<X>> {
  const detail::matrix_batch batch("linalg::matrix_norm", x.shape(), {});
  const double size = std::fabs(form.ord.value_or(1));
  if ((form.ord && form.nuclear) || (size != 1 && size != 2 && !std::isinf(size))) {
    detail::fail<std::invalid_argument>(
        batch.operation, {"give either nuclear, or an ord of 1, 2 or infinity, or their negative"});
  }
  const auto singular_values = [&] {
    if constexpr (detail::carries_gradient<X>) {
      return linalg::svdvals(x);
    } else {
      return detail::singular_values(batch, x, {});
    }
  };
  if (form.nuclear) return weft::sum<-1>(singular_values());
  if (!form.ord) return linalg::matrix_norm(x);
  using lines = decltype(singular_values());
  const lines candidates = size == 2   ? singular_values()
                           : size == 1 ? lines(weft::sum<-2>(detail::sizes_of_elements(x)))
                                       : lines(weft::sum<-1>(detail::sizes_of_elements(x)));
  if (*form.ord < 0) return weft::min<-1>(candidates);
  return weft::maximum(
      detail::reduce<detail::folds::supremum, detail::axis_bit(X::rank - 2), detail::dropdims_t>(
          candidates),
      0);
}

template <expression X>
auto matrix_norm(const X& x, keepdims_t /*keep*/, matrix_norm_options form) {
  return weft::eval(weft::unsqueeze<-1>(weft::unsqueeze<-1>(linalg::matrix_norm(x, form))));
}

}  // namespace WEFT_ISA
}  // namespace linalg
}  // namespace weft
