// The tile functions that run several sweeps in one loop: folds that are siblings, or all the
// sweeps of a cheap row chain, each on other rows. Reading new rows then overlaps with writing
// earlier ones. Static sizes show which operands repeat one element, so the loop needs no branch
// for each.
#pragma once

#include <cstdint>

#include <weft/cpu/fold_rows.hpp>
#include <weft/plan/plan.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A bit for each operand of a stage that static sizes show not to vary along its rows.
constexpr std::uint32_t row_constants(const plan& p, const planned_stage& stage) {
  std::uint32_t found = 0;
  for (int k = 0; k < stage.operands.count; ++k) {
    const planned_operand& x = p.operands[stage.operands.first + k];
    if (!x.is_opaque && (image(x.axes) & ~domain(stage.outer)) == 0) found |= std::uint32_t{1} << k;
  }
  return found;
}

/// Whether a stage goes through whole rows, and is not expected to be the twin of an earlier one.
constexpr bool is_own_sweep(const plan& p, const planned_pass& pass, int s) {
  const planned_stage& stage = p.stages[s];
  const static_shape& shape = p.nodes[stage.looped].shape;
  if (shape.rank == 0 || stage.outer[shape.rank - 1] != no_axis || shape[shape.rank - 1] == 1)
    return false;
  for (const int* earlier = &p.order[pass.stages.first]; *earlier != s; ++earlier) {
    if (p.steps[p.stages[*earlier].root].form == p.steps[stage.root].form) return false;
  }
  return !p.nodes[stage.node].facts.is_sample;
}

/// A bit for each such stage of a pass, by its number in the plan, if they suit this loop: cheap
/// floating folds, and then a map. Otherwise 0.
constexpr std::uint32_t chained_sweeps(const plan& p, const planned_pass& pass) {
  if (!pass.is_chained || pass.anchor != nowhere || !is_own_sweep(p, pass, pass.root)) return 0;
  std::uint32_t found = 0;
  int operands = 0;
  for (const int s : pass.stages.of(p.order)) {
    if (!is_own_sweep(p, pass, s)) continue;
    const planned_stage& stage = p.stages[s];
    operands += stage.operands.count;
    if (s >= 32 || (stage.kind == stage_kind::map) != (s == pass.root) ||
        kind_of(p.nodes[stage.looped].type) != type_kind::floating || stage.memos.count > 0 ||
        stage.outputs.count > 1 || stage.cost > built_tuning.most_chained_cost ||
        operands > built_tuning.most_chained_operands)
      return 0;
    found |= std::uint32_t{1} << s;
  }
  return found;
}

/// The last stage of a row chain, on its way along the rows of a tile beside some `row_fold`s.
template <class Program, class Out, int Group>
struct row_map {
  inputs_for<Program> in;
  tile_operand out;
  bool streams;

  WEFT_LAYER row_map(const tile& t, std::uint32_t constants)
      : in(t),
        out(t.out),
        streams(t.streams &&
                (reinterpret_cast<std::intptr_t>(out.data) | out.row_stride) % cache_line == 0) {
    in.assume_repeating(constants);
  }

  WEFT_LAYER void take_group(index_t row, index_t col) {
    const row_spot<Group, false> at{row, col};
    const auto lanes = compute_as<Program, Out>(in, at);
    if (streams) [[unlikely]] {
      simd::stream(at.template row_of<Out>(out) + col, lanes);
    } else {
      simd::store(at.template row_of<Out>(out) + col, lanes);
    }
  }

  WEFT_LAYER void take_some(index_t top, index_t row, index_t col, int count) {
    const row_spot<base_lanes, true> at{top + row, col, count};
    at.store(at.template row_of<Out>(out) + col, compute_as<Program, Out>(in, at));
  }

  WEFT_LAYER void end_run() {}
  WEFT_LAYER void end_groups(index_t /*row*/) {}
  WEFT_LAYER void write(index_t /*first*/, index_t /*count*/) {}
};

/// A fold with its `row_constants`, and the place of its tile among the others.
template <class Fold, class Program, std::uint32_t Constants, int Place>
struct joined_fold {
  using fold = row_fold<Fold, Program>;
  static constexpr bool can_join = floating_element<typename fold::T>;
  static constexpr bool can_chain = !Fold::finds_index && !std::is_same_v<Fold, folds::log_sum_exp>;

  WEFT_LAYER static bool suits(const tile* const* tiles) {
    return repeats_just(*tiles[Place], Program::operands, Constants);
  }

  WEFT_LAYER static fold open(const tile* const* tiles, typename fold::room&& room = {}) {
    fold opened(*tiles[Place], room.bytes);
    opened.in.assume_repeating(Constants);
    return opened;
  }
};

/// A `sweeps_function`, for `joined_fold`s. Each takes its elements in the order of `fold_rows`.
template <class... Folds>
WEFT_FLATTEN bool fold_siblings(const tile* const* tiles) {
  if (!(Folds::suits(tiles) && ...)) return false;
  sweep_rows<(Folds::fold::group | ...)>(*tiles[0], Folds::open(tiles)...);
  return true;
}

/// Likewise with a map, whose tile follows theirs.
template <class Program, class Out, std::uint32_t Constants, class... Folds>
WEFT_FLATTEN bool run_chain(const tile* const* tiles) {
  constexpr int group = (Folds::fold::group | ...);
  const tile& last = *tiles[sizeof...(Folds)];
  if (!repeats_just(last, Program::operands, Constants) || !(Folds::suits(tiles) && ...))
    return false;
  sweep_rows<group, false>(last, Folds::open(tiles)...,
                           row_map<Program, Out, group>(last, Constants));
  return true;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
