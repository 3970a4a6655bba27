// The stages of one kernel, and the costly values that they share.
#pragma once

#include <weft/bind/twins.hpp>
#include <weft/cpu/compute.hpp>
#include <weft/cpu/scratch.hpp>
#include <weft/cpu/stage.hpp>
#include <weft/plan/siblings.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Where a costly term's values wait for their twin.
struct memo_slot {
  memo_role role = memo_role::none;
  /// The slot that keeps the values: itself, unless it reuses them.
  const memo_slot* keeper = this;
  index_t bytes = 0;
  /// They wait for a later stage, so a whole block is kept and not just one vector.
  bool spans_block = false;
  index_t buffer = 0;
};

/// A stage as part of a kernel.
struct member {
  const bound_stage* bound = nullptr;
  const stage_code* code = nullptr;
  bool is_narrow = false;
  /// For each of its operands, its place among the pass's.
  table<int> operands{};
  table<memo_slot> memos{};
  /// Where its result lies among the locals.
  index_t local = 0;
  /// If that is also kept, the operand that it is copied to.
  int kept = nowhere;
  /// Its number among the stages that go through every element of their rows.
  int sweep = nowhere;
  /// How many members, from this one on, share a sweep. It is 0 for the later ones of those.
  int siblings = 1;

  bool sweeps() const { return sweep != nowhere; }
};

/// Runs `first` and its siblings, which follow it, each on its tile.
inline void fold_tiles(const member& first, const tile* const* tiles, bool down_columns) {
  const stage_code& code = *first.code;
  const bool may_join =
      code.fold_siblings != nullptr && code.siblings == first.siblings && !down_columns;
  if (may_join && code.fold_siblings(tiles)) return;
  for (int k = 0; k < first.siblings; ++k) {
    const stage_code& own = *(&first)[k].code;
    (down_columns ? own.fold_columns : own.fold_rows)(*tiles[k]);
  }
}

inline int memo_step(const member& m, int k) {
  return m.bound->context->planned.memos[m.bound->planned->memos.first + k];
}

inline bool same_memo(const twin_finder& twins, const member& a, int i, const member& b, int j) {
  if (a.is_narrow != b.is_narrow) return false;
  // A sample computes too few values to keep, and a step of an output that is left out has none.
  if (&a != &b && a.bound->is_sample()) return false;
  if ((a.bound->context->planned.steps[memo_step(a, i)].needed_by & a.bound->active) == 0)
    return false;
  return same_axes(a.bound->planned->outer, b.bound->planned->outer) &&
         twins.same_steps(*a.bound, memo_step(a, i), *b.bound, memo_step(b, j));
}

/// Points memo `k` of `m` at the first slot with the same values, from the member `first` on. That
/// one is always computed, even where the others lie inside a larger term that is reused.
inline void find_keeper(const twin_finder& twins, const member* first, const member& m, int k) {
  for (const member* earlier = first; earlier <= &m; ++earlier) {
    for (int j = 0; j < (earlier == &m ? k : earlier->memos.size); ++j) {
      if (!same_memo(twins, *earlier, j, m, k)) continue;
      earlier->memos[j].role = memo_role::keep;
      earlier->memos[j].spans_block |= earlier != &m;
      m.memos[k].role = memo_role::reuse;
      m.memos[k].keeper = &earlier->memos[j];
      return;
    }
  }
}

/// Gives each memo its role, and each keeper its buffer. With no `block_elements`, no value waits
/// for a later stage.
WEFT_SETUP inline void pair_memos(workspace& space, table<member> members, index_t block_elements,
                                  scratch_layout& scratch) {
  const plan& planned = members[0].bound->context->planned;
  const twin_finder twins(space, planned);
  for (const member& m : members) {
    const member* first = block_elements > 0 && !m.is_narrow ? members.begin() : &m;
    for (int k = 0; k < m.memos.size; ++k) find_keeper(twins, first, m, k);
  }
  for (const member& m : members) {
    for (int k = 0; k < m.memos.size; ++k) {
      memo_slot& slot = m.memos[k];
      if (slot.role != memo_role::keep) continue;
      const dtype type = planned.nodes[planned.steps[memo_step(m, k)].node].type;
      slot.bytes = bytes_of(compute_type(type));
      const index_t group = index_t{max_unroll} * base_lanes;
      slot.buffer = scratch.reserve(slot.bytes * (slot.spans_block ? block_elements : group));
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
