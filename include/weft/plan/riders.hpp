// Finds the kernels that are one map and the totals of some others, such as a loss and its
// gradient. Those folds are the map's *riders*, and can share its loop.
#pragma once

#include <bit>
#include <cstdint>

#include <weft/base/tuning.hpp>
#include <weft/plan/plan.hpp>
#include <weft/plan/reading.hpp>

namespace weft::detail {

/// A bit for each operand of a stage that static sizes show to be one element.
constexpr std::uint32_t single_elements(const plan& p, const planned_stage& stage) {
  std::uint32_t found = 0;
  for (int k = 0; k < lesser(stage.operands.count, 32); ++k) {
    const planned_operand& x = p.operands[stage.operands.first + k];
    if (!x.is_opaque && image(x.axes) == 0) found |= std::uint32_t{1} << k;
  }
  return found;
}

/// Whether a floating stage loops over `axes`, and may find each operand to be one element or one
/// run of memory, which is complete before its kernel starts.
constexpr bool may_be_one_run(const plan& p, const planned_stage& stage, axis_set axes) {
  const graph_node& looped = p.nodes[stage.looped];
  if (looped.shape.long_axes() != axes || kind_of(looped.type) != type_kind::floating ||
      stage.memos.count > 0 || stage.operands.count > 32)
    return false;
  for (const planned_operand& x : stage.operands.of(p.operands)) {
    if (x.stage != nowhere) {
      const int from = p.stages[x.stage].pass;
      if (from == nowhere || p.passes[from].kernel == p.passes[stage.pass].kernel) return false;
    }
    const bool is_whole = x.is_opaque ? std::popcount(axes) == 1 : image(x.axes) == axes;
    if (!is_whole && (x.is_opaque || image(x.axes) != 0)) return false;
  }
  return true;
}

/// A bit for each rider of stage `s`, by its number in the plan. There are none unless the rest of
/// the kernel only turns their totals into outputs.
constexpr std::uint32_t riders_of(const plan& p, int s) {
  const planned_stage& map = p.stages[s];
  const planned_pass& own = p.passes[map.pass];
  const axis_set axes = p.nodes[map.looped].shape.long_axes();
  const bool is_copy = map.outputs.count == 1 && p.steps[map.root].kind == step_kind::load;
  if (!own.has_slabs || own.stages.count > 1 || map.outputs.count == 0 || axes == 0 || is_copy ||
      !may_be_one_run(p, map, axes))
    return 0;
  std::uint32_t found = 0;
  int cost = map.cost;
  for (const planned_pass& pass : p.passes) {
    if (pass.kernel != own.kernel || &pass == &own) continue;
    for (const int other : pass.stages.of(p.order)) {
      const planned_stage& stage = p.stages[other];
      const graph_node& result = p.nodes[stage.node];
      if (result.shape.long_axes() != 0) return 0;
      if (stage.outputs.count > 0) continue;
      if (other >= 32 || stage.kind != stage_kind::fold || !stage.is_local ||
          result.facts.is_sample || !may_be_one_run(p, stage, axes))
        return 0;
      found |= std::uint32_t{1} << other;
      cost += stage.cost;
    }
  }
  return cost <= built_tuning.most_ridden_cost ? found : 0;
}

}  // namespace weft::detail
