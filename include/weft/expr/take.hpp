// Picking elements by index. Indices are checked when the expression is evaluated, before anything
// is written, and a negative one counts from the back.
#pragma once

#include <utility>

#include <weft/expr/elementwise.hpp>
#include <weft/expr/linear_view.hpp>
#include <weft/tensor/makers.hpp>

namespace weft {
namespace detail {

namespace adjoints {
struct gather;
}  // namespace adjoints

struct take_rule {
  static constexpr std::string_view name = "take";
  /// The indices have the operand's axes, and do not replace one of them with their own.
  static constexpr bool is_along = false;
  static constexpr bool allows_negative = true;
  /// Otherwise the indices are the library's own, and a GPU spares the launch that checks them.
  static constexpr bool is_from_user = true;
  /// The indices are a view of 0, 1, 2 and so on, so their strides say all that they hold.
  static constexpr bool is_linear = false;
};

struct take_along_rule : take_rule {
  static constexpr std::string_view name = "take_along";
  static constexpr bool is_along = true;
};

struct one_hot_rule : take_rule {
  static constexpr std::string_view name = "one_hot";
  static constexpr bool allows_negative = false;
};

template <int Axis, class Rule>
struct take_op {
  static constexpr node_facts facts{
      .kind = node_kind::picker, .name = Rule::name, .is_gather = true};
  using adjoint = adjoints::gather;
};

/// `from`, with all of `inserted` in place of one axis.
constexpr static_shape spliced(const static_shape& from, int axis, const static_shape& inserted) {
  static_shape result;
  for (int a = 0; a < from.rank; ++a) {
    for (int i = 0; a == axis && i < inserted.rank; ++i) result.push(inserted[i]);
    if (a != axis) result.push(from[a]);
  }
  return result;
}

template <int Axis, class X, class Indices>
auto taken_shape(std::string_view operation, const X& x, const Indices& indices) {
  shape_t<X::rank + Indices::rank - 1> shape;
  index_t* next = shape.data();
  for (int axis = 0; axis < rank_of<X>; ++axis) {
    if (axis != Axis) {
      *next++ = x.extent(axis);
    } else {
      for (const index_t size : indices.shape()) *next++ = size;
    }
  }
  checked_count(operation, shape);
  return shape;
}

template <int Axis, class Rule, class X, class Indices>
auto taken(X&& x, Indices&& indices) {
  constexpr static_shape known = spliced(shape_of<X>, Axis, shape_of<Indices>);
  const auto shape = taken_shape<Axis>(Rule::name, x, indices);
  return make_node<element_t<X>, sizes_t<known>>(shape, take_op<Axis, Rule>{}, std::forward<X>(x),
                                                 std::forward<Indices>(indices));
}

constexpr static_shape with_size(static_shape shape, int axis, index_t size) {
  shape.sizes[axis] = size;
  return shape;
}

}  // namespace detail

/// NumPy's `take`: the axes of `indices` replace axis `Axis` of `x`.
template <int Axis = 0, expression X, expression Indices>
auto take(X&& x, Indices&& indices) {
  constexpr bool has_axis = detail::is_axis(Axis, detail::rank_of<X>);
  constexpr bool are_integers = detail::integer_element<detail::element_t<Indices>>;
  constexpr bool fits = detail::rank_of<X> + detail::rank_of<Indices> - 1 <= max_rank;
  static_assert(has_axis, "weft::take: the axis is out of range");
  static_assert(are_integers, "weft::take: the indices must be integers");
  static_assert(fits, "weft::take: the rank is at most 8");
  if constexpr (has_axis && are_integers && fits) {
    return detail::taken<detail::resolve_axis(Axis, detail::rank_of<X>), detail::take_rule>(
        std::forward<X>(x), std::forward<Indices>(indices));
  } else {
    return detail::after_error();
  }
}

/// NumPy's `take_along_axis`: `indices` has the rank of `x`, and their other axes broadcast.
template <int Axis, expression X, expression Indices>
auto take_along(X&& x, Indices&& indices) {
  constexpr int rank = detail::rank_of<X>;
  constexpr int axis = detail::resolve_axis(Axis, rank);
  constexpr bool has_axis = detail::is_axis(Axis, rank);
  constexpr bool are_integers = detail::integer_element<detail::element_t<Indices>>;
  constexpr auto known =
      detail::broadcast(detail::with_size(detail::shape_of<X>, axis, 1), detail::shape_of<Indices>);
  constexpr bool agree = detail::rank_of<Indices> == rank && known.valid;
  static_assert(has_axis, "weft::take_along: the axis is out of range");
  static_assert(are_integers, "weft::take_along: the indices must be integers");
  static_assert(agree, "weft::take_along: the ranks differ, or the other axes cannot broadcast");
  if constexpr (has_axis && are_integers && agree) {
    auto shape = indices.shape();
    for (int a = 0; a < rank; ++a) {
      index_t& size = shape.data()[a];
      if (a == axis || x.extent(a) == 1 || x.extent(a) == size) continue;
      if (size != 1) {
        const detail::table<const index_t> both[] = {{x.stored_shape().data(), rank},
                                                     {indices.stored_shape().data(), rank}};
        detail::fail_broadcast("take_along", {both, 2}, x.extent(a), size);
      }
      size = x.extent(a);
    }
    detail::checked_count("take_along", shape);
    return detail::make_node<detail::element_t<X>, detail::sizes_t<known>>(
        shape, detail::take_op<axis, detail::take_along_rule>{}, std::forward<X>(x),
        std::forward<Indices>(indices));
  } else {
    return detail::after_error();
  }
}

/// Adds a last axis of size `classes`, which holds 1 at each index and 0 elsewhere.
template <element T, expression Indices>
auto one_hot(Indices&& indices, index_t classes) {
  constexpr bool are_integers = detail::integer_element<detail::element_t<Indices>>;
  static_assert(are_integers, "weft::one_hot: the indices must be integers");
  static_assert(detail::rank_of<Indices> < max_rank, "weft::one_hot: the rank is at most 8");
  if constexpr (are_integers && detail::rank_of<Indices> < max_rank) {
    detail::checked_count("one_hot", &classes, 1);
    // The rows of an identity matrix are windows on one line that has a 1 in its middle.
    tensor<T, 1> line = zeros<T>(2 * classes + 1);
    line(classes) = static_cast<T>(1);
    const tensor_view<const T, 2> identity(&line(classes), {classes, classes}, {-1, 1},
                                           owner_of(line));
    return detail::taken<0, detail::one_hot_rule>(detail::as_table(identity),
                                                  std::forward<Indices>(indices));
  } else {
    return detail::after_error();
  }
}

WEFT_OTHERWISE(take, "give the axis as in take<1>(x, indices)");
WEFT_OTHERWISE(take_along, "give the axis as in take_along<1>(x, indices)");

}  // namespace weft
