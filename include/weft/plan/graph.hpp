// The nodes of a formula as a flat list, operands before their users. A value that has a name is
// one node with several users.
#pragma once

#include <cstdint>

#include <weft/base/table.hpp>
#include <weft/expr/facts.hpp>

namespace weft::detail {

inline constexpr int nowhere = -1;

struct graph_node {
  node_facts facts;
  dtype type = dtype::f32;
  static_shape shape;
  /// The first node whose operation has the same type.
  int op = 0;
  /// A `let`: the `op` of its references.
  int binds = nowhere;
  /// The size of the operation object: 0 if it holds nothing, -1 if its bytes cannot be compared.
  int state_bytes = 0;
  int arity = 0;
  int first_child = nowhere;
  int next_sibling = nowhere;
  /// The node that computes this one's value: itself, unless it is a `let` or a `ref`.
  int value = 0;
  /// It is a 16-bit float whose values may need a `float`, having been computed in one.
  bool is_unrounded = false;

  // ---- Set by sharing.hpp

  /// It has several users.
  bool is_shared = false;
  /// It is computed by a pass of its own, and all its users load it.
  bool is_stored = false;
  /// It is an output that `is_kept`, so its users get it from a stage of its own.
  bool is_kept = false;
  /// What it or a node below it does, not looking past reductions, producers, pickers and what
  /// `is_stored`.
  bool has_reduction = false;
  bool has_producer = false;
  bool has_costly = false;

  constexpr bool is(node_kind kind) const { return facts.kind == kind; }
  constexpr bool is_view() const { return is(node_kind::view) || is(node_kind::reshape); }
  /// Whether its users can compute it element by element.
  constexpr bool is_inlined() const { return is(node_kind::map) || is_view(); }
  constexpr bool is_heavy() const { return has_reduction || has_producer; }
  /// The narrowest type that holds its values.
  constexpr dtype exact_type() const { return is_unrounded ? dtype::f32 : type; }
};

using graph = table<const graph_node>;

/// The node that computes operand `k` of node `n`.
constexpr int operand_of(graph nodes, int n, int k) {
  int child = nodes[n].first_child;
  for (; k > 0; --k) child = nodes[child].next_sibling;
  return nodes[child].value;
}

/// Whether nodes that look alike may prove to be one. They do not if the graph shows all that is.
constexpr bool expects_twins(graph nodes) { return !nodes.back().facts.shares_all; }

/// One of the results that a formula is evaluated for.
struct graph_output {
  int node = 0;
  /// Outputs of one group are computed by one stage, if their sizes turn out equal.
  int group = 0;
  /// If the outputs from this one on come from one call of a function, how many those are.
  int of_one_call = 1;
  /// Other outputs read it, and its destination is new and row-major. The stage that computes it
  /// for them fills that too, and it belongs to no group.
  bool is_kept = false;
};

/// A stage numbers its outputs by the bits of an `output_set`.
using output_set = std::uint32_t;
inline constexpr int max_stage_outputs = 32;

}  // namespace weft::detail
