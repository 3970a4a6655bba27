// A stage's steps as a type. Kernels are templates over these terms, which name no shape, view or
// storage, so that equal work shares its code.
#pragma once

#include <utility>

#include <weft/plan/plan_of.hpp>

namespace weft::detail {

/// Reads elements of type `Stored` through one of the stage's windows.
template <int Window, class Stored>
struct load_term {};

/// A load that does not vary along the axes that its stage folds.
template <int Window, class Stored>
struct steady_term {};

template <int Constant, class T>
struct constant_term {};

/// `Op` is a node's operation. If it holds state, that is the stage's constant `Constant`.
template <class Op, int Constant, class... Operands>
struct apply_term {};

/// A term whose values a flag in its window may say to keep, or to reuse from an earlier one.
template <int Window, class T, class Term>
struct memo_term {};

/// A term that is a function of its own. Forcing all of a long formula inline, level within level,
/// takes a compiler quadratic time.
template <class Term>
struct called_term {};

/// A term with what a kernel must know about it: `T` is its element type.
template <class Term, class T, int Windows, int Constants, int Cost, bool IsWide>
struct program {
  using term = Term;
  using value_type = T;
  static constexpr int windows = Windows;
  static constexpr int constants = Constants;
  static constexpr int cost = Cost;
  static constexpr bool is_wide = IsWide;
};

template <class Planned, int Stage, int Step, step_kind = Planned::value.steps[Step].kind,
          class = std::make_integer_sequence<
              int, Planned::value.nodes[Planned::value.steps[Step].node].arity>>
struct term_at;

template <class Planned, int Stage, int Step, class Operands>
struct term_at<Planned, Stage, Step, step_kind::load, Operands> {
  static constexpr int operand = Planned::value.steps[Step].operands.first;
  static constexpr int window = operand - Planned::value.stages[Stage].operands.first;
  using stored = type_of<Planned::value.operands[operand].type>;
  using type = std::conditional_t<Planned::value.operands[operand].is_steady,
                                  steady_term<window, stored>, load_term<window, stored>>;
};

template <class Planned, int Stage, int Step, class Operands>
struct term_at<Planned, Stage, Step, step_kind::constant, Operands> {
  static constexpr planned_step step = Planned::value.steps[Step];
  using type = constant_term<step.constants.first - Planned::value.stages[Stage].constants.first,
                             type_of<Planned::value.nodes[step.node].type>>;
};

template <class Planned, int Stage, int Step, int... K>
struct term_at<Planned, Stage, Step, step_kind::apply, std::integer_sequence<int, K...>> {
  static constexpr planned_step step = Planned::value.steps[Step];
  static constexpr planned_stage stage = Planned::value.stages[Stage];
  using entry = typename Planned::template entry_at<step.node>;
  using plain =
      apply_term<typename entry::op,
                 std::is_empty_v<typename entry::op> ? 0
                                                     : step.constants.first - stage.constants.first,
                 typename term_at<Planned, Stage, child_step(Planned::value, Step, K)>::type...>;
  using whole = std::conditional_t<step.is_called, called_term<plain>, plain>;
  using type = std::conditional_t<step.memo == nowhere, whole,
                                  memo_term<stage.operands.count + step.memo - stage.memos.first,
                                            compute_t<typename entry::value_type>, whole>>;
};

/// What a map stage computes, or what a fold stage folds.
template <class Planned, int Stage>
struct program_at {
  static constexpr planned_stage stage = Planned::value.stages[Stage];
  static constexpr int step =
      stage.kind == stage_kind::map ? stage.root : child_step(Planned::value, stage.root, 0);
  using type = program<
      typename term_at<Planned, Stage, step>::type, type_of<Planned::value.nodes[stage.space].type>,
      stage.operands.count + stage.memos.count, stage.constants.count, stage.cost, stage.is_wide>;
};

}  // namespace weft::detail
