// Walks a formula from its results down, and decides which gradients are stored, and in which leg.
#pragma once

#include <weft/grad/chain_rule.hpp>
#include <weft/plan/plan_of.hpp>

namespace weft::detail {

class differentiator : public chain_rule {
 public:
  constexpr differentiator(const ruled_graph& given, bool guesses, occasion when)
      : chain_rule(given, guesses, when), waiting_(given.nodes.size, {}) {
    for (int n = 0; n < roles.size; ++n) roles[n].is_active = is_active(n);
    counts.sums = formula.results.size;
    for (int k = 0; k < formula.results.size; ++k) {
      // One of several results may get no gradient, and must then add nothing.
      const int n = values[k].from;
      flow seed = from_sum(k, n, 0, formula.results.size > 1);
      if (when == occasion::as_loss) seed.value = number(type_of_flow(seed), 1);
      if (roles[n].is_active) send(seed, n);
      roles[n].reached_by |= std::uint64_t{1} << k % 64;
    }
    for (int n = roles.size - 1; n >= 0; --n) {
      for (int k = 0; k < formula.nodes[n].arity && roles[n].is_active; ++k) {
        if (passes_to(n, k)) roles[operand_of_formula(n, k)].reached_by |= roles[n].reached_by;
      }
    }
    for (int n = roles.size - 1; n >= 0 && counts.refused == nowhere; --n) {
      if (waiting_[n].first != nowhere || waiting_[n].has_deposits) visit(n);
    }
    if (is_joint()) counts.legs = join_result(counts.legs);
  }

  growing_table<deposit> deposits;
  backward_counts counts;

 private:
  /// What has reached a node.
  struct inbox {
    int first = nowhere;
    /// The first leg that has all of its gradient.
    int leg = 0;
    bool has_deposits = false;
    bool is_masked = false;
  };

  constexpr bool passes_to(int n, int k) const {
    return roles[operand_of_formula(n, k)].is_active && !formula.rule(n).is_flat(k);
  }

  constexpr bool is_active(int n) const {
    const graph_node& self = formula.nodes[n];
    if (self.value != n || kind_of(self.type) < type_kind::floating) return false;
    bool found = self.facts.is_variable && !self.facts.detaches;
    for (int k = 0; k < self.arity && !found; ++k) found = passes_to(n, k);
    return found;
  }

  constexpr bool has_rule(int n) const {
    const node_rule& rule = formula.rule(n);
    for (int k = 0; k < formula.nodes[n].arity; ++k) {
      const bool is_left_out =
          rule.kind == rule_kind::missing ||
          (rule.kind == rule_kind::adjoint && (rule.differentiates >> k & 1U) == 0) ||
          is_complex(formula.nodes[operand_of_formula(n, k)].type);
      if (is_left_out && passes_to(n, k)) return false;
    }
    return true;
  }

  constexpr flow from_sum(int sum, int n, int leg, bool is_masked) {
    const graph_node& self = formula.nodes[n];
    return {add({recipe::sum, compute_type(self.type), self.shape, n, sum}), frames[n], leg,
            is_masked};
  }

  constexpr void send(flow g, int n) {
    waiting_[n].leg = static_cast<int>(greater(waiting_[n].leg, g.leg));
    for (int f = waiting_[n].first; f != nowhere; f = flows_[f].next) {
      if (flows_[f].value != g.value || flows_[f].sizes != g.sizes || flows_[f].leg != g.leg)
        continue;
      flows_[f].scale += g.scale;
      flows_[f].is_masked |= g.is_masked;
      return;
    }
    g.next = waiting_[n].first;
    waiting_[n].first = flows_.add(g);
  }

  /// Adds together the flows into a node, as far as they can be.
  constexpr void combine(int n) {
    for (int f = waiting_[n].first; f != nowhere; f = flows_[f].next) {
      // Only a sum is gone after its leg.
      for (int other = waiting_[n].first; other != nowhere; other = flows_[other].next) {
        if (is_in_memory(flows_[f].value) && nodes[flows_[f].value].is != recipe::sum)
          flows_[f].leg = static_cast<int>(greater(flows_[f].leg, flows_[other].leg));
      }
    }
    for (int f = waiting_[n].first; f != nowhere; f = flows_[f].next) {
      for (int before = f; flows_[before].next != nowhere;) {
        const flow other = flows_[flows_[before].next];
        if (can_add(flows_[f], other, n)) {
          flows_[before].next = other.next;
          flows_[f] = added(flows_[f], other, n);
        } else {
          before = flows_[before].next;
        }
      }
    }
  }

  /// Notes that something adds to the sum of node `n`, which is complete for `leg` at the earliest.
  constexpr void expect(int n, int leg, bool is_masked) {
    inbox& own = waiting_[n];
    own.leg = static_cast<int>(greater(own.leg, leg));
    own.is_masked |= is_masked;
    if (std::exchange(own.has_deposits, true)) return;
    if (formula.nodes[n].facts.is_variable) {
      roles[n].edge = counts.edges++;
    } else {
      roles[n].sum = counts.sums++;
    }
  }

  constexpr void make_deposit(flow g, int target, int base) {
    g = unscaled(g);
    const derived_node value = nodes[g.value];
    deposit made{g.leg, target, base, g.sizes, g.value};
    for (int i = 0; i < deposits.size && target != base; ++i) {
      deposit& other = deposits[i];
      if (other.value != g.value || other.output == nowhere || other.target == other.base ||
          other.sizes != g.sizes || other.leg != g.leg)
        continue;
      other.has_followers = true;
      made.leader = i;
    }
    if (!is_in_memory(g.value) && made.leader == nowhere) {
      const int prior = add(
          {recipe::prior, compute_type(value.type), known_shape(g.sizes), target, deposits.size});
      made.output = plus(prior, g.value);
    }
    deposits.add(made);
    counts.legs = static_cast<int>(greater(counts.legs, g.leg + 1));
    expect(base, g.leg + 1, g.is_masked);
  }

  /// The node whose sum a window lies on. Under a reshape, that must be row-major.
  constexpr int base_of(int window) const {
    int n = window;
    while (formula.nodes[n].is(node_kind::view)) n = operand_of_formula(n, 0);
    return formula.nodes[n].is(node_kind::reshape) ? operand_of_formula(n, 0) : n;
  }

  /// The whole gradient of a node, as one flow. Parts that come from earlier legs, or that cannot
  /// be added in a kernel, meet in its sum.
  constexpr flow gathered(int n, bool must_store) {
    inbox& own = waiting_[n];
    flow kept;
    for (int f = own.first; f != nowhere && !must_store; f = flows_[f].next) {
      if (flows_[f].leg < own.leg) continue;
      must_store = kept.value != nowhere;
      kept = flows_[f];
    }
    for (int f = own.first; f != nowhere; f = flows_[f].next) {
      if (must_store || flows_[f].leg < kept.leg || kept.value == nowhere)
        make_deposit(flows_[f], n, n);
    }
    if (!own.has_deposits) return kept;
    roles[n].leg = own.leg;
    const flow stored = from_sum(roles[n].sum, n, own.leg, own.is_masked);
    return must_store || kept.value == nowhere ? stored : added(stored, kept, n);
  }

  constexpr void visit(int n) {
    const graph_node& self = formula.nodes[n];
    const rule_kind kind = formula.rule(n).kind;
    if (!has_rule(n)) {
      counts.refused = n;
      return;
    }
    combine(n);
    flow g = gathered(n, self.facts.is_variable || kind == rule_kind::product ||
                             kind == rule_kind::concat || kind == rule_kind::adjoint);
    if (kind == rule_kind::adjoint) return plan_adjoint(n, g.leg);
    if (kind == rule_kind::window) {
      // What a slice leaves out gets 0.
      g.is_masked |= self.is(node_kind::view);
      return make_deposit(g, n, base_of(n));
    }
    for (int k = 0; k < self.arity; ++k) {
      if (passes_to(n, k)) send(through(g, n, k), operand_of_formula(n, k));
    }
  }

  constexpr void plan_adjoint(int n, int leg) {
    const node_rule& rule = formula.rule(n);
    roles[n].runs_adjoint = true;
    counts.legs = static_cast<int>(greater(counts.legs, leg + 1));
    if (rule.reads_result) keep(n);
    for (int k = 0; k < formula.nodes[n].arity; ++k) {
      if ((rule.reads >> k & 1U) != 0) keep(operand_of_formula(n, k));
      if (passes_to(n, k)) expect(operand_of_formula(n, k), leg, true);
    }
  }

  growing_table<flow> flows_;
  growing_table<inbox> waiting_;
};

struct backward_sizes {
  int roles, nodes, operands, deposits, values, same_nodes, same_sizes;
};

constexpr backward_sizes measure_backward(const ruled_graph& formula, bool guesses, occasion when) {
  const differentiator d(formula, guesses, when);
  return {d.roles.size,  d.nodes.size,         d.operands.size,  d.deposits.size,
          d.values.size, d.guess.matches.size, d.same_sizes.size};
}

template <backward_sizes N>
struct frozen_backward {
  frozen_table<node_role, N.roles> roles;
  frozen_table<derived_node, N.nodes> nodes;
  frozen_table<int, N.operands> operands;
  frozen_table<deposit, N.deposits> deposits;
  frozen_table<forward_value, N.values> values;
  frozen_table<match, N.same_nodes> same_nodes;
  frozen_table<match, N.same_sizes> same_sizes;
  backward_counts counts;
};

template <backward_sizes N>
consteval frozen_backward<N> make_backward(const ruled_graph& formula, bool guesses,
                                           occasion when) {
  const differentiator d(formula, guesses, when);
  return {d.roles,  d.nodes,         d.operands,   d.deposits,
          d.values, d.guess.matches, d.same_sizes, d.counts};
}

/// The backward plan of a `ruled` formula.
template <class Ruled, bool Guesses, occasion When>
struct differentiated {
  using formula = Ruled;
  static constexpr backward_sizes sizes = measure_backward(Ruled::value, Guesses, When);
  static constexpr frozen_backward<sizes> tables =
      make_backward<sizes>(Ruled::value, Guesses, When);
  static constexpr backward_plan value{Ruled::value,      tables.roles,      tables.nodes,
                                       tables.operands,   tables.deposits,   tables.values,
                                       tables.same_nodes, tables.same_sizes, tables.counts};
};

}  // namespace weft::detail
