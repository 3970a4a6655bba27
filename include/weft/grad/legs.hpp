// Hands a part of a backward plan to the planner, as a graph like that of any formula.
#pragma once

#include <weft/expr/reshape.hpp>
#include <weft/grad/differentiator.hpp>
#include <weft/grad/dual.hpp>

namespace weft::detail {

struct leg_output {
  /// Among the deposits, which come first, or else among the forward values.
  int index = 0;
  bool is_value = false;
  dtype type = dtype::f32;
  /// Its node in the leg's graph, and whether another output reads that.
  int node = 0;
  bool is_read = false;
};

constexpr bool is_computed_by(const forward_value& value, int leg) {
  return leg == saving_forward ? value.leg == whole_forward && value.is_saved : value.leg == leg;
}

class leg_graph {
 public:
  constexpr leg_graph(const backward_plan& p, int leg) : plan_(p), places_(p.nodes.size, nowhere) {
    growing_table<int> roots;
    for (int i = 0; i < p.deposits.size; ++i) {
      const int value = p.deposits[i].output;
      if (p.deposits[i].leg != leg || value == nowhere) continue;
      outputs.add({i, false, p.nodes[value].type});
      roots.add(value);
    }
    for (int i = 0; i < p.values.size; ++i) {
      if (!is_computed_by(p.values[i], leg)) continue;
      outputs.add({i, true, p.values[i].type});
      roots.add(p.values[i].value);
    }
    for (const int root : roots) places_[root] = 0;
    for (int d = p.nodes.size - 1; d >= 0; --d) {
      if (places_[d] == nowhere) continue;
      for (const int input : p.nodes[d].operands.of(p.operands)) places_[input] = 0;
    }
    for (int d = 0; d < p.nodes.size; ++d) {
      if (places_[d] != nowhere)
        places_[d] = add(describe(d), d, p.nodes[d].operands.of(p.operands));
    }
    for (int i = 0; i < roots.size; ++i) {
      outputs[i].node = places_[roots[i]];
      outputs[i].is_read = work_[outputs[i].node].has_user;
    }
    add({{.kind = node_kind::outputs, .shares_all = true}, dtype::boolean, {}}, nowhere,
        {roots.items, roots.size});
  }

  growing_table<graph_node> nodes;
  /// The derived node of each, if it has one.
  growing_table<int> origins;
  growing_table<leg_output> outputs;

 private:
  struct work {
    /// Of the node and of the maps below it.
    int cost = 0;
    bool has_fold = false;
    bool has_user = false;
  };

  /// A node can be the child of one other, so any further user gets a `ref` to it.
  constexpr int add(graph_node self, int origin, table<const int> inputs) {
    self.arity = inputs.size;
    self.first_child = self.next_sibling = nowhere;
    work own{self.facts.cost, !self.is_inlined() && inputs.size > 0};
    for (int k = inputs.size - 1; k >= 0; --k) {
      int child = places_[inputs[k]];
      own.cost = self.is_inlined() ? own.cost + repeated_cost(child, self) : 0;
      own.has_fold |= work_[child].has_fold;
      if (std::exchange(work_[child].has_user, true)) {
        graph_node ref{{node_kind::ref}, nodes[child].type, nodes[child].shape};
        ref.value = child;
        child = append(ref, nowhere, {});
      }
      nodes[child].next_sibling = std::exchange(self.first_child, child);
    }
    return append(self, origin, own);
  }

  /// What computing `operand` adds to each element of `user`. One that is broadcast, and costs as
  /// much as a division, is computed apart instead.
  constexpr int repeated_cost(int operand, const graph_node& user) {
    const int cost = static_cast<int>(lesser(work_[operand].cost, ops::divide::cost));
    const int axes = std::popcount(nodes[operand].shape.long_axes());
    if (cost < ops::divide::cost || axes >= std::popcount(user.shape.long_axes())) return cost;
    while (nodes[operand].is_view()) operand = nodes[nodes[operand].first_child].value;
    nodes[operand].facts.is_worth_keeping = true;
    nodes[operand].facts.is_hoisted |= axes <= 1 && !work_[operand].has_fold;
    return 0;
  }

  constexpr int append(const graph_node& self, int origin, work done) {
    origins.add(origin);
    work_.add(done);
    const int n = nodes.add(self);
    resolve(nodes, n);
    return n;
  }

  constexpr graph_node describe(int d) {
    const derived_node& own = plan_.nodes[d];
    graph_node self{facts_of(own), own.type, own.shape, op_of(d)};
    if (own.is == recipe::forward) {
      self.state_bytes = plan_.formula.nodes[own.from].state_bytes;
    } else if (own.is == recipe::function_slope) {
      self.state_bytes = plan_.formula.nodes[own.from].state_bytes == 0 ? 0 : sizeof(void*);
    } else if (self.is(node_kind::scalar)) {
      self.state_bytes = static_cast<int>(bytes_of(own.type));
    }
    // Its leaves are copies, which may be large.
    self.facts.is_fixed = false;
    return self;
  }

  constexpr node_facts facts_of(const derived_node& d) const {
    switch (d.is) {
      case recipe::forward: return plan_.formula.nodes[d.from].facts;
      case recipe::number:
      case recipe::count:
      case recipe::share: return {node_kind::scalar};
      case recipe::basic: return basic_ops::facts[d.k];
      case recipe::slope:
      case recipe::function_slope: return plan_.formula.rule(d.from).slope_facts;
      case recipe::view:
      case recipe::part: return {node_kind::view, "view", 0, d.targets, d.is == recipe::view};
      case recipe::fold: return {node_kind::reduction, d.k == 2 ? "prod" : "sum", 1, d.targets};
      case recipe::product: return matmul_op::facts;
      case recipe::rows: return reshape_op::facts;
      default: return {.kind = node_kind::leaf, .is_often_broadcast = d.is == recipe::prior};
    }
  }

  /// For `graph_node::op`: the first derived node with the same operation.
  constexpr int op_of(int d) {
    const derived_node& own = plan_.nodes[d];
    if (own.operands.count == 0) return 0;
    const auto forward_op = [&](const derived_node& x) {
      return x.from == nowhere ? nowhere : plan_.formula.nodes[x.from].op;
    };
    for (const int first : ops_) {
      const derived_node& other = plan_.nodes[first];
      if (other.is == own.is && other.k == own.k && forward_op(other) == forward_op(own) &&
          same_axes(other.targets, own.targets)) {
        return first;
      }
    }
    return ops_[ops_.add(d)];
  }

  const backward_plan& plan_;
  growing_table<int> places_;
  growing_table<work> work_;
  growing_table<int> ops_;
};

struct leg_sizes {
  int nodes, outputs;
};

constexpr leg_sizes measure_leg(const backward_plan& p, int leg) {
  const leg_graph made(p, leg);
  return {made.nodes.size, made.outputs.size};
}

template <leg_sizes N>
struct frozen_leg {
  frozen_table<graph_node, N.nodes> nodes;
  frozen_table<int, N.nodes> origins;
  frozen_table<leg_output, N.outputs> outputs;
  list<graph_output, N.outputs> wanted{};
};

template <leg_sizes N>
consteval frozen_leg<N> make_leg(const backward_plan& p, int leg) {
  const leg_graph made(p, leg);
  frozen_leg<N> frozen{made.nodes, made.origins, made.outputs};
  const table<graph_node> nodes{frozen.nodes.items.begin(), N.nodes};
  const auto can_keep = [&](int i) {
    const graph_node& n = nodes[made.outputs[i].node];
    bool can = made.outputs[i].is_value && n.type == compute_type(n.type) && !n.is_view() &&
               !n.is(node_kind::picker);
    for (int j = 0; j < i; ++j) can &= made.outputs[j].node != made.outputs[i].node;
    return can;
  };
  for (int i = 0; i < N.outputs; ++i) {
    if (made.outputs[i].is_read && can_keep(i) && p.values[made.outputs[i].index].is_narrow)
      frozen.wanted[i].is_kept = nodes[made.outputs[i].node].is_kept = true;
  }
  decide_sharing(nodes, {frozen.wanted.begin(), N.outputs});
  for (int i = 0; i < N.outputs; ++i)
    frozen.wanted[i].is_kept |= nodes[made.outputs[i].node].is_stored && can_keep(i);
  return frozen;
}

template <class Op, class T>
struct typed_op {
  using op = Op;
  using value_type = T;
};

template <int K, class... Inputs, class Op, class... A>
map_op<ops::slope<Op, K, sizeof...(A)>, Inputs...> slope_op_of(const map_op<Op, A...>*);
template <int K, class... Inputs, class F, class... A>
vector_function_op<slope_of<F, K>, A...> slope_op_of(const vector_function_op<F, A...>*);

/// The `entry` of derived node `D`, as far as kernels need it.
template <class Differentiated, int D, int... K>
constexpr auto derived_entry(std::integer_sequence<int, K...> /*operands*/) {
  constexpr const backward_plan& p = Differentiated::value;
  constexpr derived_node d = p.nodes[D];
  using T = type_of<d.type>;
  if constexpr (d.is == recipe::basic) {
    using Op = decltype(entry_in<d.k>(static_cast<const basic_ops*>(nullptr)));
    return typed_op<
        map_op<Op, type_of<compute_type(p.nodes[p.operands[d.operands.first + K]].type)>...>, T>{};
  } else if constexpr (d.is == recipe::fold) {
    using Sum = std::conditional_t<d.k == 1, folds::sum_of_products, folds::sum>;
    return typed_op<reduction_op<std::conditional_t<d.k == 2, folds::prod, Sum>, axis_map{}>, T>{};
  } else if constexpr (d.is == recipe::product) {
    return typed_op<matmul_op, T>{};
  } else {
    using forward = typename Differentiated::formula::template entry_at<d.from>;
    if constexpr (d.is == recipe::forward) {
      return forward{};
    } else {
      using Op =
          decltype(slope_op_of<
                   d.k, type_of<compute_type(p.nodes[p.operands[d.operands.first + K]].type)>...>(
              static_cast<const typename forward::op*>(nullptr)));
      return typed_op<Op, T>{};
    }
  }
}

/// A leg that has outputs, with the members of `planned`.
template <class Differentiated, int Leg>
struct planned_leg {
  static constexpr leg_sizes sizes = measure_leg(Differentiated::value, Leg);
  static constexpr frozen_leg<sizes> leg = make_leg<sizes>(Differentiated::value, Leg);
  static constexpr plan_sizes counts = measure(leg.nodes, {leg.wanted.begin(), sizes.outputs});
  static constexpr frozen_plan<counts> tables =
      make_plan<counts>(leg.nodes, {leg.wanted.begin(), sizes.outputs});
  static constexpr plan value = tables.over(leg.nodes);

  template <int Node, int D = leg.origins.items[Node]>
  using entry_at = decltype(derived_entry<Differentiated, D>(
      std::make_integer_sequence<int, Differentiated::value.nodes[D].operands.count>()));
};

}  // namespace weft::detail
