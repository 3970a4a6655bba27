// The tile function that runs all the stages of a cheap row chain in one loop, each sweep on other
// rows. Reading new rows then overlaps with writing earlier ones, and so little lies between two
// strips that a strip can be one row. strips.hpp starts and ends the sweeps.
#pragma once

#include <cstdint>

#include <weft/cpu/fold_tile.hpp>
#include <weft/cpu/joined_sweeps.hpp>
#include <weft/cpu/several_outputs.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// For each stage of a pass so far, by its number in the plan: one more than the number of the
/// first that is like it. Those of other passes have 0, as leaves do.
using stage_likes = list<int, 32>;

/// Whether two stages of a pass would be twins if they read the same from outside it.
constexpr bool look_alike(const plan& p, const stage_likes& likes, const planned_stage& a,
                          const planned_stage& b) {
  if (p.steps[a.root].form != p.steps[b.root].form || a.operands.count != b.operands.count)
    return false;
  const auto source = [&](const planned_stage& reader, int k) {
    const int s = p.operands[reader.operands.first + k].stage;
    return s == nowhere || s >= 32 ? 0 : likes[s];
  };
  for (int k = 0; k < a.operands.count; ++k) {
    if (source(a, k) != source(b, k)) return false;
  }
  return true;
}

constexpr bool sweeps_rows(const plan& p, const planned_stage& stage) {
  const static_shape& shape = p.nodes[stage.looped].shape;
  return shape.rank > 0 && stage.outer[shape.rank - 1] == no_axis && shape[shape.rank - 1] != 1 &&
         !p.nodes[stage.node].facts.is_sample;
}

/// The stages of a pass that are not expected to be twins, if they suit this loop: cheap floating
/// folds, what prepares each row for the next sweep, and then a map. Otherwise none.
constexpr chained_stages chain_of(const plan& p, const planned_pass& pass) {
  if (!pass.is_chained || pass.anchor != nowhere || !sweeps_rows(p, p.stages[pass.root])) return {};
  chained_stages found;
  stage_likes likes{};
  int operands = 0;
  for (const int s : pass.stages.of(p.order)) {
    const planned_stage& stage = p.stages[s];
    if (s >= 32) return {};
    const int* first = &p.order[pass.stages.first];
    while (*first != s &&
           (!expects_twins(p.nodes) || !look_alike(p, likes, p.stages[*first], stage)))
      ++first;
    likes[s] = *first + 1;
    if (*first != s) continue;
    found.all |= std::uint32_t{1} << s;
    const node_facts& facts = p.nodes[stage.node].facts;
    const bool is_map = stage.kind == stage_kind::map;
    if (stage.memos.count > 0) return {};
    if (!sweeps_rows(p, stage)) {
      if (!(is_map || facts.is_sample) || stage.cost > built_tuning.most_cheap_cost) return {};
      continue;
    }
    found.sweeps |= std::uint32_t{1} << s;
    operands += stage.operands.count;
    if (is_map != (s == pass.root) || kind_of(p.nodes[stage.looped].type) != type_kind::floating ||
        stage.cost > built_tuning.most_chained_cost * greater(stage.outputs.count, 1) ||
        operands > built_tuning.most_chained_operands)
      return {};
  }
  return found;
}

// Each of the types below is a *link* of the chain, as a `joined_fold` is. `sweep_rows` takes what
// its `open` gives, and `Place` is that of its tile among the others.

/// A link that works only between two strips.
template <class Link, int Place>
struct between_strips {
  static constexpr int group = 0;
  const tile& t;

  WEFT_LAYER static bool suits(const tile* const* /*tiles*/) { return true; }
  WEFT_LAYER static Link open(const tile* const* tiles) { return {{*tiles[Place]}}; }

  WEFT_LAYER void take_group(index_t /*row*/, index_t /*col*/) {}
  WEFT_LAYER void take_some(index_t /*top*/, index_t /*row*/, index_t /*col*/, int /*count*/) {}
  WEFT_LAYER void end_run() {}
  WEFT_LAYER void end_groups(index_t /*row*/) {}
};

template <class Program, int Place>
struct chained_sample : between_strips<chained_sample<Program, Place>, Place> {
  WEFT_LAYER void write(index_t first, index_t count) const {
    sample_some_rows<Program>(this->t, first, first + count);
  }
};

/// A map with one value for each row. It takes a short strip row by row, as the folds wrote it: a
/// wider load would wait until all earlier stores had reached the cache.
template <class Program, class Out, int Place>
struct narrow_map : between_strips<narrow_map<Program, Out, Place>, Place> {
  WEFT_LAYER void write(index_t first, index_t count) const {
    inputs_for<Program> in(this->t);
    WEFT_UNROLL
    for (int i = 0; i < Program::operands; ++i) in.operands[i].advances &= count == base_lanes;
    Out* const out = reinterpret_cast<Out*>(this->t.out.data);
    for (index_t row = first; row < first + count; ++row) {
      const auto lanes = compute_as<Program, Out>(in, spot<base_lanes, false>{row, 0});
      if (count == base_lanes) return simd::store(out + row, lanes);
      list<Out, base_lanes> all;
      simd::store(all.begin(), lanes);
      out[row] = all[0];
    }
  }
};

WEFT_INLINE bool may_stream(const tile& t) {
  return t.streams &&
         (reinterpret_cast<std::intptr_t>(t.out.data) | t.out.row_stride) % cache_line == 0;
}

/// The last stage of a row chain, with its `row_constants`. `Outs` lists the types that it stores.
template <class Program, class Outs, std::uint32_t Constants, int Group, int Place>
struct row_map {
  using outputs = several_outputs<Program, Outs>;
  static constexpr int group = Group;
  inputs_for<Program> in;
  typename outputs::targets outs;
  bool streams;

  WEFT_LAYER explicit row_map(const tile& t)
      : in(t),
        outs(outputs::targets_of(t)),
        streams(outputs::template fill_lines<Group> && may_stream(t)) {
    in.assume_repeating(Constants);
  }

  WEFT_LAYER static bool suits(const tile* const* tiles) {
    return outputs::active_in(*tiles[Place]) == outputs::all &&
           repeats_just<Program>(*tiles[Place], Constants);
  }
  WEFT_LAYER static row_map open(const tile* const* tiles) { return row_map(*tiles[Place]); }

  WEFT_LAYER void take_group(index_t row, index_t col) {
    typename outputs::line_buffers lines;
    typename outputs::template results<Group>(in, {row, col}, outputs::all)
        .store(outputs::rows_at(outs.begin(), row), streams ? &lines : nullptr);
  }

  WEFT_LAYER void take_some(index_t top, index_t row, index_t col, int count) {
    typename outputs::template results<base_lanes, true>(in, {top + row, col, count}, outputs::all)
        .store(outputs::rows_at(outs.begin(), top + row));
  }

  WEFT_LAYER void end_run() {}
  WEFT_LAYER void end_groups(index_t /*row*/) {}
  WEFT_LAYER void write(index_t /*first*/, index_t /*count*/) {}
};

template <class Program, class Out, std::uint32_t Constants, int Group, int Place>
struct row_map<Program, type_list<Out>, Constants, Group, Place> {
  static constexpr int group = Group;
  inputs_for<Program> in;
  tile_operand out;
  bool streams;

  WEFT_LAYER explicit row_map(const tile& t) : in(t), out(t.out), streams(may_stream(t)) {
    in.assume_repeating(Constants);
  }

  WEFT_LAYER static bool suits(const tile* const* tiles) {
    return repeats_just<Program>(*tiles[Place], Constants);
  }
  WEFT_LAYER static row_map open(const tile* const* tiles) { return row_map(*tiles[Place]); }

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

template <class Fold>
inline constexpr bool can_chain = !Fold::finds_index && !std::is_same_v<Fold, folds::log_sum_exp>;

/// A `chain_function`.
template <class... Links>
WEFT_FLATTEN bool run_chain(const tile* const* tiles, index_t strip) {
  if (!(Links::suits(tiles) && ...)) return false;
  sweep_rows<(Links::group | ...), false>(*tiles[sizeof...(Links) - 1], strip,
                                          Links::open(tiles)...);
  return true;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
