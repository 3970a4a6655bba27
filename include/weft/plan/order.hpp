// Puts stages and passes in the order in which they run, and names each pass's pattern.
#pragma once

#include <bit>
#include <utility>

#include <weft/plan/draft.hpp>
#include <weft/plan/reading.hpp>

namespace weft::detail {

constexpr pattern pattern_of(const draft& d, const planned_pass& pass) {
  int folds = 0;
  bool all_rows = true;
  for (const int s : pass.stages.of(d.order)) {
    const planned_stage& stage = d.stages[s];
    if (stage.kind == stage_kind::producer) return d.nodes[stage.node].facts.kernel;
    if (stage.kind != stage_kind::fold) continue;
    ++folds;
    all_rows &= leaves_rows(d.nodes[stage.looped].shape, domain(stage.outer));
  }
  if (folds > 0) {
    return pass.is_chained || (folds > 1 && all_rows) ? pattern::row_chain
                                                      : pattern::reduce_epilogue;
  }
  const planned_stage& root = d.stages[pass.root];
  if (root.steps.count > root.operands.count) return pattern::elementwise_chain;
  for (const planned_operand& x : root.operands.of(d.operands)) {
    if (x.stage == nowhere) continue;
    if (d.stages[x.stage].is_local) return pattern::elementwise_chain;
    if (d.stages[x.stage].kind == stage_kind::picker) return pattern::gather;
  }
  return pattern::none;
}

/// Fills `order`, and sorts the passes. Each becomes a kernel of its own.
class orderer {
 public:
  constexpr explicit orderer(draft& d)
      : d_(d), first_local_(d.passes.size, nowhere), next_local_(d.stages.size, nowhere) {
    // A node comes after its operands, so the order of nodes is an order in which stages can run.
    for (int n = d.nodes.size - 1; n >= 0 && d.stages.size > 1; --n) {
      for (int s = d.newest_stage[n]; s != nowhere; s = d.older_stage[s]) {
        if (d.stages[s].is_local) next_local_[s] = std::exchange(first_local_[d.stages[s].pass], s);
      }
    }
    for (int n = 0; n < d.nodes.size && d.stages.size > 1; ++n) {
      for (int s = d.newest_stage[n]; s != nowhere; s = d.older_stage[s]) {
        if (d.stages[s].kind == stage_kind::picker) d.order.add(s);
      }
      for (int s = d.newest_stage[n]; s != nowhere; s = d.older_stage[s]) {
        if (d.stages[s].pass != nowhere && !d.stages[s].is_local) add(d.stages[s].pass);
      }
    }
    // The largest outputs go last, so that one can overwrite an operand of the others in place.
    for (int axes = 0; sorted_.size < d.passes.size; ++axes) {
      for (int s = 0; s < d.stages.size && d.stages[s].outputs.count > 0; ++s) {
        if (std::popcount(d.nodes[d.stages[s].node].shape.long_axes()) == axes)
          add(d.stages[s].pass);
      }
    }
    for (int p = 0; p < sorted_.size; ++p) d.passes[p] = sorted_[p];
  }

 private:
  constexpr void add(int p) {
    planned_pass pass = d_.passes[p];
    pass.stages.first = d_.order.size;
    for (int s = first_local_[p]; s != nowhere; s = next_local_[s]) d_.order.add(s);
    pass.stages.count = d_.order.add(pass.root) + 1 - pass.stages.first;
    pass.kind = pattern_of(d_, pass);
    pass.kernel = sorted_.size;
    for (const int s : pass.stages.of(d_.order)) d_.stages[s].pass = sorted_.size;
    sorted_.add(pass);
  }

  draft& d_;
  /// The local stages of each pass, as a list in the order in which they run.
  growing_table<int> first_local_;
  growing_table<int> next_local_;
  growing_table<planned_pass> sorted_;
};

constexpr void order_passes(draft& d) { [[maybe_unused]] const orderer done(d); }

}  // namespace weft::detail
