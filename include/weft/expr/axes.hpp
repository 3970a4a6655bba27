// Views that reorder, add, drop, reverse or repeat whole axes.
#pragma once

#include <initializer_list>
#include <utility>

#include <weft/expr/linear_view.hpp>

namespace weft {
namespace detail {

/// The axes as a set, or `~0` if one is out of range or repeated.
constexpr axis_set to_axis_set(std::initializer_list<int> axes, int rank) {
  axis_set set = 0;
  for (const int axis : axes) {
    if (!is_axis(axis, rank) || contains(set, resolve_axis(axis, rank))) return ~0U;
    set |= axis_bit(resolve_axis(axis, rank));
  }
  return set;
}

constexpr view_spec permuted(const static_shape& from, std::initializer_list<int> order) {
  view_spec spec;
  for (const int given : order) {
    const int axis = resolve_axis(given, from.rank);
    spec.follow(axis, from[axis]);
  }
  return spec;
}

constexpr view_spec swapped(const static_shape& from, int a, int b) {
  view_spec spec;
  for (int axis = 0; axis < from.rank; ++axis) {
    const int source = axis == a ? b : axis == b ? a : axis;
    spec.follow(source, from[source]);
  }
  return spec;
}

constexpr view_spec without_axes(const static_shape& from, axis_set dropped) {
  view_spec spec;
  for (int axis = 0; axis < from.rank; ++axis) {
    spec.targets[axis] = no_axis;
    if (!contains(dropped, axis)) spec.follow(axis, from[axis]);
  }
  return spec;
}

constexpr view_spec with_axis(const static_shape& from, int added) {
  view_spec spec;
  for (int axis = 0; axis <= from.rank; ++axis) {
    if (axis == added) spec.shape.push(1);
    if (axis < from.rank) spec.follow(axis, from[axis]);
  }
  return spec;
}

constexpr view_spec same_axes(const static_shape& from, bool keeps_indices) {
  view_spec spec = without_axes(from, 0);
  spec.keeps_indices = keeps_indices;
  return spec;
}

constexpr view_spec repeated(const static_shape& from, int rank) {
  view_spec spec;
  for (int axis = from.rank; axis < rank; ++axis) spec.shape.push(dyn);
  for (int axis = 0; axis < from.rank; ++axis)
    spec.follow(axis, from[axis] == 1 ? dyn : from[axis]);
  return spec;
}

}  // namespace detail

/// Axis `i` of the result is axis `Axes[i]` of `x`.
template <int... Axes, expression X>
WEFT_INLINE auto permute(X&& x) {
  constexpr int rank = detail::rank_of<X>;
  constexpr bool valid = detail::to_axis_set({Axes...}, rank) == detail::all_axes(rank);
  static_assert(valid, "weft::permute: name every axis exactly once");
  if constexpr (valid) {
    return detail::relabel<detail::permuted(detail::shape_of<X>, {Axes...})>(std::forward<X>(x));
  } else {
    return detail::after_error<detail::element_t<X>, detail::sizes_of<X>>();
  }
}

/// Swaps two axes.
template <int I, int J, expression X>
WEFT_INLINE auto transpose(X&& x) {
  constexpr int rank = detail::rank_of<X>;
  static_assert(detail::is_axis(I, rank) && detail::is_axis(J, rank),
                "weft::transpose: an axis is out of range");
  constexpr auto spec = detail::swapped(detail::shape_of<X>, detail::resolve_axis(I, rank),
                                        detail::resolve_axis(J, rank));
  return detail::relabel<spec>(std::forward<X>(x));
}

/// Swaps the last two axes. As in NumPy, a vector or a scalar stays as it is.
template <expression X>
WEFT_INLINE auto transpose(X&& x) {
  if constexpr (detail::rank_of<X> >= 2) {
    return weft::transpose<-2, -1>(std::forward<X>(x));
  } else {
    return detail::relabel<detail::same_axes(detail::shape_of<X>, true)>(std::forward<X>(x));
  }
}

/// Reverses one axis.
template <int Axis, expression X>
auto flip(X&& x) {
  static_assert(detail::is_axis(Axis, detail::rank_of<X>), "weft::flip: the axis is out of range");
  constexpr int axis = detail::resolve_axis(Axis, detail::rank_of<X>);
  const auto shape = x.shape();
  detail::view_steps<detail::rank_of<X>> how;
  how.starts[axis] = x.extent(axis) - 1;
  how.steps[axis] = -1;
  return detail::make_view<detail::same_axes(detail::shape_of<X>, false)>(std::forward<X>(x), shape,
                                                                          how);
}

/// Drops an axis of size 1.
template <int Axis, expression X>
WEFT_INLINE auto squeeze(X&& x) {
  constexpr auto from = detail::shape_of<X>;
  constexpr int axis = detail::resolve_axis(Axis, from.rank);
  static_assert(detail::is_axis(Axis, from.rank), "weft::squeeze: the axis is out of range");
  static_assert(!detail::is_axis(Axis, from.rank) || detail::may_equal(from[axis], 1),
                "weft::squeeze: the axis must have size 1");
  if (x.extent(axis) != 1) {
    detail::fail<shape_error>("squeeze",
                              {"axis ", Axis, " of ", x.shape(), " does not have size 1"});
  }
  return detail::relabel<detail::without_axes(from, detail::axis_bit(axis))>(std::forward<X>(x));
}

/// Adds an axis of size 1, which is axis `Axis` of the result.
template <int Axis, expression X>
WEFT_INLINE auto unsqueeze(X&& x) {
  constexpr int rank = detail::rank_of<X> + 1;
  static_assert(detail::is_axis(Axis, rank), "weft::unsqueeze: the axis is out of range");
  static_assert(rank <= max_rank, "weft::unsqueeze: the rank is at most 8");
  constexpr auto spec = detail::with_axis(detail::shape_of<X>, detail::resolve_axis(Axis, rank));
  return detail::relabel<spec>(std::forward<X>(x));
}

/// Repeats `x` to fill the sizes. The result is read-only.
template <expression X, class... Sizes>
requires detail::shape_arguments<Sizes...>
auto broadcast_to(X&& x, const Sizes&... sizes) {
  constexpr int from = detail::rank_of<X>;
  constexpr int rank = detail::rank_given<Sizes...>;
  static_assert(rank >= from, "weft::broadcast_to: the result cannot have fewer axes");
  static_assert(rank <= max_rank, "weft::broadcast_to: the rank is at most 8");
  if constexpr (rank >= from && rank <= max_rank) {
    const auto shape = detail::to_shape(sizes...);
    detail::checked_count("broadcast_to", shape);
    detail::check_broadcasts_to("broadcast_to", x.stored_shape().data(), from, shape.data(), rank);
    detail::view_steps<from> how;
    for (int axis = 0; axis < from; ++axis) how.steps[axis] = x.extent(axis) == 1 ? 0 : 1;
    return detail::make_view<detail::repeated(detail::shape_of<X>, rank), true>(std::forward<X>(x),
                                                                                shape, how);
  } else {
    return detail::after_error<detail::element_t<X>>();
  }
}
WEFT_OTHER_SIZES(broadcast_to, (expression X, ), (X && x, ),
                 [&x](auto shape) { return weft::broadcast_to(std::forward<X>(x), shape); });

WEFT_OTHERWISE(flip, "give the axis as in flip<1>(x)");
WEFT_OTHERWISE(squeeze, "give the axis as in squeeze<1>(x)");
WEFT_OTHERWISE(unsqueeze, "give the axis as in unsqueeze<1>(x)");
WEFT_OTHERWISE(transpose, "give the axes as in transpose<0, 1>(x)");
WEFT_OTHERWISE(permute, "give the axes as in permute<2, 0, 1>(x)");

}  // namespace weft
