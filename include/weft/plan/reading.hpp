// How a stage reads a node: through which views, and along which of the stage's axes.
#pragma once

#include <bit>

#include <weft/plan/graph.hpp>

namespace weft::detail {

struct reading {
  /// The stage's axis that walks each axis of the node. It means nothing once `is_opaque`.
  axis_map axes{};
  /// The innermost view on the way, in `plan::views`.
  int view = nowhere;
  /// The static shapes show that the stage reads each element more than once.
  bool is_broadcast = false;
  /// A slice or reshape lies on the way, so the stage's indices are not the node's.
  bool is_opaque = false;
};

/// `axes[a] = a` for the axes in `kept`.
constexpr axis_map identity_on(axis_set kept) {
  axis_map axes{};
  for (int axis = 0; axis < max_rank; ++axis) {
    axes[axis] = contains(kept, axis) ? static_cast<std::int8_t>(axis) : no_axis;
  }
  return axes;
}

/// How a stage reads the node whose axes it loops over.
constexpr reading whole_of(const graph_node& n) { return {identity_on(n.shape.long_axes())}; }

/// `second[first[a]]` for the axes in `kept`.
constexpr axis_map compose(const axis_map& first, const axis_map& second, axis_set kept) {
  axis_map axes{};
  for (int axis = 0; axis < max_rank; ++axis) {
    axes[axis] = contains(kept, axis) && first[axis] != no_axis ? second[first[axis]] : no_axis;
  }
  return axes;
}

/// The axes that are mapped.
constexpr axis_set domain(const axis_map& axes) {
  axis_set set = 0;
  for (int axis = 0; axis < max_rank; ++axis) set |= axes[axis] == no_axis ? 0 : axis_bit(axis);
  return set;
}

/// The axes that are mapped to.
constexpr axis_set image(const axis_map& axes) {
  axis_set set = 0;
  for (const std::int8_t axis : axes) set |= axis == no_axis ? 0 : axis_bit(axis);
  return set;
}

constexpr bool same_axes(const axis_map& a, const axis_map& b) {
  for (int axis = 0; axis < max_rank; ++axis) {
    if (a[axis] != b[axis]) return false;
  }
  return true;
}

/// How the operand of a map or a view is read, if the node itself is read as `at`.
constexpr reading descend(reading at, const graph_node& user, const graph_node& operand) {
  if (user.is(node_kind::reshape)) {
    at.is_opaque = true;
    return at;
  }
  const axis_set walked = operand.shape.long_axes();
  if (user.is(node_kind::map) && operand.shape.rank == user.shape.rank &&
      walked == user.shape.long_axes()) {
    return at;
  }
  axis_map targets = user.facts.targets;
  if (user.is(node_kind::map)) {
    for (int axis = 0; axis < operand.shape.rank; ++axis) {
      targets[axis] = static_cast<std::int8_t>(axis + user.shape.rank - operand.shape.rank);
    }
  } else {
    at.is_opaque |= !user.facts.keeps_indices;
  }
  const axis_set own = user.shape.long_axes();
  at.is_broadcast |= image(compose(targets, identity_on(own), walked)) != own;
  at.axes = compose(targets, at.axes, walked);
  return at;
}

/// Whether fixing the `outer` axes leaves a row, or a few rows, that can stay in cache. A whole
/// matrix, or a column of one, does not count.
constexpr bool leaves_rows(const static_shape& shape, axis_set outer) {
  const axis_set axes = shape.long_axes();
  return std::popcount(axes) <= 1 || contains(outer, std::countr_zero(axes));
}

}  // namespace weft::detail
