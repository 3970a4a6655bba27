// A stage's steps as a type. Kernels are templates over these terms, which name no shape, view or
// storage, so that equal work shares its code.
#pragma once

#include <cstdint>
#include <utility>

#include <weft/plan/plan_of.hpp>

namespace weft::detail {

/// Reads elements of type `Stored` through one of the stage's operands.
template <int Operand, class Stored>
struct load_term {};

/// A load that does not vary along the axes that its stage folds.
template <int Operand, class Stored>
struct steady_term {};

template <int Constant, class T>
struct constant_term {};

/// `Op` is a node's operation. If it holds state, that is the stage's constant `Constant`.
template <class Op, int Constant, class... Operands>
struct apply_term {};

/// A term whose values a flag in its operand may say to keep, or to reuse from an earlier one.
template <int Operand, class T, class Term>
struct memo_term {};

/// A costly term whose first operand may instead hold its values, computed before.
template <int Operand, class T, class Term>
struct hoistable_term {};

/// A term that is a function of its own. Forcing all of a long formula inline, level within level,
/// takes a compiler quadratic time.
template <class Term>
struct called_term {};

/// Reads a value that the stage has computed first, since several terms use it.
template <int Slot, class T>
struct shared_term {};

/// What such a value is, and the outputs that need it. `Results` is `planned_step::results`.
template <int Slot, class T, output_set NeededBy, int Results, class Term>
struct shared_value {};

/// One of several outputs, whose element type is `T`.
template <class Term, class T>
struct output_term {};

/// A term with what a kernel must know about it: `T` is its element type. For several outputs,
/// `Term` is a list of `output_term`s. `Unforeseen` are its `unforeseen_operands`.
template <class Term, class T, int OperandCount, int Constants, int Cost, bool IsWide,
          class Shared = type_list<>, std::uint32_t Unforeseen = 0>
struct program {
  using term = Term;
  using value_type = T;
  /// The `shared_value`s, in the order in which they are computed.
  using shared = Shared;
  static constexpr int operands = OperandCount;
  static constexpr int constants = Constants;
  static constexpr int cost = Cost;
  static constexpr bool is_wide = IsWide;
  static constexpr std::uint32_t unforeseen = Unforeseen;
};

/// A bit for each operand of a stage of which no loop should assume whether it repeats an element.
constexpr std::uint32_t unforeseen_operands(const plan& p, const planned_stage& stage) {
  std::uint32_t found = 0;
  for (int k = 0; k < lesser(stage.operands.count, 32); ++k) {
    if (p.nodes[p.operands[stage.operands.first + k].node].facts.is_often_broadcast)
      found |= std::uint32_t{1} << k;
  }
  return found;
}

/// Has the term that uses a step as `type`, and the one that computes it as `own`.
template <class Planned, int Stage, int Step, step_kind = Planned::value.steps[Step].kind,
          class = std::make_integer_sequence<int, Planned::value.steps[Step].inputs.count>>
struct term_at;

template <class Planned, int Stage, int Step, class Inputs>
struct term_at<Planned, Stage, Step, step_kind::load, Inputs> {
  static constexpr int entry = Planned::value.steps[Step].entry;
  static constexpr int operand = entry - Planned::value.stages[Stage].operands.first;
  using stored = type_of<Planned::value.operands[entry].type>;
  using type = std::conditional_t<Planned::value.operands[entry].is_steady,
                                  steady_term<operand, stored>, load_term<operand, stored>>;
};

template <class Planned, int Stage, int Step, class Inputs>
struct term_at<Planned, Stage, Step, step_kind::constant, Inputs> {
  static constexpr planned_step step = Planned::value.steps[Step];
  using type = constant_term<step.entry - Planned::value.stages[Stage].constants.first,
                             type_of<Planned::value.nodes[step.node].type>>;
};

template <class Planned, int Stage, int Step, int... K>
struct term_at<Planned, Stage, Step, step_kind::apply, std::integer_sequence<int, K...>> {
  static constexpr planned_step step = Planned::value.steps[Step];
  static constexpr planned_stage stage = Planned::value.stages[Stage];
  using entry = typename Planned::template entry_at<step.node>;
  using T = compute_t<typename entry::value_type>;
  using plain = apply_term<
      typename entry::op, step.entry == nowhere ? 0 : step.entry - stage.constants.first,
      typename term_at<Planned, Stage, Planned::value.inputs[step.inputs.first + K]>::type...>;
  using called = std::conditional_t<step.is_called, called_term<plain>, plain>;
  using whole =
      std::conditional_t<step.hoistable.count == 0, called,
                         hoistable_term<step.hoistable.first - stage.operands.first, T, called>>;
  using own =
      std::conditional_t<step.memo == nowhere, whole,
                         memo_term<stage.operands.count + step.memo - stage.memos.first, T, whole>>;
  using type = std::conditional_t<step.shared == nowhere, own,
                                  shared_term<step.shared - stage.shared.first, T>>;
};

template <class At>
using shared_value_at = shared_value<At::step.shared - At::stage.shared.first, typename At::T,
                                     At::step.needed_by, At::step.results, typename At::own>;

template <class Planned, int Stage, int Output>
using output_term_at =
    output_term<typename term_at<Planned, Stage, Planned::value.outputs[Output].step>::type,
                type_of<Planned::value.nodes[Planned::value.outputs[Output].computed].type>>;

/// What a map stage computes, or what a fold stage folds.
template <class Planned, int Stage,
          class = std::make_integer_sequence<int, Planned::value.stages[Stage].shared.count>,
          class = std::make_integer_sequence<int, Planned::value.stages[Stage].outputs.count>>
struct program_at;

template <class Planned, int Stage, int... S, int... O>
struct program_at<Planned, Stage, std::integer_sequence<int, S...>,
                  std::integer_sequence<int, O...>> {
  static constexpr planned_stage stage = Planned::value.stages[Stage];
  // These come first, so that the terms which use them do not nest deeply.
  using shared = type_list<
      shared_value_at<term_at<Planned, Stage, Planned::value.shared[stage.shared.first + S]>>...>;
  using term = std::conditional_t<
      (sizeof...(O) > 1), type_list<output_term_at<Planned, Stage, stage.outputs.first + O>...>,
      typename term_at<Planned, Stage, computed_step(Planned::value, stage)>::type>;
  using type = program<term, type_of<Planned::value.nodes[stage.looped].type>,
                       stage.operands.count + stage.memos.count, stage.constants.count, stage.cost,
                       stage.is_wide, shared, unforeseen_operands(Planned::value, stage)>;
};

}  // namespace weft::detail
