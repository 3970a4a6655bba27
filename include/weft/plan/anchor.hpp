// Which producer gets the elementwise chain after it as its epilogue.
#pragma once

#include <weft/plan/reading.hpp>

namespace weft::detail {

class anchor_search {
 public:
  constexpr anchor_search(graph nodes, int root)
      : nodes_(nodes), root_(root), seen_(root + 1, {}) {}

  /// The last producer from `n` down whose elements match those of the root one to one.
  constexpr int find(int n, const reading& at) {
    const graph_node& self = nodes_[n];
    if (!self.has_producer || at.is_broadcast || at.is_opaque || seen_[n].by_find) return nowhere;
    seen_[n].by_find = true;
    // Storing a product that is also reduced lets the rest become a row chain.
    if (self.is(node_kind::producer)) return reduces(root_, n, false) ? nowhere : n;
    for (int k = self.arity - 1; k >= 0; --k) {
      const int operand = operand_of(nodes_, n, k);
      if (nodes_[operand].is_stored) continue;
      const int anchor = find(operand, descend(at, self, nodes_[operand]));
      if (anchor != nowhere) return anchor;
    }
    return nowhere;
  }

 private:
  /// So that no search goes through a shared node twice.
  struct visits {
    bool by_find = false;
    /// The producer that `reduces` last looked for here, outside and inside a reduction.
    list<int, 2> by_reduces{{nowhere, nowhere}};
  };

  /// Whether a reduction from `n` down reads what might be `producer`.
  constexpr bool reduces(int n, int producer, bool in_reduction) {
    const graph_node& self = nodes_[n];
    if (self.is(node_kind::producer)) {
      return in_reduction && self.op == nodes_[producer].op &&
             may_equal(self.shape, nodes_[producer].shape);
    }
    if (!self.has_reduction && !(in_reduction && self.has_producer)) return false;
    int& looked_for = seen_[n].by_reduces[in_reduction ? 1 : 0];
    if (looked_for == producer) return false;
    looked_for = producer;
    for (int k = 0; k < self.arity; ++k) {
      const bool inside = in_reduction || self.is(node_kind::reduction);
      const int operand = operand_of(nodes_, n, k);
      if (!nodes_[operand].is_stored && reduces(operand, producer, inside)) return true;
    }
    return false;
  }

  graph nodes_;
  int root_;
  growing_table<visits> seen_;
};

/// The producer whose epilogue can compute the map `root`, or `nowhere`.
constexpr int find_anchor(graph nodes, int root) {
  if (!nodes[root].has_producer) return nowhere;
  return anchor_search(nodes, root).find(root, whole_of(nodes[root]));
}

}  // namespace weft::detail
