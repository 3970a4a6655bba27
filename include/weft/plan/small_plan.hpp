// Which plans can take the short cut for small work, if their sizes allow.
#pragma once

#include <weft/plan/plan.hpp>

namespace weft::detail::small_plan {

inline constexpr int most_outputs = 4;
inline constexpr int most_stages = 8;
inline constexpr int most_operands = 32;
inline constexpr int most_constants = 24;
/// Of a producer or a picker.
inline constexpr int most_stored_operands = 4;

/// Whether the outer axes of a stage are in the order of the pass's.
constexpr bool keeps_order(const planned_stage& stage) {
  int last = no_axis;
  for (const int axis : stage.outer) {
    if (axis != no_axis && axis <= last) return false;
    if (axis != no_axis) last = axis;
  }
  return true;
}

/// How many stages the commonest plans have: a map, or a fold and a map, with one output and no
/// views, memos or kept values. For any other it is 0.
constexpr int plain_stages(const plan& p) {
  const bool is_plain =
      p.outputs.size == 1 && p.memos.size == 0 && p.views.size == 0 &&
      (p.stages.size == 1 || (p.stages.size == 2 && p.stages[1].kind == stage_kind::fold &&
                              p.stages[1].kept_at == nowhere));
  return is_plain ? p.stages.size : 0;
}

/// Whether it could have twins or memos, and so may repeat work in the short cut.
constexpr bool may_repeat(const plan& p) { return p.stages.size > 2 || p.memos.size > 0; }

/// One pass writes the outputs, and any other is a single map or product. The short cut
/// finds no twins and keeps no memos, so it would call a user's scalar function more often; nor
/// does it guard outputs against one that throws.
constexpr bool suits(const plan& p) {
  if (p.stages[0].outputs.count < p.outputs.size || p.outputs.size > most_outputs ||
      p.stages.size > most_stages ||
      p.operands.size + p.memos.size + p.outputs.size > most_operands ||
      p.constants.size > most_constants) {
    return false;
  }
  for (const planned_stage& stage : p.stages) {
    const bool computes = stage.kind == stage_kind::map || stage.kind == stage_kind::fold;
    if (computes ? !keeps_order(stage) : stage.operands.count > most_stored_operands) return false;
    const bool is_stored = stage.pass != nowhere && stage.pass != p.stages[0].pass;
    if (is_stored && computes && (stage.kind == stage_kind::fold || stage.is_local)) return false;
    if (stage.kind == stage_kind::producer && !p.nodes[stage.node].facts.is_product) return false;
  }
  for (const graph_node& n : p.nodes) {
    if (n.facts.is_scalar && (may_repeat(p) || p.passes.size > 1)) return false;
  }
  return !may_fail_midway(p);
}

}  // namespace weft::detail::small_plan
