// Medians and quantiles. They select the elements that they need, and do not sort the rest.
#pragma once

#include <bit>
#include <limits>
#include <string_view>
#include <utility>

#include <weft/arrays/axis_views.hpp>
#include <weft/expr/ordering.hpp>
#include <weft/expr/reshape.hpp>
#include <weft/expr/take.hpp>

namespace weft {
namespace detail {

/// Moves `axes` behind the others.
constexpr view_spec with_axes_last(const static_shape& from, axis_set axes) {
  view_spec spec = without_axes(from, axes);
  for (int axis = 0; axis < from.rank; ++axis) {
    if (contains(axes, axis)) spec.follow(axis, from[axis]);
  }
  return spec;
}

/// Where `as_lines` puts the one axis that stands for `axes`.
constexpr int line_axis_for(axis_set axes, int rank) {
  return std::has_single_bit(axes) ? std::countr_zero(axes) : rank - std::popcount(axes);
}

template <axis_set Axes, class X>
auto as_lines(X&& x) {
  if constexpr (std::has_single_bit(Axes)) {
    return to_node(std::forward<X>(x));
  } else {
    constexpr view_spec spec =
        with_axis(without_axes(shape_of<X>, Axes).shape, line_axis_for(Axes, rank_of<X>));
    constexpr static_shape known = with_size(spec.shape, spec.shape.rank - 1, dyn);
    const index_t count = reduced_count(x, Axes);
    auto moved = relabel<with_axes_last(shape_of<X>, Axes)>(to_node(std::forward<X>(x)));
    shape_t<known.rank> shape;
    for (int axis = 0; axis < known.rank; ++axis)
      shape.data()[axis] = axis + 1 < known.rank ? moved.extent(axis) : count;
    return reshaped<sizes_t<known>>(std::move(moved), shape);
  }
}

/// Gives a result the reduced `axes` of an operand of rank `rank` back, if they are to be kept. Its
/// first `leading` axes are its own.
constexpr view_spec with_kept_axes(const static_shape& from, int leading, axis_set axes, int rank,
                                   bool keep) {
  view_spec spec;
  for (int axis = -leading, next = 0; axis < rank; ++axis) {
    if (axis < 0 || !contains(axes, axis)) {
      spec.follow(next, from[next]);
      ++next;
    } else if (keep) {
      spec.shape.push(1);
    }
  }
  return spec;
}

/// Writes the places of the two elements that a quantile lies between, and returns the weight of
/// the second. No weight is 0, which would turn an infinity into NaN.
inline double place_quantile(double q, index_t count, index_t& low, index_t& high) {
  if (!(q >= 0 && q <= 1)) fail<shape_error>("quantile", {"q must be from 0 to 1"});
  const double place = q * static_cast<double>(greater(count - 1, 0));
  low = static_cast<index_t>(place);
  const double beyond = place - static_cast<double>(low);
  high = low + (beyond > 0 ? 1 : 0);
  if (count == 0) return std::numeric_limits<double>::quiet_NaN();
  return beyond > 0 ? beyond : 0.5;
}

/// `blend(picks)`, where `picks` has the elements at `ranks` in place of `Axes`.
template <axis_set Axes, class X, class Ranks, class Blend>
auto from_ranks(X&& x, const Ranks& ranks, Blend blend) {
  static_assert(kind_of(dtype_of<element_t<X>>) <= type_kind::floating,
                "weft::median, quantile: complex numbers have no order");
  constexpr int axis = line_axis_for(Axes, rank_of<X>);
  auto lines = as_lines<Axes>(std::forward<X>(x));
  auto shape = lines.shape();
  shape[axis] = ranks.size();
  checked_count("quantile", shape);
  constexpr static_shape known = with_size(shape_of<decltype(lines)>, axis, dyn);
  return as_statistic(make_node<element_t<X>, sizes_t<known>>(shape, selection_op<axis>{},
                                                              std::move(lines), as_table(ranks)),
                      [&]<class V>(V&& picks) { return share(std::forward<V>(picks), blend); });
}

/// It stays between the two, whatever the rounding, and cannot overflow.
template <class A, class W>
auto blended(const A& low, const A& high, const W& low_weight, const W& high_weight) {
  return weft::clip(low * low_weight + high * high_weight, low, high);
}

template <axis_set Axes, class Keep, int Leading, class X, class Result>
auto with_axes_of(Result&& result) {
  constexpr view_spec spec =
      with_kept_axes(shape_of<Result>, Leading, Axes, rank_of<X>, std::is_same_v<Keep, keepdims_t>);
  static_assert(spec.shape.valid, "weft::quantile: the rank is at most 8");
  return relabel<spec>(std::forward<Result>(result));
}

}  // namespace detail

/// The value that a share `q` of the elements lie below, linear between the nearest two. It is NaN
/// if any element is, or if there are none.
template <int... Axes, expression X, detail::keep_option Keep = detail::dropdims_t>
auto quantile(X&& x, double q, Keep /*keep*/ = {}) {
  constexpr detail::axis_set axes = detail::reduced_axes<X, Axes...>();
  constexpr int axis = detail::line_axis_for(axes, detail::rank_of<X>);
  auto ranks = empty<index_t>(2);
  const double weight =
      detail::place_quantile(q, detail::reduced_count(x, axes), ranks(0), ranks(1));
  return detail::with_axes_of<axes, Keep, 0, X>(
      detail::from_ranks<axes>(std::forward<X>(x), ranks, [weight](const auto& picks) {
        return detail::blended(detail::slice_at<axis>(picks, 0), detail::slice_at<axis>(picks, 1),
                               1 - weight, weight);
      }));
}

/// A quantile for each element of the vector `qs`, along a new first axis.
template <int... Axes, expression X, tensor_like Qs, detail::keep_option Keep = detail::dropdims_t>
auto quantile(X&& x, const Qs& qs, Keep /*keep*/ = {}) {
  static_assert(detail::rank_of<Qs> == 1 && !detail::complex_element<detail::element_t<Qs>>,
                "weft::quantile: q is a number or a vector, and real");
  constexpr detail::axis_set axes = detail::reduced_axes<X, Axes...>();
  constexpr int axis = detail::line_axis_for(axes, detail::rank_of<X>);
  const index_t length = detail::reduced_count(x, axes);
  const index_t count = qs.size();
  auto ranks = empty<index_t>(2 * count);
  return detail::with_axes_of<axes, Keep, 1, X>(weft::moveaxis<-1, 0>(
      detail::from_ranks<axes>(std::forward<X>(x), ranks, [&]<class Picks>(const Picks& picks) {
        using T = detail::element_t<Picks>;
        auto low =
            empty<std::conditional_t<detail::widens<Picks>, double, detail::compute_t<T>>>(count);
        auto high = empty_like(low);
        for (index_t i = 0; i < count; ++i) {
          const double weight = detail::place_quantile(static_cast<double>(qs(i)), length, ranks(i),
                                                       ranks(count + i));
          low(i) = static_cast<detail::element_t<decltype(low)>>(1 - weight);
          high(i) = static_cast<detail::element_t<decltype(low)>>(weight);
        }
        const auto half = [&](index_t first) {
          return weft::moveaxis<axis, -1>(detail::slice_along<axis>(picks, first, count));
        };
        const auto weights = [](const auto& table) {
          if constexpr (detail::widens<Picks>) {
            return detail::weakened(detail::as_table(table));
          } else {
            return detail::as_table(table);
          }
        };
        return detail::as_type<T>(
            detail::blended(half(0), half(count), weights(low), weights(high)));
      })));
}

template <int... Axes, expression X, detail::keep_option Keep = detail::dropdims_t>
auto median(X&& x, Keep keep = {}) {
  return weft::quantile<Axes...>(std::forward<X>(x), 0.5, keep);
}

WEFT_OTHERWISE(median, "give the axis as in median<1>(x) or median<1>(x, keepdims)");
WEFT_OTHERWISE(
    quantile,
    "give the axis as in quantile<1>(x, 0.9), and q as a number or a tensor; detach a variable q");

}  // namespace weft
