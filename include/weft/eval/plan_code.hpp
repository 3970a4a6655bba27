// Instantiates the functions that a plan needs on the CPU. What runs them does not depend on the
// formula.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include <weft/cpu/hoisting.hpp>
#include <weft/cpu/tile_functions.hpp>
#include <weft/eval/choices.hpp>
#include <weft/eval/execute.hpp>
#include <weft/plan/riders.hpp>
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
  return cpu_implementation<this_isa, typename Planned::template entry_at<stage.node>::op,
                            type_of<stage.type>,
                            type_of<Planned::value.operands[stage.operands.first + K].type>...>{};
}

/// The types that a map stage stores. `Out` are those of all the destinations.
template <class Planned, int Stage, dtype... Out, int... O>
constexpr auto stored_types(std::integer_sequence<int, O...> /*outputs*/) {
  constexpr planned_stage stage = Planned::value.stages[Stage];
  if constexpr (sizeof...(O) == 0) {
    return type_list<type_of<stage.type>>{};
  } else {
    constexpr dtype given[] = {Out...};
    return type_list<type_of<given[Planned::value.outputs[stage.outputs.first + O].position]>...>{};
  }
}

template <class Planned, int Stage, dtype... Out>
using stored_types_at = decltype(stored_types<Planned, Stage, Out...>(
    std::make_integer_sequence<int, Planned::value.stages[Stage].outputs.count>()));

template <class Planned, int Stage, class First, class... Others>
constexpr tile_function map_at(type_list<First, Others...> /*stored*/) {
  constexpr static_broadcasts known =
      static_broadcasts_of(Planned::value, Planned::value.stages[Stage]);
  if constexpr (sizeof...(Others) > 0) {
    return outputs_function<typename program_at<Planned, Stage>::type, known.repeating, First,
                            Others...>;
  } else if constexpr (is_copy(Planned::value, Stage, dtype_of<First>)) {
    return nullptr;
  } else {
    return map_function_for<typename program_at<Planned, Stage>::type, First, known>();
  }
}

/// Whether the operand of a product is computed slab by slab, so that its depth may be cut.
constexpr bool has_joined_operand(const plan& p, const planned_stage& stage) {
  for (const planned_operand& x : stage.operands.of(p.operands)) {
    const int pass = x.stage == nowhere ? nowhere : p.stages[x.stage].pass;
    if (pass != nowhere && p.passes[pass].joins != joining::never) return true;
  }
  return false;
}

/// The `n`th hoistable step of a stage, or else the end of its steps.
constexpr int hoistable_step(const plan& p, const planned_stage& stage, int n) {
  int step = stage.steps.first;
  while (step < stage.steps.end() && (p.steps[step].hoistable.count == 0 || n-- > 0)) ++step;
  return step;
}

constexpr int count_hoistable(const plan& p, const planned_stage& stage) {
  int count = 0;
  for (const planned_step& step : stage.steps.of(p.steps))
    count += step.hoistable.count > 0 ? 1 : 0;
  return count;
}

template <class At>
constexpr hoistable_code hoistable_at() {
  using Program = program<typename At::plain, typename At::T, At::stage.operands.count,
                          At::stage.constants.count, 0, false>;
  return {{&hoisted_tile<Program>},
          {At::step.hoistable.first - At::stage.operands.first, At::step.hoistable.count},
          dtype_of<typename At::T>,
          At::entry::op::facts.cost};
}

template <class Planned, int Stage, int... N>
inline constexpr hoistable_code hoistable_codes[] = {hoistable_at<
    term_at<Planned, Stage, hoistable_step(Planned::value, Planned::value.stages[Stage], N)>>()...};

template <class Planned, int Stage, int... N>
constexpr table<const hoistable_code> hoistable_in(std::integer_sequence<int, N...> /*terms*/) {
  return {hoistable_codes<Planned, Stage, N...>, sizeof...(N)};
}

template <class Planned, int Stage>
using fold_at = folds::kernels_of<
    typename Planned::template entry_at<Planned::value.stages[Stage].node>::op::fold>;

template <class Planned, int Stage, int Place>
using joined_at = joined_fold<fold_at<Planned, Stage>, typename program_at<Planned, Stage>::type,
                              row_constants(Planned::value, Planned::value.stages[Stage]), Place>;

/// The places in `plan::order` of the siblings whose first is stage `s`.
constexpr stretch siblings_from(const plan& p, int s) {
  stretch found{};
  for (int i = p.order.size - 1; i >= 0; --i) {
    if (p.stages[p.order[i]].first_sibling == s) found = {i, found.count + 1};
  }
  return found;
}

/// Costly maths leaves little to gain from a shared sweep.
template <class Planned, int First, int... I>
constexpr sweeps_function siblings_at(std::integer_sequence<int, I...> /*places*/) {
  constexpr const plan& p = Planned::value;
  constexpr auto is_cheap = [](const planned_stage& stage) {
    return stage.memos.count == 0 && stage.cost < 3 * built_tuning.costly;
  };
  if constexpr ((is_cheap(p.stages[p.order[First + I]]) && ...)) {
    return siblings_function_for<joined_at<Planned, p.order[First + I], I>...>();
  } else {
    return nullptr;
  }
}

/// The `n`th to run of the stages that have a bit in `stages`.
constexpr int nth_stage(const plan& p, std::uint32_t stages, int n) {
  const int* s = p.order.begin();
  while (*s >= 32 || (stages >> *s & 1U) == 0 || n-- > 0) ++s;
  return *s;
}

/// The link for a stage of a `chain_of`, whose sweeps take groups of `Group` lanes.
template <class Planned, int Stage, int Place, int Group, dtype... Out>
constexpr auto link_at() {
  constexpr const plan& p = Planned::value;
  constexpr planned_stage stage = p.stages[Stage];
  using Program = typename program_at<Planned, Stage>::type;
  if constexpr (p.nodes[stage.node].facts.is_sample && stage.kind == stage_kind::fold) {
    return std::type_identity<chained_sample<Program, Place>>{};
  } else if constexpr (stage.kind == stage_kind::fold) {
    return std::type_identity<joined_at<Planned, Stage, Place>>{};
  } else if constexpr (stage.is_local) {
    return std::type_identity<narrow_map<Program, type_of<stage.type>, Place>>{};
  } else {
    return std::type_identity<row_map<Program, stored_types_at<Planned, Stage, Out...>,
                                      row_constants(p, stage), Group, Place>>{};
  }
}

/// `Folds` has a bit for each of the chain's sweeps but the last.
template <class Planned, std::uint32_t All, std::uint32_t Folds, dtype... Out, int... I, int... F>
constexpr chain_function chain_at(std::integer_sequence<int, I...> /*links*/,
                                  std::integer_sequence<int, F...> /*folds*/) {
  constexpr const plan& p = Planned::value;
  if constexpr (can_join<joined_at<Planned, nth_stage(p, Folds, F), 0>...> &&
                (can_chain<fold_at<Planned, nth_stage(p, Folds, F)>> && ...)) {
    constexpr int group = joined_at<Planned, nth_stage(p, Folds, 0), 0>::group;
    return &run_chain<
        typename decltype(link_at<Planned, nth_stage(p, All, I), I, group, Out...>())::type...>;
  }
  return nullptr;
}

/// The number of the `n`th stage that has a bit in `stages`.
constexpr int nth_bit(std::uint32_t stages, int n) {
  return n == 0 ? std::countr_zero(stages) : nth_bit(stages & (stages - 1), n - 1);
}

template <class Planned, int Stage, std::uint32_t Riders, dtype... Out, int... R>
constexpr void add_riders(stage_code& code, std::integer_sequence<int, R...> /*places*/) {
  if constexpr ((can_chain<fold_at<Planned, nth_bit(Riders, R)>> && ...)) {
    using Program = typename program_at<Planned, Stage>::type;
    using map = row_map<Program, stored_types_at<Planned, Stage, Out...>,
                        single_elements(Planned::value, Planned::value.stages[Stage]),
                        group_lanes<Program>, sizeof...(R)>;
    code.riders = Riders;
    code.with_riders = riders_function_for<joined_at<Planned, nth_bit(Riders, R), R>..., map>();
  }
}

/// `Out` are the types of the destinations.
template <class Planned, int Stage, dtype... Out>
constexpr stage_code code_at() {
  constexpr planned_stage stage = Planned::value.stages[Stage];
  stage_code code;
  if constexpr (stage.kind == stage_kind::map) {
    code.map = map_at<Planned, Stage>(stored_types_at<Planned, Stage, Out...>{});
    constexpr chained_stages chain =
        stage.is_local ? chained_stages{}
                       : chain_of(Planned::value, Planned::value.passes[stage.pass]);
    if constexpr (std::popcount(chain.sweeps) > 1) {
      constexpr std::uint32_t folds = chain.sweeps & ~(std::uint32_t{1} << Stage);
      code.chain = chain_at<Planned, chain.all, folds, Out...>(
          std::make_integer_sequence<int, std::popcount(chain.all)>(),
          std::make_integer_sequence<int, std::popcount(folds)>());
      code.chained = chain;
    }
    if constexpr (constexpr std::uint32_t riders = riders_of(Planned::value, Stage); riders != 0) {
      add_riders<Planned, Stage, riders, Out...>(
          code, std::make_integer_sequence<int, std::popcount(riders)>());
    }
  } else if constexpr (stage.kind == stage_kind::fold) {
    code = fold_code_for<fold_at<Planned, Stage>, typename program_at<Planned, Stage>::type,
                         static_broadcasts_of(Planned::value, stage)>();
    if constexpr (stage.first_sibling == Stage) {
      constexpr stretch places = siblings_from(Planned::value, Stage);
      code.siblings = places.count;
      code.fold_siblings =
          siblings_at<Planned, places.first>(std::make_integer_sequence<int, places.count>());
    }
  } else {
    using implementation = decltype(implementation_at<Planned, Stage>(
        std::make_integer_sequence<int, stage.operands.count>()));
    if constexpr (stage.kind == stage_kind::picker) {
      code.make_picker = &implementation::make;
    } else {
      code.make_producer = &implementation::make;
    }
    if constexpr (small_plan::suits(Planned::value) &&
                  requires { &implementation::small_result; }) {
      code.small_result = &implementation::small_result;
    }
    if constexpr (has_joined_operand(Planned::value, stage)) {
      code.merge = &merge_partials<folds::sum, type_of<stage.type>>;
    }
  }
#if !defined(WEFT_STEPWISE)
  if constexpr (constexpr int count = count_hoistable(Planned::value, stage); count > 0)
    code.hoistable = hoistable_in<Planned, Stage>(std::make_integer_sequence<int, count>());
#endif
  return code;
}

template <class Planned, class Stages, dtype... Out>
struct code_of_stages;

template <class Planned, int... S, dtype... Out>
struct code_of_stages<Planned, std::integer_sequence<int, S...>, Out...> {
  static constexpr stage_code code[] = {code_at<Planned, S, Out...>()...};
  static constexpr plan_code value{
      &Planned::value, code,
      &engine_parts_for<needs_of(Planned::value, (bytes_of(Out) | ...))>::value,
      has_only_fixed_leaves(Planned::value)};
};

template <class Planned, dtype... Out>
using code_for =
    code_of_stages<Planned, std::make_integer_sequence<int, Planned::counts.stages>, Out...>;

/// Lists the nodes of a tree as it is walked.
struct node_collector {
  runtime_node* next;

  template <class Op, std::size_t Rank>
  void operator()(const Op& op, const shape_t<Rank>& shape) {
    if constexpr (Op::facts.is_on_device) {
      *next++ = {shape.data(), op.data(), nullptr};
    } else if constexpr (Op::facts.kind == node_kind::leaf) {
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
WEFT_LAYER list<runtime_node, planned_for<Tree>::node_count> runtime_nodes_of(const Tree& tree) {
  list<runtime_node, planned_for<Tree>::node_count> runtime_nodes;
  node_collector collector{runtime_nodes.begin()};
  tree.walk(collector);
  return runtime_nodes;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
