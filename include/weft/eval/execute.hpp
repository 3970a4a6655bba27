// The engine's entry points for evaluating a formula.
#pragma once

#include <string>
#include <string_view>

#include <weft/eval/evaluation.hpp>
#include <weft/plan/reading.hpp>
#include <weft/tensor/assign.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <part_set Needs>
struct engine_parts_for {
  static const engine_parts value;
};

#if defined(WEFT_COMPILED)
extern template struct engine_parts_for<all_parts>;

constexpr part_set needs_of(const plan& /*p*/, dtype /*out*/) { return all_parts; }
#else
constexpr part_set needs_of(const plan& p, dtype out) {
  auto needs = static_cast<part_set>(bytes_of(out));
  for (const planned_operand& x : p.operands) needs |= static_cast<part_set>(bytes_of(x.type));
  for (const graph_node& n : p.nodes) {
    if (n.is(node_kind::reshape)) needs |= reshape_part;
    if (n.is(node_kind::producer)) needs |= producer_part;
    if (n.is(node_kind::reduction)) needs |= fold_part;
  }
  return needs;
}
#endif

WEFT_ENGINE void execute(std::string_view operation, const plan_code& code,
                         const argument* arguments, const destination& dest,
                         const eval_options& options);

/// `execute` for a plan that `may_be_single_tile`, which first tries that short cut.
WEFT_ENGINE void execute_small(std::string_view operation, const plan_code& code,
                               const argument* arguments, const destination& dest,
                               const eval_options& options);

/// What `execute` would do, as text.
WEFT_ENGINE std::string explain_execution(const plan_code& code, const argument* arguments,
                                          const destination& dest, const eval_options& options);

/// Whether a plan is one map, or a fold along rows or over everything with an epilogue that reads
/// nothing else, all over plain leaves of rank 2 or less.
constexpr bool may_be_single_tile(const plan& p) {
  for (const graph_node& n : p.nodes) {
    if (n.shape.rank > 2 || n.is_view()) return false;
  }
  if (p.memos.size > 0 || p.stages.size > 2) return false;
  if (p.stages.size == 1) return true;
  for (const planned_operand& x : p.stages[0].operands.of(p.operands)) {
    if (x.stage == nowhere) return false;
  }
  const planned_stage& fold = p.stages[1];
  const axis_set kept = domain(fold.outer);
  return fold.kind == stage_kind::fold && fold.is_local &&
         (kept == 0 || (kept == axis_bit(0) && p.nodes[fold.space].shape.rank == 2));
}

}  // namespace WEFT_ISA
}  // namespace weft::detail

#if !defined(WEFT_COMPILED)
#include <weft/eval/execute.inl.hpp>
#endif
