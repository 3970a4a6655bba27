// The gradient of an operand, from that of the node which reads it.
#pragma once

#include <weft/grad/flows.hpp>

namespace weft::detail {

class chain_rule : public flow_algebra {
 public:
  using flow_algebra::flow_algebra;

  /// What flows into operand `k` if `g` is the gradient of node `n`. For a product or a `concat`,
  /// that is its sum.
  constexpr flow through(const flow& g, int n, int k) {
    const int operand = operand_of_formula(n, k);
    flow result = g;
    switch (formula.rule(n).kind) {
      case rule_kind::plain_slopes: result = through_plain(g, n, k); break;
      case rule_kind::slope_function: result = summed_back(through_slope(g, n, k), operand); break;
      case rule_kind::users_function:
        result = summed_back(times(g, function_slope(n, k)), operand);
        break;
      case rule_kind::fold: result = through_fold(g, n); break;
      case rule_kind::renaming: result = carried(g, sources_of(n), operand); break;
      case rule_kind::product: result = summed_back(through_product(g, n, k), operand); break;
      default: result = through_concat(g, n, k);
    }
    result.value = as_type(compute_type(formula.nodes[operand].type), result.value);
    return result;
  }

 private:
  constexpr int input(int n, slope_input which) {
    return value_of(which == slope_input::result ? n
                                                 : operand_of_formula(n, static_cast<int>(which)));
  }

  constexpr flow through_plain(flow g, int n, int k) {
    const plain_slope slope = formula.rule(n).operands[k].plain;
    g.scale *= slope.times;
    if (slope.when != slope_input::none) g = only_where(g, input(n, slope.when));
    if (slope.unless != slope_input::none) g = only_where(g, input(n, slope.unless), false);
    if (slope.factor != slope_input::none) g = times(g, input(n, slope.factor));
    // An operand that divides its own gradient does so once for each sum, not for each term.
    const bool divides_late = slope.divisor == static_cast<slope_input>(k);
    if (slope.divisor != slope_input::none && !divides_late) g = over(g, input(n, slope.divisor));
    g = summed_back(g, operand_of_formula(n, k));
    return divides_late ? over(g, input(n, slope.divisor)) : g;
  }

  constexpr flow through_slope(flow g, int n, int k) {
    const node_rule& rule = formula.rule(n);
    const dtype type = type_of_flow(g);
    list<int, 4> inputs{};
    int count = 0;
    for (int bit = 0; bit < 4; ++bit) {
      if ((rule.operands[k].reads >> bit & 1U) != 0)
        inputs[count++] = as_type(type, input(n, static_cast<slope_input>(bit)));
    }
    const bool is_mask = rule.operands[k].kind == slope_kind::mask;
    const int slope = add_map({recipe::slope, is_mask ? dtype::boolean : type, {}, n, k},
                              {inputs.begin(), count});
    if (is_mask) return only_where(g, slope);
    if (!rule.selects) return times(g, slope);
    // Neither factor may spoil a 0 of the other.
    g.value = apply<ops::times_unless_zero>(type, {slope, g.value});
    g.is_masked = true;
    return g;
  }

  /// For each axis of a view or a fold, the long axis of its operand that it walks.
  constexpr axis_map sources_of(int n) const {
    const static_shape& from = formula.nodes[operand_of_formula(n, 0)].shape;
    axis_map sources = identity_on(0);
    for (int axis = 0; axis < from.rank; ++axis) {
      const int target = formula.nodes[n].facts.targets[axis];
      if (target != no_axis && from[axis] != 1) sources[target] = static_cast<std::int8_t>(axis);
    }
    return sources;
  }

  constexpr flow through_fold(flow g, int n) {
    const int operand = operand_of_formula(n, 0);
    const dtype type = type_of_flow(g);
    const int rank = frames[operand].rank;
    const axis_map sources = sources_of(n);
    const axis_map kept = identity_on(image(sources));
    g = carried(unscaled(g), sources, operand);
    if (formula.rule(n).fold == folds::derivative::one) return g;
    const int x = value_of(operand);
    if (formula.rule(n).fold == folds::derivative::product_of_others) {
      const int is_zero = apply<ops::equal>(dtype::boolean, {x, number(type, 0)});
      const int rest = apply<ops::where>(type, {is_zero, number(type, 1), x});
      return times(
          g, apply<ops::product_of_others>(type, {x, folded(rest, kept, rank, true),
                                                  folded(as_type(type, is_zero), kept, rank)}));
    }
    const int y = renamed(value_of(n), sources, rank);
    if (formula.rule(n).fold == folds::derivative::softmax)
      return times(g, apply<ops::exp>(type, {apply<ops::subtract>(type, {x, y})}));
    const int is_extreme = apply<ops::attains>(dtype::boolean, {x, y});
    return only_where(over(g, folded(as_type(type, is_extreme), kept, rank)), is_extreme);
  }

  constexpr flow through_product(flow g, int n, int k) {
    const int own = operand_of_formula(n, k);
    int other = value_of(operand_of_formula(n, 1 - k));
    const auto batch_axes = [&](int m) {
      const static_shape& shape = formula.nodes[m].shape;
      return shape.long_axes() & all_axes(shape.rank - 2);
    };
    // Weights that serve a whole batch get one product, and not a sum of many.
    if (k == 1 && batch_axes(own) == 0 && batch_axes(n) != 0) {
      other = rows_of(other);
      g.value = rows_of(g.value);
      g.sizes.rank = 2;
    }
    const dtype type = type_of_flow(g);
    g.value = k == 0 ? product(type, g.value, transposed(other))
                     : product(type, transposed(other), g.value);
    for (int back = 1; back <= 2; ++back)
      g.sizes.sizes[g.sizes.rank - back] = frames[own].sizes[frames[own].rank - back];
    return g;
  }

  constexpr flow through_concat(flow g, int n, int k) {
    const int operand = operand_of_formula(n, k);
    g.sizes = frames[operand];
    derived_node part{recipe::part, type_of_flow(g), formula.nodes[operand].shape, n, k};
    part.targets = identity_on(all_axes(g.sizes.rank));
    g.value = add(part, {&g.value, 1});
    return g;
  }
};

}  // namespace weft::detail
