// Gradients on their way down a formula: how they are scaled, summed back and added together.
//
// An axis whose size is not static may turn out to have size 1 and be broadcast. No kernel can know
// that it should sum there, so the gradient keeps the larger size until it is deposited.
#pragma once

#include <weft/grad/saving.hpp>

namespace weft::detail {

/// A part of the gradient of a node: `scale` times the derived node `value`, broadcast to `sizes`.
struct flow {
  int value = nowhere;
  frame sizes{};
  int leg = 0;
  /// It has come through a choice, so that where it is 0 it must stay 0, whatever it meets.
  bool is_masked = false;
  double scale = 1;
  /// The next flow into the same node.
  int next = nowhere;
};

class flow_algebra : public forward_values {
 public:
  constexpr flow_algebra(const ruled_graph& given, bool guesses, occasion when)
      : forward_values(given, guesses, when), guesses_(guesses) {
    for (int n = 0; n < given.nodes.size; ++n) frames.add(own_frame(n));
  }

  /// For each node. Sizes that have one name are equal.
  growing_table<frame> frames;
  growing_table<match> same_sizes;

  constexpr dtype type_of_flow(const flow& g) const { return compute_type(nodes[g.value].type); }

  constexpr flow unscaled(flow g) {
    if (g.scale == 1) return g;
    const dtype type = type_of_flow(g);
    g.value = multiplied(g.value, number(type, std::exchange(g.scale, 1)));
    return g;
  }

  constexpr flow times(flow g, int factor) {
    const dtype type = type_of_flow(g);
    factor = as_type(type, factor);
    g.value = g.is_masked ? apply<ops::times_unless_zero>(type, {g.value, factor})
                          : multiplied(g.value, factor);
    return g;
  }

  constexpr flow over(flow g, int divisor) {
    const dtype type = type_of_flow(g);
    divisor = as_type(type, divisor);
    g.value = g.is_masked ? apply<ops::over_unless_zero>(type, {g.value, divisor})
                          : apply<ops::divide>(type, {g.value, divisor});
    return g;
  }

  /// `g` where the condition is as `wanted`, and 0 elsewhere.
  constexpr flow only_where(flow g, int condition, bool wanted = true) {
    const dtype type = type_of_flow(g);
    const int zero = number(type, 0);
    g.value =
        apply<ops::where>(type, {condition, wanted ? g.value : zero, wanted ? zero : g.value});
    g.is_masked = true;
    return g;
  }

  /// `g` on the axes of node `n`. Axis `a` becomes `targets[a]`, and is summed if `n` lacks that.
  constexpr flow carried(flow g, axis_map targets, int n) {
    const static_shape& shape = formula.nodes[n].shape;
    const axis_set long_axes = known_shape(g.sizes).long_axes();
    targets = compose(targets, identity_on(shape.long_axes()), long_axes);
    g.value = domain(targets) == long_axes ? moved(g.value, g.sizes, targets, shape.rank)
                                           : summed(g.value, g.sizes, targets, shape.rank);
    const frame before = std::exchange(g.sizes, frames[n]);
    for (int axis = 0; axis < before.rank; ++axis) {
      if (targets[axis] != no_axis && shape[targets[axis]] == dyn)
        g.sizes.sizes[targets[axis]] = before.sizes[axis];
    }
    return g;
  }

  /// Likewise, with the last axes lined up.
  constexpr flow summed_back(const flow& g, int n) {
    axis_map targets = identity_on(0);
    const int rank = formula.nodes[n].shape.rank;
    for (int back = 1; back <= rank && back <= g.sizes.rank; ++back)
      targets[g.sizes.rank - back] = static_cast<std::int8_t>(rank - back);
    return carried(g, targets, n);
  }

  /// Whether two flows into node `n` are sure to have sizes that can be broadcast together.
  constexpr bool can_add(const flow& a, const flow& b, int n) const {
    for (int axis = 0; axis < a.sizes.rank && !guesses_; ++axis) {
      const size_name x = a.sizes.sizes[axis];
      const size_name y = b.sizes.sizes[axis];
      if (x != y && x != frames[n].sizes[axis] && y != frames[n].sizes[axis]) return false;
    }
    return a.leg == b.leg;
  }

  constexpr flow added(flow a, flow b, int n) {
    frame whole = a.sizes;
    for (int axis = 0; axis < whole.rank; ++axis) {
      const size_name other = b.sizes.sizes[axis];
      if (guesses_ && whole.sizes[axis] != other) same_sizes.add({whole.sizes[axis], other});
      if (whole.sizes[axis] == frames[n].sizes[axis]) whole.sizes[axis] = other;
    }
    a = spread(a, whole);
    b = spread(b, whole);
    a.is_masked |= b.is_masked;
    if (a.scale == -b.scale) {
      a.value = apply<ops::subtract>(type_of_flow(a), {a.value, b.value});
      return a;
    }
    if (a.scale != b.scale) {
      a = unscaled(a);
      b = unscaled(b);
    }
    a.value = applies<ops::multiply>(b.value) ? plus(a.value, b.value) : plus(b.value, a.value);
    return a;
  }

 private:
  static constexpr bool keeps_order(const axis_map& targets) {
    int last = no_axis;
    for (const int target : targets) {
      if (target != no_axis && target < std::exchange(last, target)) return false;
    }
    return true;
  }

  /// `d`, which broadcasts to `sizes`, on the axes that those become.
  constexpr int moved(int d, const frame& sizes, const axis_map& targets, int rank) {
    const static_shape own = nodes[d].shape;
    bool stays = own.rank <= rank;
    for (int axis = 0; axis < own.rank; ++axis)
      stays &= own[axis] == 1 || targets[axis + sizes.rank - own.rank] == axis + rank - own.rank;
    return stays ? d : renamed(raised(d, sizes.rank), targets, rank);
  }

  struct factors {
    int steady = nowhere;
    int varying = nowhere;
  };

  /// Takes a product apart. Its steady factors do not vary along `axes`, of `rank` in all.
  constexpr factors split(int d, axis_set axes, int rank) {
    if ((nodes[d].shape.long_axes() << (rank - nodes[d].shape.rank) & axes) == 0)
      return {d, nowhere};
    if (!applies<ops::multiply>(d)) return {nowhere, d};
    const factors a = split(operand(d, 0), axes, rank);
    const factors b = split(operand(d, 1), axes, rank);
    if (a.steady == nowhere && b.steady == nowhere) return {nowhere, d};
    return {multiplied(a.steady, b.steady), multiplied(a.varying, b.varying)};
  }

  /// As `moved`, but sums along the axes with no target. Steady factors multiply the sum.
  constexpr int summed(int d, const frame& sizes, const axis_map& targets, int rank) {
    const axis_set axes = known_shape(sizes).long_axes() & ~domain(targets);
    const auto [steady, varying] = split(d, axes, sizes.rank);
    int sum = nowhere;
    if (varying == nowhere) {
      derived_node count{recipe::count, compute_type(nodes[d].type)};
      for (int axis = 0; axis < sizes.rank; ++axis) {
        if (contains(axes, axis)) count.sizes.sizes[count.sizes.rank++] = sizes.sizes[axis];
      }
      sum = add(count);
    } else {
      const bool is_whole =
          nodes[varying].is == recipe::sum && frames[nodes[varying].from] == sizes;
      const int all = is_whole ? varying : stretched(varying, sizes);
      sum = keeps_order(targets)
                ? folded(all, targets, rank)
                : renamed(folded(all, identity_on(domain(targets)), sizes.rank), targets, rank);
    }
    if (steady == nowhere || is_one(steady)) return sum;
    // The mean of nothing has an infinite factor.
    return apply<ops::times_unless_zero>(nodes[sum].type,
                                         {sum, moved(steady, sizes, targets, rank)});
  }

  /// A flow that is broadcast to a larger frame is later summed once for each copy, so each must be
  /// only a share. A guess takes the sizes to be equal.
  constexpr flow spread(flow g, const frame& whole) {
    if (!guesses_ && g.sizes != whole) {
      const dtype type = type_of_flow(g);
      const int share = add({.is = recipe::share, .type = type, .sizes = g.sizes, .whole = whole});
      g.value = multiplied(g.value, share);
    }
    g.sizes = whole;
    return g;
  }

  constexpr frame own_frame(int n) const {
    const graph_node& self = formula.nodes[n];
    if (self.value != n) return {};
    frame own{self.shape.rank};
    for (int axis = 0; axis < own.rank; ++axis) {
      const auto name = static_cast<size_name>(max_rank * n + axis);
      own.sizes[axis] = self.shape[axis] == 1 ? unit_size : inherited_size(n, axis, name);
    }
    return own;
  }

  /// The size that all of a map's or a fold's operands have along an axis, or else `own`.
  constexpr size_name inherited_size(int n, int axis, size_name own) const {
    const graph_node& self = formula.nodes[n];
    if (!self.is(node_kind::map) && !self.is(node_kind::reduction)) return own;
    size_name found = unit_size;
    for (int k = 0; k < self.arity; ++k) {
      const frame& from = frames[operand_of_formula(n, k)];
      for (int a = 0; a < from.rank; ++a) {
        const int target =
            self.is(node_kind::map) ? a + self.shape.rank - from.rank : self.facts.targets[a];
        if (target != axis || from.sizes[a] == unit_size) continue;
        if (found != unit_size && found != from.sizes[a]) return own;
        found = from.sizes[a];
      }
    }
    return found;
  }

  bool guesses_;
};

}  // namespace weft::detail
