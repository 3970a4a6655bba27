// Instantiates the functions that a plan needs on the CPU. What runs them does not depend on the
// formula.
#pragma once

#include <utility>

#include <weft/cpu/tile_functions.hpp>
#include <weft/eval/execute.hpp>
#include <weft/plan/static_layout.hpp>
#include <weft/plan/terms.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Whether a map stage only moves elements that already have the type `out`.
constexpr bool is_copy(const plan& p, int s, dtype out) {
  return p.steps[p.stages[s].root].kind == step_kind::load &&
         p.operands[p.stages[s].operands.first].type == out;
}

template <class Planned, int Stage, int... K>
constexpr auto implementation_at(std::integer_sequence<int, K...> /*operands*/) {
  constexpr planned_stage stage = Planned::value.stages[Stage];
  return &cpu_implementation<
      this_isa, typename Planned::template entry_at<stage.node>::op, type_of<stage.type>,
      type_of<Planned::value.operands[stage.operands.first + K].type>...>::make;
}

/// The first stage writes the destination, whose type is `Out`.
template <class Planned, int Stage, dtype Out>
constexpr stage_code code_at() {
  constexpr planned_stage stage = Planned::value.stages[Stage];
  stage_code code;
  if constexpr (stage.kind == stage_kind::map) {
    constexpr dtype out = Stage == 0 ? Out : stage.type;
    if constexpr (!is_copy(Planned::value, Stage, out)) {
      code.map = map_function<typename program_at<Planned, Stage>::type, type_of<out>>;
    }
  } else if constexpr (stage.kind == stage_kind::fold) {
    using Fold = folds::kernels_of<typename Planned::template entry_at<stage.node>::op::fold>;
    using Program = typename program_at<Planned, Stage>::type;
    code.fold_rows = rows_function<Fold, Program>;
    code.fold_columns = columns_function<Fold, Program>;
    code.merge = &merge_partials<Fold, compute_t<typename Program::value_type>>;

  } else {
    constexpr auto make =
        implementation_at<Planned, Stage>(std::make_integer_sequence<int, stage.operands.count>());
    if constexpr (stage.kind == stage_kind::producer) {
      code.make_producer = make;
    } else {
      code.make_source = make;
    }
  }
  return code;
}

template <class Planned, dtype Out, class = std::make_integer_sequence<int, Planned::counts.stages>>
struct code_for;

template <class Planned, dtype Out, int... S>
struct code_for<Planned, Out, std::integer_sequence<int, S...>> {
  static constexpr stage_code code[] = {code_at<Planned, S, Out>()...};
  static constexpr plan_code value{&Planned::value, code,
                                   &engine_parts_for<needs_of(Planned::value, Out)>::value,
                                   has_only_fixed_leaves(Planned::value)};
};

/// Lists the nodes of a tree as it is walked.
struct argument_collector {
  argument* next;

  template <class Op, std::size_t Rank>
  void operator()(const Op& op, const shape_t<Rank>& shape) {
    if constexpr (Op::facts.kind == node_kind::leaf) {
      *next++ = {shape.data(), op.data(), op.strides().data()};
    } else if constexpr (Op::facts.kind == node_kind::view) {
      *next++ = {shape.data(), op.starts.begin(), op.steps.begin()};
    } else {
      *next++ = {shape.data(), &op, nullptr};
    }
  }
};

/// They point into the tree.
template <class Tree>
WEFT_LAYER list<argument, planned_for<Tree>::node_count> arguments_of(const Tree& tree) {
  list<argument, planned_for<Tree>::node_count> arguments;
  argument_collector collector{arguments.begin()};
  tree.walk(collector);
  return arguments;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
