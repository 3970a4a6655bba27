// Finishes a plan: finds work that may repeat, orders the stages, and names each kernel's pattern.
#pragma once

#include <utility>

#include <weft/plan/planner.hpp>

namespace weft::detail {

class schedule : public planner {
 public:
  growing_table<int> memos;
  growing_table<planned_kernel> kernels;
  growing_table<int> order;

  constexpr explicit schedule(graph lowered)
      : planner(lowered),
        first_local_(drafts.size, nowhere),
        next_local_(stages.size, nowhere),
        uses_(steps.size, 0) {
    find_forms();
    // A node comes after its operands, so the order of nodes is an order in which stages can run.
    for (int n = nodes.size - 1; n >= 0; --n) {
      for (int s = newest_stage[n]; s != nowhere; s = older_stage[s]) {
        if (stages[s].is_local) next_local_[s] = std::exchange(first_local_[stages[s].kernel], s);
      }
    }
    // The result's own stage is the oldest, and must be the last to run.
    for (const int newest : newest_stage) {
      for (int s = newest; s != nowhere; s = older_stage[s]) {
        if (stages[s].kind == stage_kind::source) order.add(s);
      }
      for (int s = newest; s != nowhere; s = older_stage[s]) {
        if (stages[s].kind != stage_kind::source && !stages[s].is_local)
          add_kernel(stages[s].kernel);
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

  /// A form is named by its first step. Forms are listed by the newest form among their children,
  /// so that a step is compared with few.
  constexpr void find_forms() {
    growing_table<int> first(steps.size + 1, nowhere);
    growing_table<int> next(steps.size, nowhere);
    for (int i = 0; i < steps.size; ++i) {
      int newest = nowhere;
      for (int child = steps[i].first_child; child != nowhere; child = steps[child].next_sibling) {
        if (steps[child].form > newest) newest = steps[child].form;
      }
      int form = first[newest + 1];
      while (form != nowhere && !same_form(steps[form], steps[i])) form = next[form];
      if (form == nowhere) next[i] = std::exchange(first[newest + 1], i);
      steps[i].form = form == nowhere ? i : form;
    }
  }

  constexpr void count_forms(table<int> members, int change) {
    for (const int s : members) {
      for (const planned_step& step : stages[s].steps.of(steps)) uses_[step.form] += change;
    }
  }

  constexpr void nominate_memos(planned_stage& stage) {
    stage.memos.first = memos.size;
    for (int i = stage.steps.first; i < stage.steps.end(); ++i) {
      if (steps[i].kind != step_kind::apply || uses_[steps[i].form] == 1) continue;
      const graph_node& n = nodes[steps[i].node];
      if (n.is(node_kind::map) && n.facts.cost >= costly) steps[i].memo = memos.add(i);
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
    for (int s = first_local_[k]; s != nowhere; s = next_local_[s]) order.add(s);
    order.add(root);
    const stretch members{first, order.size - first};
    kernels.add({root, pattern_of(members, drafts[k].is_chained), members});

    count_forms(members.of(order), 1);
    for (const int s : members.of(order)) nominate_memos(stages[s]);
    count_forms(members.of(order), -1);
  }

  /// The local stages of each kernel, as a list in the order in which they run.
  growing_table<int> first_local_;
  growing_table<int> next_local_;
  /// For each form, how many steps of the current kernel have it.
  growing_table<int> uses_;
};

}  // namespace weft::detail
