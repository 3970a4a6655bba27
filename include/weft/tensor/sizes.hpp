// What the compiler knows of a shape: as a type for signatures, and as a value for rules.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/base/index.hpp>

namespace weft::detail {

/// One number per axis.
using per_axis = list<index_t, max_rank>;

/// A set of axes, one bit each.
using axis_set = unsigned;

constexpr axis_set axis_bit(int axis) { return 1U << axis; }
constexpr bool contains(axis_set axes, int axis) { return (axes & axis_bit(axis)) != 0; }
constexpr axis_set all_axes(int rank) { return axis_bit(rank) - 1; }

constexpr bool is_axis(int axis, int rank) { return axis >= -rank && axis < rank; }

/// Counts a negative axis from the end. One that is out of range gives 0, so that a failed
/// `static_assert` is followed by no second error.
constexpr int resolve_axis(int axis, int rank) {
  if (!is_axis(axis, rank)) return 0;
  return axis < 0 ? axis + rank : axis;
}

/// A size or `dyn` per axis. The rules that combine shapes clear `valid` where sizes conflict.
struct static_shape {
  int rank = 0;
  per_axis sizes{};
  bool valid = true;

  constexpr index_t operator[](int axis) const { return sizes[axis]; }

  constexpr void push(index_t size) {
    if (rank == max_rank) {
      valid = false;
    } else {
      sizes[rank++] = size;
    }
  }

  /// The number of elements, or `dyn`.
  constexpr index_t count() const {
    index_t total = 1;
    for (int axis = 0; axis < rank; ++axis) {
      if (sizes[axis] == dyn) return dyn;
      total *= sizes[axis];
    }
    return total;
  }

  /// The axes that may be longer than 1.
  constexpr axis_set long_axes() const {
    axis_set axes = 0;
    for (int axis = 0; axis < rank; ++axis) axes |= sizes[axis] == 1 ? 0 : axis_bit(axis);
    return axes;
  }
};

constexpr static_shape dynamic_shape(std::size_t rank) {
  static_shape shape;
  for (std::size_t axis = 0; axis < rank; ++axis) shape.push(dyn);
  return shape;
}

constexpr bool may_equal(index_t a, index_t b) { return a == b || a == dyn || b == dyn; }

constexpr bool may_equal(const static_shape& a, const static_shape& b) {
  for (int axis = 0; axis < a.rank; ++axis) {
    if (!may_equal(a[axis], b[axis])) return false;
  }
  return a.rank == b.rank;
}

/// NumPy's broadcasting rule, as far as it can be known.
constexpr static_shape broadcast(const static_shape& a, const static_shape& b) {
  static_shape result = a.rank < b.rank ? b : a;
  const static_shape& shorter = a.rank < b.rank ? a : b;
  result.valid = a.valid && b.valid;
  for (int axis = 0; axis < shorter.rank; ++axis) {
    index_t& size = result.sizes[result.rank - shorter.rank + axis];
    const index_t other = shorter[axis];
    if (size == 1 || (size == dyn && other != 1)) {
      size = other;
    } else if (other != 1 && !may_equal(size, other)) {
      result.valid = false;
    }
  }
  return result;
}

constexpr bool may_broadcast_to(const static_shape& from, const static_shape& to) {
  if (from.rank > to.rank) return false;
  for (int axis = 0; axis < from.rank; ++axis) {
    if (from[axis] != 1 && !may_equal(from[axis], to[to.rank - from.rank + axis])) return false;
  }
  return true;
}

template <index_t... Sizes>
struct sizes {
  static constexpr std::size_t rank = sizeof...(Sizes);
  static constexpr static_shape shape{rank, {{Sizes...}}};
  /// `sizes<>` where nothing is known. Tensors and views are spelt with this, so that
  /// `tensor<T, Rank>` can be deduced and is the same type as `shaped<T, dyn, ...>`.
  using known = std::conditional_t<((Sizes == dyn) && ...), sizes<>, sizes>;
};

template <static_shape Shape, int... Axes>
sizes<Shape.sizes.items[Axes]...> spell_sizes(std::integer_sequence<int, Axes...>);

template <static_shape Shape>
struct sizes_for {
  using type = decltype(spell_sizes<Shape>(std::make_integer_sequence<int, Shape.rank>()));
};

/// GCC 12 crashes if the argument is a variable template, such as `shape_of<X>`.
template <static_shape Shape>
using sizes_t = typename sizes_for<Shape>::type;

template <std::size_t Rank, class Known>
using all_sizes = std::conditional_t<Known::rank == 0, sizes_t<dynamic_shape(Rank)>, Known>;

template <class X>
using sizes_of = typename std::remove_cvref_t<X>::sizes_type;

template <class X>
inline constexpr static_shape shape_of = sizes_of<X>::shape;

template <class X>
inline constexpr int rank_of = shape_of<X>.rank;

template <class X>
using element_t = typename std::remove_cvref_t<X>::value_type;

}  // namespace weft::detail
