// Joining tensors along an axis.
#pragma once

#include <utility>

#include <weft/expr/axes.hpp>
#include <weft/expr/elementwise.hpp>
#include <weft/expr/names.hpp>

namespace weft {
namespace detail {

template <int Axis>
struct concat_op {
  static constexpr node_facts facts{.kind = node_kind::picker, .name = "concat", .is_concat = true};
  static constexpr int axis = Axis;
};

template <class... X>
inline constexpr dtype promoted_type = [] {
  dtype type = dtype::boolean;
  ((type = promote(type, dtype_of<element_t<X>>)), ...);
  return type;
}();

constexpr static_shape joined_shape(std::initializer_list<static_shape> parts, int axis) {
  static_shape result = *parts.begin();
  result.sizes[axis] = 0;
  for (const static_shape& part : parts) {
    result.valid &= part.rank == result.rank;
    for (int a = 0; a < result.rank && result.valid; ++a) {
      index_t& size = result.sizes[a];
      if (a == axis) {
        size = size == dyn || part[a] == dyn ? dyn : size + part[a];
      } else {
        result.valid = may_equal(size, part[a]);
        size = greater(size, part[a]);
      }
    }
  }
  return result;
}

/// Throws unless the shapes are equal on every axis but `free_axis`.
template <std::size_t Rank>
void check_joinable(std::string_view operation, std::initializer_list<shape_t<Rank>> shapes,
                    std::size_t free_axis) {
  const shape_t<Rank>& first = *shapes.begin();
  for (const shape_t<Rank>& shape : shapes) {
    for (std::size_t axis = 0; axis != Rank; ++axis) {
      if (axis == free_axis || shape[axis] == first[axis]) continue;
      fail<shape_error>(operation, {"cannot join ", first, " and ", shape, ": ", first[axis],
                                    " != ", shape[axis]});
    }
  }
}

/// Joins operands whose shapes are known to agree.
template <int Axis, class... X>
auto joined(std::string_view operation, X&&... xs) {
  constexpr static_shape known = joined_shape({shape_of<X>...}, Axis);
  shape_t<known.rank> shape;
  ((shape = xs.shape()), ...);
  shape[Axis] = 0;
  ((shape[Axis] = lesser(shape[Axis] + xs.extent(Axis), 2 * max_elements)), ...);
  checked_count(operation, shape);
  using T = type_of<promoted_type<X...>>;
  return make_node<T, sizes_t<known>>(shape, concat_op<Axis>{}, as_type<T>(std::forward<X>(xs))...);
}

}  // namespace detail

/// Joins along an axis that the operands have. Their other sizes must be equal.
template <int Axis = 0, expression First, expression... Rest>
auto concat(First&& first, Rest&&... rest) {
  constexpr int rank = detail::rank_of<First>;
  constexpr int axis = detail::resolve_axis(Axis, rank);
  constexpr bool agree =
      detail::joined_shape({detail::shape_of<First>, detail::shape_of<Rest>...}, axis).valid;
  static_assert(detail::is_axis(Axis, rank), "weft::concat: the axis is out of range");
  static_assert(agree, "weft::concat: the ranks, or the static sizes on another axis, differ");
  if constexpr (agree && detail::is_axis(Axis, rank)) {
    detail::check_joinable<rank>("concat", {first.shape(), rest.shape()...}, axis);
    return detail::joined<axis>("concat", std::forward<First>(first), std::forward<Rest>(rest)...);
  } else {
    return detail::after_error();
  }
}

/// Joins operands of one shape along a new axis, which is axis `Axis` of the result.
template <int Axis = 0, expression First, expression... Rest>
auto stack(First&& first, Rest&&... rest) {
  constexpr int rank = detail::rank_of<First>;
  constexpr bool has_axis = detail::is_axis(Axis, rank + 1) && rank < max_rank;
  constexpr bool agree =
      (detail::may_equal(detail::shape_of<First>, detail::shape_of<Rest>) && ...);
  static_assert(has_axis, "weft::stack: the axis is out of range, or the rank would be above 8");
  static_assert(agree, "weft::stack: the ranks or the static sizes differ");
  if constexpr (agree && has_axis) {
    constexpr int axis = detail::resolve_axis(Axis, rank + 1);
    detail::check_joinable<rank>("stack", {first.shape(), rest.shape()...}, rank);
    return detail::joined<axis>(
        "stack", weft::unsqueeze<axis>(detail::to_node(std::forward<First>(first))),
        weft::unsqueeze<axis>(detail::to_node(std::forward<Rest>(rest)))...);
  } else {
    return detail::after_error();
  }
}

/// Puts `before` and `after` copies of `value` at the ends of an axis.
template <int Axis, expression X, scalar Value = int>
auto pad(X&& x, index_t before, index_t after, Value value = 0) {
  static_assert(detail::is_axis(Axis, detail::rank_of<X>), "weft::pad: the axis is out of range");
  if constexpr (detail::is_axis(Axis, detail::rank_of<X>)) {
    using T = detail::element_t<X>;
    constexpr int axis = detail::resolve_axis(Axis, detail::rank_of<X>);
    if (before < 0 || after < 0) {
      detail::fail<shape_error>("pad", {"cannot pad ", x.shape(), " by ", before, " and ", after});
    }
    const auto border = [&, shape = x.shape()](index_t width) {
      auto sizes = shape;
      sizes[axis] = width;
      detail::checked_count("pad", sizes);
      if constexpr (detail::single_precision<T> && detail::widens<X>) {
        return weft::broadcast_to(detail::weak_node<detail::node_kind::leaf, T>(value), sizes);
      } else {
        return weft::broadcast_to(fixed<T>(detail::cast_scalar<T>(value)), sizes);
      }
    };
    return detail::joined<axis>("pad", border(before), std::forward<X>(x), border(after));
  } else {
    return detail::after_error();
  }
}

/// Moves each element `shift` places along an axis. Those that fall off come back at the other end.
template <int Axis, expression X>
auto roll(X&& x, index_t shift) {
  static_assert(detail::is_axis(Axis, detail::rank_of<X>), "weft::roll: the axis is out of range");
  if constexpr (detail::is_axis(Axis, detail::rank_of<X>)) {
    constexpr int axis = detail::resolve_axis(Axis, detail::rank_of<X>);
    const index_t size = detail::greater(x.extent(axis), 1);
    detail::view_steps<detail::rank_of<X>> window;
    window.starts[axis] = (size - shift % size) % size;
    return detail::share(std::forward<X>(x), [&window](const auto& whole) {
      constexpr auto spec = detail::same_axes(detail::shape_of<X>, false);
      return detail::make_view<spec>(detail::joined<axis>("roll", whole, whole), whole.shape(),
                                     window);
    });
  } else {
    return detail::after_error();
  }
}

WEFT_OTHERWISE(concat, "give the axis and each tensor as in concat<1>(x, y)");
WEFT_OTHERWISE(stack, "give the axis and each tensor as in stack<1>(x, y)");
WEFT_OTHERWISE(roll, "give the axis as in roll<1>(x, shift)");

}  // namespace weft
