// The strides of a stage's operands, where every size and view is known at compile time.
#pragma once

#include <weft/plan/plan.hpp>
#include <weft/plan/reading.hpp>
#include <weft/tensor/shape.hpp>

namespace weft::detail {

constexpr bool has_only_fixed_leaves(const plan& p) {
  for (const graph_node& n : p.nodes) {
    if (n.is(node_kind::leaf) && !n.facts.is_fixed) return false;
  }
  return true;
}

/// Whether the plan's operands can be addressed with no run-time value.
constexpr bool is_wholly_static(const plan& p) {
  for (const graph_node& n : p.nodes) {
    const bool is_known_view = !n.is(node_kind::view) || n.facts.keeps_indices;
    if (n.shape.count() <= 0 || !is_known_view || n.is(node_kind::reshape)) return false;
  }
  return has_only_fixed_leaves(p);
}

/// Broadcasts to a higher rank.
constexpr void add_leading_axes(per_axis& strides, int rank, int new_rank) {
  const int added = new_rank - rank;
  for (int axis = new_rank - 1; axis >= 0 && added > 0; --axis) {
    strides[axis] = axis < added ? 0 : strides[axis - added];
  }
}

/// Where an operand, whose own elements are in row-major order, lies along `final_rank` axes.
constexpr per_axis static_strides(const plan& p, const planned_operand& x, int final_rank) {
  const static_shape& own = p.nodes[x.node].shape;
  int rank = own.rank;
  per_axis strides{};
  fill_row_major(strides.begin(), own.sizes.begin(), rank);
  for (int axis = 0; axis < rank; ++axis) strides[axis] *= own[axis] == 1 ? 0 : 1;
  for (int v = x.view; v != nowhere; v = p.views[v].outer) {
    const graph_node& view = p.nodes[p.views[v].node];
    const int from_rank = p.nodes[operand_of(p.nodes, p.views[v].node, 0)].shape.rank;
    add_leading_axes(strides, rank, from_rank);
    per_axis after{};
    for (int axis = 0; axis < from_rank; ++axis) {
      if (view.facts.targets[axis] != no_axis) after[view.facts.targets[axis]] += strides[axis];
    }
    strides = after;
    rank = view.shape.rank;
  }
  add_leading_axes(strides, rank, final_rank);
  return strides;
}

/// An operand as seen by a stage that makes `results` values, each from `depth` elements: one row
/// of `pitch` elements, padded by repeating, for each index along the depth.
struct static_reading {
  /// The stage's sizes and the operand's strides. The last axis is for a product's depth.
  list<int, max_rank + 1> sizes{};
  list<int, max_rank + 1> strides{};
  axis_set deep = 0;
  int results = 1;
  int depth = 1;
  int pitch = 1;

  constexpr int index(int i) const {
    int result = static_cast<int>(lesser(i % pitch, results - 1));
    int level = i / pitch;
    int at = 0;
    for (int axis = max_rank; axis >= 0; --axis) {
      if (sizes[axis] <= 1) continue;
      int& rest = contains(deep, axis) ? level : result;
      at += rest % sizes[axis] * strides[axis];
      rest /= sizes[axis];
    }
    return at;
  }
};

/// How stage `s` reads its operand `k`, with rows padded to a multiple of `lanes`.
constexpr static_reading static_reading_of(const plan& p, int s, int k, int lanes) {
  const planned_stage& stage = p.stages[s];
  const static_shape& looped = p.nodes[stage.looped].shape;
  static_reading r;
  r.results = static_cast<int>(p.nodes[stage.node].shape.count());
  r.pitch = static_cast<int>(round_up(r.results, lanes));
  r.depth = static_cast<int>(looped.count()) / r.results;
  const per_axis strides =
      k < stage.operands.count
          ? static_strides(p, p.operands[stage.operands.first + k], looped.rank)
          : per_axis{};
  for (int axis = 0; axis < looped.rank; ++axis) {
    r.sizes[axis] = static_cast<int>(looped[axis]);
    r.strides[axis] = static_cast<int>(strides[axis]);
  }
  if (stage.kind == stage_kind::fold) {
    r.deep = all_axes(looped.rank) & ~domain(p.nodes[stage.node].facts.targets);
  } else if (stage.kind == stage_kind::producer) {
    const static_shape& left = p.nodes[operand_of(p.nodes, stage.node, 0)].shape;
    r.depth = r.sizes[max_rank] = static_cast<int>(left[left.rank - 1]);
    r.deep = axis_bit(max_rank);
    // The depth is the left operand's last axis, and the right one's last but one.
    r.strides[max_rank] = std::exchange(r.strides[looped.rank - 1 - k], 0);
  }
  return r;
}

}  // namespace weft::detail
