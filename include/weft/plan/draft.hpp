// A plan while it is being made.
#pragma once

#include <weft/plan/plan.hpp>

namespace weft::detail {

/// The tables of a `plan`.
struct draft {
  graph nodes;
  growing_table<planned_output> outputs;
  growing_table<planned_view> views;
  growing_table<planned_operand> operands;
  growing_table<int> constants;
  growing_table<planned_step> steps;
  growing_table<int> inputs;
  growing_table<int> shared;
  growing_table<int> memos;
  growing_table<planned_stage> stages;
  growing_table<planned_pass> passes;
  growing_table<int> order;

  /// For each node, its newest stage; and for each stage, the one before it with the same node.
  /// Stages with outputs are left out.
  growing_table<int> newest_stage;
  growing_table<int> older_stage;

  constexpr explicit draft(graph lowered) : nodes(lowered), newest_stage(lowered.size, nowhere) {}
};

}  // namespace weft::detail
