// Instantiates the functions that a plan needs on the CPU. Everything after this is compiled once.
#pragma once

#include <utility>

#include <weft/cpu/fold_tile.hpp>
#include <weft/cpu/map_tile.hpp>
#include <weft/cpu/pass.hpp>
#include <weft/cpu/source.hpp>
#include <weft/plan/static_layout.hpp>
#include <weft/plan/terms.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A plan with its code, for one type of destination.
struct compiled_plan {
  const plan* steps;
  /// One for each stage.
  const stage_code* code;
  /// For elements of 1, 2, 4 and 8 bytes, where the plan has any.
  list<copy_function, 4> copiers;
  /// These are null where the plan has no use for them, so that it does not pay to compile them.
  const source& (*address_row_major)(workspace&, const operand&, const index_t* shape, int rank);
  void (*run_producer)(workspace&, const pass_request&);
  fold_geometry_function fold_geometry;
  /// Every leaf is a `fixed`, so temporaries are small and go on the stack.
  bool is_fixed;
};

/// Whether a map stage only moves elements that already have the type `out`.
constexpr bool is_copy(const plan& p, int s, dtype out) {
  return p.steps[p.stages[s].root].kind == step_kind::load &&
         p.operands[p.stages[s].operands.first].type == out;
}

constexpr bool moves_elements_of(const plan& p, int bytes) {
  for (const planned_operand& x : p.operands) {
    if (bytes_of(x.type) == bytes) return true;
  }
  return false;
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
      code.map = &map_tile<typename program_at<Planned, Stage>::type, type_of<out>>;
    }
  } else if constexpr (stage.kind == stage_kind::fold) {
    using Fold = typename Planned::template entry_at<stage.node>::op::fold;
    using Program = typename program_at<Planned, Stage>::type;
    if constexpr (std::is_same_v<Fold, folds::sample>) {
      code.fold_rows = &sample_rows<Program>;
      code.fold_columns = &sample_columns<Program>;
    } else {
      code.fold_rows = &fold_rows<Fold, Program>;
      code.fold_columns = &fold_columns<Fold, Program>;
    }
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

template <class Planned, dtype Out, int Bytes>
constexpr copy_function copier_if_needed() {
  if constexpr (bytes_of(Out) == Bytes || moves_elements_of(Planned::value, Bytes)) {
    return &copy_block<Bytes>;
  } else {
    return nullptr;
  }
}

constexpr bool has_node(const plan& p, node_kind kind) {
  for (const graph_node& n : p.nodes) {
    if (n.is(kind)) return true;
  }
  return false;
}

template <class Planned, dtype Out, class = std::make_integer_sequence<int, Planned::counts.stages>>
struct compiled;

template <class Planned, dtype Out, int... S>
struct compiled<Planned, Out, std::integer_sequence<int, S...>> {
  static constexpr stage_code code[] = {code_at<Planned, S, Out>()...};
  static constexpr compiled_plan value{
      &Planned::value,
      code,
      {{copier_if_needed<Planned, Out, 1>(), copier_if_needed<Planned, Out, 2>(),
        copier_if_needed<Planned, Out, 4>(), copier_if_needed<Planned, Out, 8>()}},
      has_node(Planned::value, node_kind::reshape) ? &address_row_major : nullptr,
      has_node(Planned::value, node_kind::producer) ? &run_producer : nullptr,
      has_node(Planned::value, node_kind::reduction) ? &fold_geometry : nullptr,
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
list<argument, planned_for<Tree>::node_count> arguments_of(const Tree& tree) {
  list<argument, planned_for<Tree>::node_count> arguments;
  argument_collector collector{arguments.begin()};
  tree.walk(collector);
  return arguments;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
