// Builds derived nodes. Asking for the same one twice gives one node.
#pragma once

#include <initializer_list>

#include <weft/grad/backward_plan.hpp>
#include <weft/grad/operations.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/transcendental.hpp>
#include <weft/plan/reading.hpp>

namespace weft::detail {

template <class... Ops>
struct op_list
    : numbered_entries<type_list<Ops...>, std::make_integer_sequence<int, sizeof...(Ops)>> {
  template <class Op>
  static constexpr int index = first_index<Op, Ops...>;
  static constexpr node_facts facts[sizeof...(Ops)] = {{node_kind::map, Ops::name, Ops::cost}...};
};

/// The operations of which rules are made.
using basic_ops =
    op_list<ops::add, ops::subtract, ops::multiply, ops::divide, ops::fma, ops::where, ops::equal,
            ops::exp, ops::cast<float>, ops::cast<double>, ops::times_unless_zero,
            ops::over_unless_zero, ops::attains, ops::product_of_others>;

constexpr axis_map swapping_last_axes(int rank) {
  axis_map axes = identity_on(all_axes(rank));
  std::swap(axes[rank - 1], axes[rank - 2]);
  return axes;
}

class derived_graph {
 public:
  constexpr explicit derived_graph(graph formula)
      : formula_(formula), first_leaf_(formula.size + 1, nowhere) {}

  growing_table<derived_node> nodes;
  growing_table<int> operands;

  constexpr int operand(int d, int k) const { return operands[nodes[d].operands.first + k]; }

  constexpr int add(derived_node node, table<const int> inputs = {}) {
    int newest = nowhere;
    for (const int input : inputs) newest = static_cast<int>(greater(newest, input));
    int& first = newest == nowhere ? first_leaf_[node.from + 1] : notes_[newest].first_user;
    for (int d = first; d != nowhere; d = notes_[d].next) {
      if (is_same(d, node, inputs)) return d;
    }
    note own{std::exchange(first, nodes.size)};
    node.operands = {operands.size, inputs.size};
    for (const int input : inputs) operands.add(input);
    notes_.add(own);
    return nodes.add(node);
  }

  /// A map, which broadcasts its operands.
  constexpr int add_map(derived_node node, table<const int> inputs) {
    for (const int input : inputs) node.shape = broadcast(node.shape, nodes[input].shape);
    return add(node, inputs);
  }

  template <class Op>
  constexpr int apply(dtype type, std::initializer_list<int> inputs) {
    return add_map({recipe::basic, type, {}, nowhere, basic_ops::index<Op>},
                   {inputs.begin(), static_cast<int>(inputs.size())});
  }

  template <class Op>
  constexpr bool applies(int d) const {
    return nodes[d].is == recipe::basic && nodes[d].k == basic_ops::index<Op>;
  }

  constexpr int number(dtype type, double value) {
    return add({.is = recipe::number, .type = type, .number = value});
  }

  constexpr bool is_one(int d) const {
    return nodes[d].is == recipe::number && nodes[d].number == 1;
  }

  /// Whether it is a leaf of the type that it is computed in.
  constexpr bool is_in_memory(int d) const {
    const derived_node& own = nodes[d];
    const bool is_leaf = own.is == recipe::forward
                             ? formula_[own.from].is(node_kind::leaf)
                             : own.is == recipe::sum || own.is == recipe::saved;
    return is_leaf && own.type == compute_type(own.type);
  }

  /// A factor may be `nowhere`, which stands for 1.
  constexpr int multiplied(int a, int b) {
    if (a == nowhere || b == nowhere) return a == nowhere ? b : a;
    if (is_one(a) || is_one(b)) return is_one(a) ? b : a;
    return apply<ops::multiply>(compute_type(nodes[a].type), {a, b});
  }

  /// `d` with leading axes of size 1.
  constexpr int raised(int d, int rank) {
    axis_map targets = identity_on(0);
    const int own = nodes[d].shape.rank;
    for (int axis = 0; axis < own; ++axis)
      targets[axis] = static_cast<std::int8_t>(axis + rank - own);
    return renamed(d, targets, rank);
  }

  constexpr int as_type(dtype type, int d) {
    if (compute_type(nodes[d].type) == type) return d;
    return type == dtype::f32 ? apply<ops::cast<float>>(type, {d})
                              : apply<ops::cast<double>>(type, {d});
  }

  constexpr int plus(int a, int b) {
    const dtype type = compute_type(nodes[a].type);
    if (!applies<ops::multiply>(b)) return apply<ops::add>(type, {a, b});
    return apply<ops::fma>(type, {operand(b, 0), operand(b, 1), a});
  }

  constexpr index_t known_size(size_name size) const {
    return size == unit_size ? 1 : formula_[size / max_rank].shape[size % max_rank];
  }

  constexpr static_shape known_shape(const frame& sizes) const {
    static_shape shape;
    for (int axis = 0; axis < sizes.rank; ++axis) shape.push(known_size(sizes.sizes[axis]));
    return shape;
  }

  /// Axis `a` of `d` becomes axis `targets[a]`. One that has no target must have size 1.
  constexpr int renamed(int d, axis_map targets, int rank) {
    const static_shape from = nodes[d].shape;
    if (nodes[d].is == recipe::view && nodes[d].sizes.rank == 0) {
      return renamed(operand(d, 0), compose(nodes[d].targets, targets, ~0U), rank);
    }
    targets = compose(targets, identity_on(~0U), from.long_axes());
    if (rank == from.rank && same_axes(targets, identity_on(from.long_axes()))) return d;
    if (nodes[d].is == recipe::product && rank == from.rank &&
        same_axes(targets, swapping_last_axes(rank))) {
      const int a = operand(d, 0);
      return product(nodes[d].type, transposed(operand(d, 1)), transposed(a));
    }
    derived_node view{recipe::view, nodes[d].type, moved(from, targets, rank)};
    view.targets = targets;
    return add(view, {&d, 1});
  }

  constexpr int transposed(int d) {
    return renamed(d, swapping_last_axes(nodes[d].shape.rank), nodes[d].shape.rank);
  }

  /// `d`, broadcast to the frame.
  constexpr int stretched(int d, const frame& sizes) {
    derived_node view{recipe::view, nodes[d].type, known_shape(sizes)};
    view.targets = identity_on(all_axes(sizes.rank));
    view.sizes = sizes;
    d = raised(d, sizes.rank);
    return add(view, {&d, 1});
  }

  /// Sums, or multiplies, along the axes that have no target. The others keep their order.
  constexpr int folded(int d, const axis_map& targets, int rank, bool multiplies = false) {
    const int term = nodes[d].is == recipe::view ? operand(d, 0) : d;
    derived_node fold{recipe::fold, compute_type(nodes[d].type),
                      moved(nodes[d].shape, targets, rank)};
    fold.k = multiplies ? 2 : applies<ops::multiply>(term) ? 1 : 0;
    fold.targets = targets;
    return add(fold, {&d, 1});
  }

  constexpr int product(dtype type, int a, int b) {
    const static_shape left = nodes[a].shape;
    const static_shape right = nodes[b].shape;
    if (left[left.rank - 1] == 1 && right[right.rank - 2] == 1)
      return apply<ops::multiply>(type, {as_type(type, a), as_type(type, b)});
    const int both[] = {a, b};
    return add({recipe::product, type, product_shape(left, right)}, {both, 2});
  }

  constexpr int rows_of(int d) {
    const static_shape from = nodes[d].shape;
    return add({recipe::rows, nodes[d].type, {2, {{dyn, from[from.rank - 1]}}}}, {&d, 1});
  }

 private:
  struct note {
    /// Nodes are listed by their newest operand, so that each is compared with few.
    int next = nowhere;
    int first_user = nowhere;
  };

  static constexpr static_shape moved(const static_shape& from, const axis_map& targets, int rank) {
    static_shape shape;
    for (int axis = 0; axis < rank; ++axis) shape.push(1);
    for (int axis = 0; axis < from.rank; ++axis) {
      if (targets[axis] != no_axis) shape.sizes[targets[axis]] = from[axis];
    }
    return shape;
  }

  constexpr bool is_same(int d, const derived_node& b, table<const int> inputs) const {
    const derived_node& a = nodes[d];
    if (a.is != b.is || a.from != b.from || a.k != b.k || a.type != b.type ||
        a.operands.count != inputs.size || a.number != b.number) {
      return false;
    }
    for (int k = 0; k < inputs.size; ++k) {
      if (operand(d, k) != inputs[k]) return false;
    }
    return a.shape.rank == b.shape.rank && same_axes(a.targets, b.targets) && a.sizes == b.sizes &&
           a.whole == b.whole;
  }

  graph formula_;
  growing_table<note> notes_;
  /// Leaves are listed by their `from`.
  growing_table<int> first_leaf_;
};

}  // namespace weft::detail
