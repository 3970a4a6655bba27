// The stages of a kernel, on the axes of its slabs.
#pragma once

#include <bit>

#include <weft/base/function_ref.hpp>
#include <weft/cpu/stage.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// The axes that are cut form nested loops, whose *levels* count from the outermost.
struct slab_member {
  bound_stage* stage = nullptr;
  const bound_pass* pass = nullptr;
  /// Its result is an output, or is read after the kernel.
  bool is_whole = false;
  /// The slab axes that it loops over, and those of its result.
  axis_set loops = 0;
  axis_set keeps = 0;
  /// How many levels it runs within, and how many its result belongs to. It folds those between.
  int depth = 0;
  int done = 0;
  /// It needs what the next level has folded, and so runs after that loop.
  bool is_closing = false;

  bool merges() const { return done < depth; }
  bool is_product() const { return stage->is(stage_kind::producer); }
  int slab_axis(int axis) const { return stage->planned->slab_axes[axis]; }

  bool holds_panels(int k) const { return is_product() && stage->operands[k].rank == 1; }

  index_t extent(int axis) const {
    const bound_operand& left = stage->operands[0];
    return axis == depth_axis ? left.shape[left.rank - 1] : stage->shape[axis];
  }

  /// The axis of its result that is `axis` of its loops, or `no_axis`.
  int result_axis(int axis) const {
    if (axis == depth_axis) return no_axis;
    return stage->is(stage_kind::fold) ? stage->node().facts.targets[axis] : axis;
  }

  int slab_axis_of_operand(int k, int axis) const {
    if (!is_product()) return slab_axis(axis);
    const int rank = stage->operands[k].rank;
    return holds_panels(k) ? no_axis : slab_axis(product_axis(stage->rank, k, rank, axis));
  }

  /// The shape of its result in a slab whose axes in `cut` have these sizes.
  per_axis result_shape(axis_set cut, const per_axis& sizes) const {
    per_axis shape{};
    for (int axis = 0; axis < stage->node().shape.rank; ++axis) shape[axis] = 1;
    for (int axis = 0; axis < stage->rank; ++axis) {
      if (result_axis(axis) == no_axis) continue;
      shape[result_axis(axis)] =
          is_in(cut, slab_axis(axis)) ? sizes[slab_axis(axis)] : extent(axis);
    }
    return shape;
  }

  index_t result_count(axis_set cut, const per_axis& sizes) const {
    return count_of(result_shape(cut, sizes).begin(), stage->node().shape.rank);
  }

  static bool is_in(axis_set set, int axis) { return axis != no_axis && contains(set, axis); }
};

class slab_members {
 public:
  /// `is_whole` tells which of the passes' results are needed whole.
  WEFT_SETUP slab_members(workspace& space, table<const bound_pass* const> passes,
                          function_ref<bool(const bound_stage&)> is_whole)
      : places_(space.array<int>(passes[0]->root().context->planned.stages.size)) {
    int count = 0;
    for (const bound_pass* pass : passes) count += pass->stages.size;
    all = space.room_for<slab_member>(count);
    for (int& place : places_) place = nowhere;
    for (const bound_pass* pass : passes) {
      for (bound_stage* s : pass->stages) {
        places_[s->index] = all.size;
        add_axes(all.append({s, pass, s->has_outputs() || s->kept != nullptr || is_whole(*s)}));
        check_twins(*s);
      }
    }
  }

  /// In the order of their passes.
  table<slab_member> all;
  /// The size of each slab axis, and those that cannot be cut.
  per_axis extents{};
  axis_set uncut = 0;
  /// The axes that are cut only between panels of weights.
  axis_set in_panels = 0;
  /// The axis of each level.
  list<int, max_rank> levels{};
  int level_count = 0;

  /// The member whose result an operand is, or `nowhere`.
  int origin_of(const bound_operand& x) const {
    return x.origin == nullptr || x.origin->index == nowhere ? nowhere : places_[x.origin->index];
  }

  /// Nests the axes in `cut`, and places each member among those loops. It fails unless each runs
  /// within the outermost few, and finds its operands complete there.
  WEFT_SETUP bool arrange(axis_set cut) {
    sort_levels(cut);
    for (slab_member& m : all) {
      m.depth = std::popcount(m.loops & cut);
      m.done = std::popcount(m.keeps & cut);
      m.is_closing = false;
      if ((m.loops & cut) != outermost(m.depth) || (m.keeps & cut) != outermost(m.done))
        return false;
      for (const bound_operand& x : m.stage->operands) {
        if (origin_of(x) == nowhere) continue;
        const slab_member& from = all[origin_of(x)];
        const bool comes_late = from.merges() || from.is_closing;
        if (comes_late ? m.depth != from.done : m.depth < from.depth) return false;
        m.is_closing |= comes_late;
      }
    }
    return true;
  }

 private:
  void add_axes(slab_member& m) {
    const bound_stage& s = *m.stage;
    bool has_folded = false;
    for (int axis = 0; axis <= depth_axis; ++axis) {
      if (axis >= s.rank && (axis != depth_axis || !m.is_product())) continue;
      const bool is_folded = m.result_axis(axis) == no_axis;
      // An index counts along all folded axes at once, so only the first of them can be cut.
      const bool breaks_index = is_folded && has_folded && s.finds_index();
      has_folded |= is_folded && m.extent(axis) > 1;
      if (m.extent(axis) == 0) uncut = ~0U;
      const int own = m.slab_axis(axis);
      if (own == no_axis) continue;
      m.loops |= axis_bit(own);
      m.keeps |= is_folded ? 0 : axis_bit(own);
      const bool has_panels = m.is_product() && m.holds_panels(1);
      const bool cannot_merge =
          is_folded && (has_panels || s.is_sample() || code_of(s).merge == nullptr);
      if (breaks_index || cannot_merge || (extents[own] != 0 && extents[own] != m.extent(axis))) {
        uncut |= axis_bit(own);
      }
      if (has_panels && axis == s.rank - 1) in_panels |= axis_bit(own);
      extents[own] = m.extent(axis);
    }
  }

  /// The plan has lined a stage up with its readers, but not the twin that stands for it.
  void check_twins(const bound_stage& s) {
    for (int k = 0; k < s.operands.size; ++k) {
      if (origin_of(s.operands[k]) == nowhere) continue;
      const slab_member& from = all[origin_of(s.operands[k])];
      const slab_map& wanted = s.context->planned.stages[s.planned_operand_at(k).stage].slab_axes;
      for (int axis = 0; axis < from.stage->rank; ++axis) {
        if (from.result_axis(axis) == no_axis || from.slab_axis(axis) == wanted[axis]) continue;
        if (from.slab_axis(axis) != no_axis) uncut |= axis_bit(from.slab_axis(axis));
        if (wanted[axis] != no_axis) uncut |= axis_bit(wanted[axis]);
      }
    }
  }

  /// An axis lies outside those that fewer members loop over or keep.
  void sort_levels(axis_set cut) {
    list<int, max_rank> uses{};
    level_count = 0;
    for (int axis = 0; axis < max_rank; ++axis) {
      if (!contains(cut, axis)) continue;
      for (const slab_member& m : all) {
        uses[axis] += (contains(m.loops, axis) ? 1 : 0) + (contains(m.keeps, axis) ? 1 : 0);
      }
      int at = level_count++;
      for (; at > 0 && uses[levels[at - 1]] < uses[axis]; --at) levels[at] = levels[at - 1];
      levels[at] = axis;
    }
  }

  axis_set outermost(int count) const {
    axis_set axes = 0;
    for (int level = 0; level < count; ++level) axes |= axis_bit(levels[level]);
    return axes;
  }

  /// For each planned stage, its place in `all`.
  table<int> places_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
