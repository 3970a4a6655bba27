// Marks the steps whose work is done once: those that a stage shares, and those that may turn out
// at run time to repeat another.
#pragma once

#include <utility>

#include <weft/plan/draft.hpp>
#include <weft/plan/sharing.hpp>

namespace weft::detail {

constexpr bool same_form(const draft& d, const planned_step& a, const planned_step& b) {
  if (a.kind != b.kind) return false;
  if (a.kind == step_kind::load) return d.operands[a.entry].type == d.operands[b.entry].type;
  const graph_node& x = d.nodes[a.node];
  const graph_node& y = d.nodes[b.node];
  if (x.op != y.op || x.type != y.type || x.arity != y.arity) return false;
  for (int k = 0; k < x.arity; ++k) {
    if (d.steps[d.inputs[a.inputs.first + k]].form != d.steps[d.inputs[b.inputs.first + k]].form) {
      return false;
    }
  }
  return true;
}

/// A form is named by its first step. Forms are listed by the newest form among their inputs, so
/// that a step is compared with few.
constexpr void find_forms(draft& d) {
  growing_table<int> first(d.steps.size + 1, nowhere);
  growing_table<int> next(d.steps.size, nowhere);
  for (int i = 0; i < d.steps.size; ++i) {
    planned_step& step = d.steps[i];
    int newest = nowhere;
    for (int k = step.inputs.first; k < step.inputs.end(); ++k) {
      if (d.steps[d.inputs[k]].form > newest) newest = d.steps[d.inputs[k]].form;
    }
    int form = first[newest + 1];
    while (form != nowhere && !same_form(d, d.steps[form], step)) form = next[form];
    if (form == nowhere) next[i] = std::exchange(first[newest + 1], i);
    step.form = form == nowhere ? i : form;
  }
}

/// Runs once the steps have their forms.
class repeat_finder {
 public:
  constexpr repeat_finder(draft& d, table<const graph_output> wanted)
      : d_(d), counts_(d.steps.size, {}) {
    for (planned_stage& stage : d.stages) {
      for (int i = stage.outputs.first; i < stage.outputs.end(); ++i) {
        use(d.outputs[i].step, output_set{1} << (i - stage.outputs.first));
        join_call(stage, i, wanted[d.outputs[i].position].of_one_call);
      }
      if (stage.outputs.count == 0) use(stage.root, 1);
      find_shared(stage);
    }
    for (const planned_pass& pass : d.passes) {
      count_forms(pass, 1);
      for (const int s : pass.stages.of(d.order)) find_memos(d.stages[s]);
      count_forms(pass, -1);
    }
    for (const planned_stage& stage : d.stages) find_hoistable(stage);
  }

 private:
  struct counts {
    int users = 0;
    /// The steps that are inlined into it, itself included.
    int length = 1;
    /// For a form: how many steps of the current pass have it.
    int in_pass = 0;
    /// The operands below it, and the hoistable step below it that reads all of those.
    stretch operands{};
    int hoisted = nowhere;
    /// All below it is its own: nothing there is shared, a memo, or hoistable with fewer operands.
    bool is_tree = true;
  };

  constexpr void use(int step, output_set by) {
    ++counts_[step].users;
    d_.steps[step].needed_by |= by;
  }

  /// Lets one call compute the `count` outputs from `first` on, if each is still no more than the
  /// function of the same inputs. A weak result may since have been widened on its own.
  constexpr void join_call(const planned_stage& stage, int first, int count) {
    if (count == 1 || first + count > stage.outputs.end()) return;
    const int lead = d_.outputs[first].step;
    const node_facts& facts = d_.nodes[d_.steps[lead].node].facts;
    for (int i = 0; i < count; ++i) {
      const planned_output& output = d_.outputs[first + i];
      const planned_step& step = d_.steps[output.step];
      const node_facts& own = d_.nodes[step.node].facts;
      if (output.position != d_.outputs[first].position + i || output.step != lead + i ||
          step.kind != step_kind::apply || own.results != count || own.widens != facts.widens) {
        return;
      }
      for (int k = 0; k < step.inputs.count; ++k) {
        if (d_.inputs[step.inputs.first + k] != d_.inputs[d_.steps[lead].inputs.first + k]) return;
      }
    }
    for (int i = 0; i < count; ++i) {
      d_.steps[lead + i].results = i == 0 ? count : 0;
      d_.steps[lead].needed_by |= output_set{1} << (first + i - stage.outputs.first);
    }
  }

  constexpr void find_shared(planned_stage& stage) {
    for (int i = stage.steps.end() - 1; i >= stage.steps.first; --i) {
      const planned_step& step = d_.steps[i];
      for (int k = step.inputs.first; k < step.inputs.end(); ++k) use(d_.inputs[k], step.needed_by);
      if (step.kind == step_kind::load) d_.operands[step.entry].needed_by = step.needed_by;
    }
    stage.shared.first = d_.shared.size;
    for (int i = stage.steps.first; i < stage.steps.end(); ++i) {
      planned_step& step = d_.steps[i];
      if (step.kind != step_kind::apply) continue;
      for (int k = step.inputs.first; k < step.inputs.end(); ++k) {
        planned_step& input = d_.steps[d_.inputs[k]];
        const int length = input.shared == nowhere ? counts_[d_.inputs[k]].length : 1;
        input.is_called = length > built_tuning.most_inlined_steps;
        counts_[i].length += input.is_called ? 1 : length;
      }
      if (counts_[i].users > 1 || step.results != 1) step.shared = d_.shared.add(i);
    }
    stage.shared.count = d_.shared.size - stage.shared.first;
  }

  constexpr void count_forms(const planned_pass& pass, int change) {
    for (const int s : pass.stages.of(d_.order)) {
      for (const planned_step& step : d_.stages[s].steps.of(d_.steps)) {
        counts_[step.form].in_pass += change;
      }
    }
  }

  /// Goes through the steps as a tile function does: the shared ones, and then the results.
  constexpr void find_memos(planned_stage& stage) {
    stage.memos.first = d_.memos.size;
    for (const int step : stage.shared.of(d_.shared)) find_memos_from(step);
    for (const planned_output& output : stage.outputs.of(d_.outputs)) {
      if (d_.steps[output.step].shared == nowhere) find_memos_from(output.step);
    }
    if (stage.outputs.count == 0) find_memos_from(stage.root);
    stage.memos.count = d_.memos.size - stage.memos.first;
  }

  constexpr void find_memos_from(int i) {
    planned_step& step = d_.steps[i];
    if (step.kind != step_kind::apply) return;
    for (int k = step.inputs.first; k < step.inputs.end(); ++k) {
      if (d_.steps[d_.inputs[k]].shared == nowhere) find_memos_from(d_.inputs[k]);
    }
    const graph_node& n = d_.nodes[step.node];
    if (counts_[step.form].in_pass > 1 && n.is(node_kind::map) && is_costly(n) &&
        step.results == 1) {
      step.memo = d_.memos.add(i);
    }
  }

  /// Marks the last costly step of each tree that reads only some of the stage's operands.
  constexpr void find_hoistable(const planned_stage& stage) {
    const bool computes = stage.kind == stage_kind::map || stage.kind == stage_kind::fold;
    if (!computes || std::popcount(d_.nodes[stage.looped].shape.long_axes()) < 2) return;
    for (int i = stage.steps.first; i < stage.steps.end(); ++i) {
      planned_step& step = d_.steps[i];
      counts& own = counts_[i];
      if (step.kind == step_kind::load) own.operands = {step.entry, 1};
      for (int k = step.inputs.first; k < step.inputs.end(); ++k) {
        const counts& input = counts_[d_.inputs[k]];
        if (own.operands.count == 0) own.operands.first = input.operands.first;
        own.is_tree &= input.is_tree && input.users == 1 && d_.steps[d_.inputs[k]].memo == nowhere;
        if (own.is_tree) own.operands.count += input.operands.count;
        if (input.hoisted != nowhere) own.hoisted = input.hoisted;
      }
      own.is_tree &=
          step.results == 1 &&
          (own.hoisted == nowhere || counts_[own.hoisted].operands.count == own.operands.count);
      const graph_node& n = d_.nodes[step.node];
      if (step.kind != step_kind::apply || !n.is(node_kind::map) || !is_costly(n) || !own.is_tree ||
          own.operands.count == 0 || own.operands.count == stage.operands.count) {
        continue;
      }
      if (own.hoisted != nowhere) d_.steps[own.hoisted].hoistable = {};
      own.hoisted = i;
      step.hoistable = own.operands;
    }
  }

  draft& d_;
  growing_table<counts> counts_;
};

constexpr void find_repeats(draft& d, table<const graph_output> wanted) {
  [[maybe_unused]] const repeat_finder done(d, wanted);
}

}  // namespace weft::detail
