// The engine's entry points for evaluating a formula.
#pragma once

#include <string>
#include <string_view>

#include <weft/cpu/stage.hpp>
#include <weft/plan/small_plan.hpp>
#include <weft/tensor/assign.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <part_set Needs>
struct engine_parts_for {
  static const engine_parts value;
};

#if defined(WEFT_COMPILED)
extern template struct engine_parts_for<all_parts>;

constexpr part_set needs_of(const plan& /*p*/, index_t /*out_bytes*/) { return all_parts; }
#else
/// `out_bytes` has a bit for the size of each destination's elements.
constexpr part_set needs_of(const plan& p, index_t out_bytes) {
  auto needs = static_cast<part_set>(out_bytes);
  for (const planned_operand& x : p.operands) needs |= static_cast<part_set>(bytes_of(x.type));
  for (const graph_node& n : p.nodes) {
    if (n.is(node_kind::reshape)) needs |= reshape_part;
    if (n.is(node_kind::producer)) needs |= producer_part;
    if (n.is(node_kind::reduction)) needs |= fold_part;
    if (n.facts.is_concat) needs |= concat_part;
  }
  for (const planned_step& step : p.steps) {
    if (step.hoistable.count > 0)
      needs |= static_cast<part_set>(bytes_of(compute_type(p.nodes[step.node].type)));
  }
  for (const planned_stage& stage : p.stages) {
    if (stage.pass == nowhere || !p.passes[stage.pass].has_slabs) continue;
    // A slab also copies the values that go with indices.
    needs |= slab_part | static_cast<part_set>(bytes_of(compute_type(p.nodes[stage.looped].type)));
  }
  return needs;
}
#endif

/// `dests` has one for each output.
WEFT_ENGINE void execute(std::string_view operation, const plan_code& code,
                         const runtime_node* runtime_nodes, const destination* dests,
                         const eval_options& options);

/// `execute` for a plan that `small_plan::suits`, which first tries that short cut.
template <int PlainStages>
WEFT_ENGINE void execute_small(std::string_view operation, const plan_code& code,
                               const runtime_node* runtime_nodes, const destination* dests,
                               const eval_options& options);

template <class Planned>
inline constexpr auto execute_for = [] {
  if constexpr (small_plan::suits(Planned::value)) {
    return &execute_small<small_plan::plain_stages(Planned::value)>;
  } else {
    return &execute;
  }
}();

/// What `execute` would do, as text.
WEFT_ENGINE std::string explain_execution(const plan_code& code, const runtime_node* runtime_nodes,
                                          const destination* dests, const eval_options& options);

}  // namespace WEFT_ISA
}  // namespace weft::detail

#if !defined(WEFT_COMPILED)
#include <weft/eval/execute.inl.hpp>
#endif
