// Finds which axes of a kernel's stages are one and the same, and numbers them.
#pragma once

#include <bit>

#include <weft/plan/draft.hpp>
#include <weft/plan/reading.hpp>

namespace weft::detail {

/// The stages of a pass share their outer axes, and their inner ones in order. `unite` adds what
/// reading another pass implies.
class axis_unifier {
 public:
  constexpr explicit axis_unifier(draft& d) : d_(d), first_slot_(d.passes.size, nowhere) {}

  constexpr void unite(int a, int a_axis, int b, int b_axis) {
    const int x = set_of(a, a_axis);
    const int y = set_of(b, b_axis);
    if (x != y) slots_[x].parent = y;
  }

  /// Sets `slab_axes` for the stages of a kernel. Axes are numbered as they are met, which is the
  /// order in which slabs cut them. One that a stage walks twice, as in `t + transpose(t)`, cannot
  /// be cut, and gets no number.
  constexpr void number(int kernel) {
    int count = 0;
    for (const bool is_numbering : {false, true}) {
      for (const planned_pass& pass : d_.passes) {
        if (pass.kernel != kernel) continue;
        for (const int s : pass.stages.of(d_.order)) {
          is_numbering ? number_stage(s, count) : find_doubled(s);
        }
      }
    }
  }

 private:
  struct slot {
    int parent = nowhere;
    /// The last stage that was seen to walk it.
    int walker = nowhere;
    bool is_doubled = false;
    std::int8_t number = no_axis;
  };

  constexpr axis_set loops_of(int s) const {
    const planned_stage& stage = d_.stages[s];
    return d_.nodes[stage.looped].shape.long_axes() |
           (stage.kind == stage_kind::producer ? axis_bit(depth_axis) : 0);
  }

  constexpr int set_of(int s, int axis) {
    const planned_stage& stage = d_.stages[s];
    if (first_slot_[stage.pass] == nowhere) {
      first_slot_[stage.pass] = slots_.size;
      for (int i = 0; i < 2 * max_rank; ++i) slots_.add({});
    }
    int at = axis == depth_axis ? no_axis : stage.outer[axis];
    if (at == no_axis) {
      at = max_rank + std::popcount(loops_of(s) & ~domain(stage.outer) & all_axes(axis));
    }
    const int own = first_slot_[stage.pass] + at;
    int top = own;
    while (slots_[top].parent != nowhere) top = slots_[top].parent;
    if (top != own) slots_[own].parent = top;
    return top;
  }

  constexpr void find_doubled(int s) {
    for (axis_set left = loops_of(s); left != 0; left &= left - 1) {
      const int set = set_of(s, std::countr_zero(left));
      slots_[set].is_doubled |= slots_[set].walker == s;
      slots_[set].walker = s;
    }
  }

  constexpr void number_stage(int s, int& count) {
    for (std::int8_t& number : d_.stages[s].slab_axes) number = no_axis;
    for (axis_set left = loops_of(s); left != 0; left &= left - 1) {
      const int axis = std::countr_zero(left);
      const int set = set_of(s, axis);
      if (slots_[set].number == no_axis && !slots_[set].is_doubled && count < max_rank) {
        slots_[set].number = static_cast<std::int8_t>(count++);
      }
      d_.stages[s].slab_axes[axis] = slots_[set].number;
    }
  }

  draft& d_;
  /// Each pass that has been asked about has slots for its outer axes, and then for its inner ones.
  growing_table<int> first_slot_;
  growing_table<slot> slots_;
};

}  // namespace weft::detail
