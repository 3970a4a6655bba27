// Finds the folds of a pass that need none of each other's results, such as the three sums of a
// cosine similarity. These *siblings* can share one sweep over their rows.
#pragma once

#include <utility>

#include <weft/plan/draft.hpp>

namespace weft::detail {

/// Each sibling keeps its running totals in registers, so more would gain little.
inline constexpr int most_siblings = 4;

/// Runs once the steps have their forms. It moves siblings next to each other in `order`.
class sibling_finder {
 public:
  constexpr sibling_finder(draft& d, const planned_pass& pass)
      : d_(d),
        order_(pass.stages.of(d.order)),
        expects_twins_(pass.is_chained && expects_twins(d.nodes)) {
    for (int first = 0; first < order_.size;) {
      int end = first + 1;
      for (int i = end; i < order_.size && end - first < most_siblings; ++i) {
        if (!can_join(first, end, i)) continue;
        d.stages[order_[first]].first_sibling = d.stages[order_[i]].first_sibling = order_[first];
        for (int j = i; j > end; --j) std::swap(order_[j], order_[j - 1]);
        ++end;
      }
      first = end;
    }
  }

 private:
  constexpr bool is_plain_fold(const planned_stage& stage) const {
    const node_facts& facts = d_.nodes[stage.node].facts;
    return stage.kind == stage_kind::fold && stage.is_local && !facts.is_sample &&
           !facts.finds_index && facts.cost < built_tuning.costly;
  }

  /// Whether the stage at place `i` can run with those from `first` up to `end`.
  constexpr bool can_join(int first, int end, int i) const {
    const planned_stage& stage = d_.stages[order_[i]];
    if (!is_plain_fold(d_.stages[order_[first]]) || !is_plain_fold(stage)) return false;
    for (int j = first; j < i; ++j) {
      // A row chain often names one fold twice. That will be a twin, and not run at all.
      const int form = d_.steps[d_.stages[order_[j]].root].form;
      if (expects_twins_ && j < end && form == d_.steps[stage.root].form) return false;
      for (const planned_operand& x : stage.operands.of(d_.operands)) {
        if (x.stage == order_[j]) return false;
      }
    }
    return true;
  }

  draft& d_;
  table<int> order_;
  bool expects_twins_;
};

constexpr void find_siblings(draft& d) {
  for (const planned_pass& pass : d.passes) {
    if (pass.stages.count > 2) [[maybe_unused]]
      const sibling_finder done(d, pass);
  }
}

}  // namespace weft::detail
