// Finds steps and stages that compute the same values. Types cannot tell whether two tensors are
// the same, so this is known only once they are bound.
#pragma once

#include <cstring>

#include <weft/bind/bound.hpp>
#include <weft/runtime/workspace.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class twin_finder {
 public:
  twin_finder(workspace& space, const plan& planned)
      : planned_(planned), known_(space.array<known_twin>(planned.shared.size)) {}

  /// Whether step `i` of stage `a` and step `j` of stage `b` are equal at every index.
  bool same_steps(const bound_stage& a, int i, const bound_stage& b, int j) const {
    return planned_.steps[i].form == planned_.steps[j].form &&
           same_sizes(a.shape, a.rank, b.shape, b.rank) && same_inputs(a, i, b, j);
  }

  bool same_results(const bound_stage& a, const bound_stage& b) const {
    return a.planned->kind == b.planned->kind && a.planned->type == b.planned->type &&
           same_steps(a, a.planned->root, b, b.planned->root);
  }

 private:
  /// Remembering this for shared steps keeps the comparison linear.
  struct known_twin {
    int step = nowhere;
  };

  /// The steps have one form.
  WEFT_SETUP bool same_inputs(const bound_stage& a, int i, const bound_stage& b, int j) const {
    const planned_step& x = planned_.steps[i];
    const planned_step& y = planned_.steps[j];
    if (i == j || (x.shared != nowhere && known_[x.shared].step == j)) return true;
    if (x.kind == step_kind::load) {
      return same_elements(a.operands[x.entry - a.planned->operands.first],
                           b.operands[y.entry - b.planned->operands.first]);
    }
    if (!same_state(a.context->runtime_nodes, x.node, y.node)) return false;
    for (int k = 0; k < x.inputs.count; ++k) {
      if (!same_inputs(a, input_of(planned_, i, k), b, input_of(planned_, j, k))) return false;
    }
    if (x.shared != nowhere) known_[x.shared].step = j;
    return true;
  }

  static bool same_elements(const bound_operand& x, const bound_operand& y) {
    return x.has_memory_of(y) && same_sizes(x.shape, x.rank, y.shape, y.rank) &&
           same_sizes(x.strides.begin(), x.rank, y.strides.begin(), y.rank);
  }

  bool same_state(const runtime_node* runtime_nodes, int m, int n) const {
    const int size = planned_.nodes[m].state_bytes;
    if (m == n || size == 0) return true;
    return size > 0 && std::memcmp(runtime_nodes[m].data, runtime_nodes[n].data,
                                   static_cast<std::size_t>(size)) == 0;
  }

  const plan& planned_;
  table<known_twin> known_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
