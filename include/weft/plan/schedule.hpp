// Finishes a plan: finds work that may repeat, orders the stages, and names each kernel's pattern.
#pragma once

#include <weft/plan/planner.hpp>

namespace weft::detail {

class schedule : public planner {
 public:
  growing_table<int> memos;
  growing_table<planned_kernel> kernels;
  growing_table<int> order;

  constexpr explicit schedule(graph lowered) : planner(lowered) {
    find_forms();
    for (planned_stage& stage : stages) nominate_memos(stage);
    // A node comes after its operands, so the order of nodes is an order in which stages can run.
    // The result's own stage is the first, and must be the last to run.
    for (int n = 0; n < nodes.size; ++n) {
      for (int s = stages.size - 1; s >= 0; --s) {
        if (stages[s].node != n || stages[s].is_local) continue;
        if (stages[s].kind == stage_kind::source) order.add(s);
      }
      for (int k = drafts.size - 1; k >= 0; --k) {
        if (stages[drafts[k].root].node == n) add_kernel(k);
      }
    }
  }

 private:
  constexpr bool same_form(const planned_step& a, const planned_step& b) const {
    if (a.kind != b.kind) return false;
    if (a.kind == step_kind::load) {
      return operands[a.operands.first].type == operands[b.operands.first].type;
    }
    if (nodes[a.node].op != nodes[b.node].op || nodes[a.node].type != nodes[b.node].type) {
      return false;
    }
    int x = a.first_child;
    int y = b.first_child;
    while (x != nowhere && y != nowhere && steps[x].form == steps[y].form) {
      x = steps[x].next_sibling;
      y = steps[y].next_sibling;
    }
    return x == nowhere && y == nowhere;
  }

  constexpr void find_forms() {
    for (int i = 0; i < steps.size; ++i) {
      // A step comes after its children, and so does any of the same form.
      int form = steps[i].first_child == nowhere ? 0 : steps[steps[i].first_child].form;
      while (form < i && (steps[form].form != form || !same_form(steps[form], steps[i]))) ++form;
      steps[i].form = form;
    }
  }

  constexpr bool has_twin(int step, int kernel) const {
    for (const planned_stage& stage : stages) {
      if (stage.kernel != kernel) continue;
      for (int i = stage.steps.first; i < stage.steps.end(); ++i) {
        if (i != step && steps[i].form == steps[step].form) return true;
      }
    }
    return false;
  }

  constexpr void nominate_memos(planned_stage& stage) {
    stage.memos.first = memos.size;
    for (int i = stage.steps.first; i < stage.steps.end(); ++i) {
      const graph_node& n = nodes[steps[i].node];
      const bool is_costly =
          steps[i].kind == step_kind::apply && n.is(node_kind::map) && n.facts.cost >= costly;
      if (is_costly && has_twin(i, stage.kernel)) steps[i].memo = memos.add(i);
    }
    stage.memos.count = memos.size - stage.memos.first;
  }

  constexpr pattern pattern_of(stretch members, bool is_chained) const {
    int folds = 0;
    bool all_rows = true;
    for (int i = members.first; i < members.end(); ++i) {
      const planned_stage& stage = stages[order[i]];
      if (stage.kind == stage_kind::producer) return nodes[stage.node].facts.kernel;
      if (stage.kind != stage_kind::fold) continue;
      ++folds;
      all_rows &= leaves_rows(nodes[stage.space].shape, domain(stage.outer));
    }
    if (folds > 0) {
      return is_chained || (folds > 1 && all_rows) ? pattern::row_chain : pattern::reduce_epilogue;
    }
    const planned_stage& root = stages[order[members.end() - 1]];
    if (steps[root.root].kind != step_kind::load) return pattern::elementwise_chain;
    const int from = operands[root.operands.first].stage;
    if (from != nowhere && stages[from].is_local) return pattern::elementwise_chain;
    return from != nowhere && stages[from].kind == stage_kind::source ? pattern::gather
                                                                      : pattern::none;
  }

  constexpr void add_kernel(int k) {
    const int first = order.size;
    const int root = drafts[k].root;
    for (int n = 0; n <= stages[root].node && stages.size > 1; ++n) {
      for (int s = 0; s < stages.size; ++s) {
        if (stages[s].is_local && stages[s].kernel == k && stages[s].node == n) order.add(s);
      }
    }
    order.add(root);
    const stretch members{first, order.size - first};
    kernels.add({root, pattern_of(members, drafts[k].is_chained), members});
  }
};

}  // namespace weft::detail
