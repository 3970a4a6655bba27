// The rule for repeated work: where a value that is needed several times is kept.
//
// - Within a stage, a named value is one step, and stays in a register.
// - Any other stage computes it anew, which costs less than memory does. Only its costly operations
//   wait in cache for a later stage of their pass, as memos.
// - It is stored where that would repeat too much: a costly value that is broadcast or that outputs
//   of different shapes need, and a long one with many readers. It then still stays in cache, if
//   its pass can join its readers' kernel.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/plan/reading.hpp>

namespace weft::detail {

constexpr bool is_costly(const graph_node& n) { return n.facts.cost >= built_tuning.costly; }

/// Whether to keep a value that would be computed many times over, or in several passes.
constexpr bool is_worth_keeping(const graph_node& n) { return n.is_heavy() || n.has_costly; }

/// Likewise for one of `length` steps, that `readers` would each compute.
constexpr bool is_worth_keeping(index_t length, index_t readers) {
  return (readers - 1) * length > built_tuning.most_repeated_steps;
}

/// Fills in what a node does, from its operands.
constexpr void summarise(table<graph_node> nodes, graph_node& self) {
  self.has_reduction = self.is(node_kind::reduction);
  self.has_producer = self.is(node_kind::producer);
  if (!self.is_inlined()) return;
  self.has_costly = is_costly(self) || self.facts.is_worth_keeping;
  for (int child = self.first_child; child != nowhere; child = nodes[child].next_sibling) {
    const graph_node& operand = nodes[nodes[child].value];
    if (operand.is_stored) continue;
    self.has_reduction |= operand.has_reduction;
    self.has_producer |= operand.has_producer;
    self.has_costly |= operand.has_costly;
  }
}

/// Lists the outputs below node `n` from `next` on, and returns the end.
constexpr graph_output* list_outputs(table<graph_node> nodes, int n, graph_output* next) {
  if (!nodes[n].is(node_kind::outputs)) {
    next->node = n;
    return next + 1;
  }
  if (nodes[n].facts.is_one_call) next->of_one_call = nodes[n].arity;
  for (int child = nodes[n].first_child; child != nowhere; child = nodes[child].next_sibling) {
    next = list_outputs(nodes, nodes[child].value, next);
  }
  return next;
}

/// The last reduction or producer that node `n` is computed from, or `nowhere`.
constexpr int heavy_part(table<graph_node> nodes, int n) {
  if (!nodes[n].is_heavy()) return nowhere;
  while (nodes[n].is_inlined()) {
    for (int child = nodes[n].first_child; child != nowhere; child = nodes[child].next_sibling) {
      if (nodes[nodes[child].value].is_heavy()) n = nodes[child].value;
    }
  }
  return n;
}

/// Whether two outputs may have one shape, and would loop over it in the same way.
constexpr bool suit_one_stage(table<graph_node> nodes, int a, int b) {
  const static_shape& shape = nodes[a].shape;
  if (!may_equal(shape, nodes[b].shape) || shape.long_axes() != nodes[b].shape.long_axes()) {
    return false;
  }
  const int x = heavy_part(nodes, a);
  const int y = heavy_part(nodes, b);
  if (x == nowhere || y == nowhere) return x == y;
  if (nodes[a].is(node_kind::reshape) || nodes[b].is(node_kind::reshape)) return false;
  if (!nodes[x].is(node_kind::reduction) || !nodes[y].is(node_kind::reduction)) return x == y;
  return same_axes(nodes[x].facts.targets, nodes[y].facts.targets);
}

constexpr void group_outputs(table<graph_node> nodes, table<graph_output> outputs) {
  growing_table<int> first_member;
  growing_table<int> members;
  for (graph_output& output : outputs) {
    if (output.is_kept) continue;
    while (output.group < members.size &&
           (members[output.group] == max_stage_outputs ||
            !suit_one_stage(nodes, first_member[output.group], output.node))) {
      ++output.group;
    }
    if (output.group == members.size) {
      first_member.add(output.node);
      members.add(0);
    }
    ++members[output.group];
  }
}

/// Counts who would compute each node. A reader is a stage, or a view within one. Readers and
/// groups are bits, which are used again after 64: that can only make a choice less good.
class readership {
 public:
  constexpr readership(table<graph_node> nodes, table<graph_output> outputs)
      : nodes_(nodes), of_(nodes.size, {}) {
    for (const graph_output& output : outputs) {
      if (output.is_kept) continue;
      weights_[output.group % 64] = 1;
      next_ = static_cast<int>(greater(next_, output.group + 1));
      const bits group = bits{1} << output.group % 64;
      add_user(output.node, group, group);
    }
    for (int n = nodes.size - 1; n >= 0; --n) {
      if (of_[n].groups == 0 || nodes[n].arity == 0) continue;
      const bits readers = nodes[n].is(node_kind::map) ? of_[n].readers : new_reader(n);
      for (int child = nodes[n].first_child; child != nowhere; child = nodes[child].next_sibling) {
        add_user(nodes[child].value, readers, of_[n].groups);
        of_[nodes[child].value].is_broadcast |=
            nodes[n].is_inlined() && std::popcount(nodes[child].shape.long_axes()) <
                                         std::popcount(nodes[n].shape.long_axes());
      }
    }
  }

  /// Call it for each node in order, once that has been summarised.
  constexpr bool should_store(int n) {
    const graph_node& self = nodes_[n];
    // Keeping a row's mean, say, leaves the wide values that read it cheap to compute again.
    const bool is_narrow = of_[n].is_broadcast && nodes_.back().facts.shares_all;
    if ((self.is_shared || is_narrow) && std::popcount(of_[n].groups) > 1 && is_worth_keeping(self))
      return true;
    if (!self.is_inlined()) return false;
    for (int child = self.first_child; child != nowhere; child = nodes_[child].next_sibling) {
      const graph_node& operand = nodes_[nodes_[child].value];
      const usage& below = of_[operand.value];
      if (operand.is_stored) continue;
      of_[n].own_steps += operand.is_shared ? 0 : below.own_steps;
      of_[n].shared_steps = greater(of_[n].shared_steps,
                                    below.shared_steps + (operand.is_shared ? below.own_steps : 0));
    }
    return self.is_shared && is_worth_keeping(of_[n].own_steps + of_[n].shared_steps, count(n));
  }

 private:
  using bits = std::uint64_t;

  struct usage {
    bits readers = 0;
    bits groups = 0;
    /// The steps that only this node needs, and the longest chain of shared ones below those.
    index_t own_steps = 1;
    index_t shared_steps = 0;
    bool is_broadcast = false;
  };

  constexpr void add_user(int n, bits readers, bits groups) {
    nodes_[n].is_shared = of_[n].groups != 0;
    of_[n].readers |= readers;
    of_[n].groups |= groups;
  }

  constexpr bits new_reader(int n) {
    const int bit = next_++ % 64;
    weights_[bit] = nodes_[n].is_view() ? count(n) : 1;
    return bits{1} << bit;
  }

  constexpr index_t count(int n) const {
    index_t total = 0;
    for (bits left = of_[n].readers; left != 0; left &= left - 1) {
      total += weights_[std::countr_zero(left)];
    }
    return lesser(total, built_tuning.most_repeated_steps + 2);
  }

  table<graph_node> nodes_;
  growing_table<usage> of_;
  list<index_t, 64> weights_{};
  int next_ = 0;
};

/// Finds the outputs, and which nodes are shared or stored.
constexpr void decide_sharing(table<graph_node> nodes, table<graph_output> outputs) {
  list_outputs(nodes, nodes.back().value, outputs.begin());
  bool has_names = false;
  for (graph_node& n : nodes) {
    summarise(nodes, n);
    has_names |= n.is(node_kind::ref);
  }
  if (outputs.size > 1) group_outputs(nodes, outputs);
  if (!has_names) return;
  readership readers(nodes, outputs);
  for (int n = 0; n < nodes.size; ++n) {
    if (nodes[n].value != n) continue;
    summarise(nodes, nodes[n]);
    nodes[n].is_stored = readers.should_store(n);
  }
}

}  // namespace weft::detail
