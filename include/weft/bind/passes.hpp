// Finds which stages are needed, until when, and which of them can run together.
#pragma once

#include <weft/bind/placement.hpp>
#include <weft/runtime/workspace.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Goes backwards, so that a stage's readers are known before it, and fills its tables from the
/// end.
class pass_binder {
 public:
  /// `stages` are bound. One with outputs is needed if any of those is `active`.
  WEFT_SETUP pass_binder(workspace& space, const plan& planned, table<bound_stage> stages,
                         bool is_generic)
      : is_generic_(is_generic) {
    const int most = stages.size + planned.outputs.size;
    members_ = space.room_for<bound_stage*>(most).items + most;
    passes.items = space.room_for<bound_pass>(most).items + most;
    for (int p = planned.passes.size - 1; p >= 0; --p) {
      bound_stage** const end = members_;
      const table<const int> order = planned.passes[p].stages.of(planned.order);
      for (int i = order.size - 1; i >= 0; --i) add_if_needed(stages[order[i]]);
      add_passes(planned.passes[p], {members_, static_cast<int>(end - members_)});
    }
  }

  /// In the order in which they run.
  table<bound_pass> passes;
  /// The stages of some planned pass run one by one.
  bool has_split = false;

 private:
  /// The last of the passes that are being added.
  const bound_pass* current() const { return passes.items - 1; }

  WEFT_NOINLINE void need_operands(const bound_stage& s) const {
    for (const bound_operand& x : s.operands) {
      if (x.origin == nullptr || x.origin->last_reader != nullptr) continue;
      x.origin->last_reader = current();
      if (x.is_picked()) need_operands(*x.origin);
    }
  }

  void add_if_needed(bound_stage& first) {
    const bool is_read = first.last_reader != nullptr || first.kept != nullptr;
    if (first.has_outputs() ? first.active == 0 : !is_read) return;
    for (bound_stage* s = &first; s != nullptr; s = s->variant) {
      *--members_ = s;
      need_operands(*s);
    }
  }

  bool run_together(table<bound_stage* const> stages) const {
    for (const bound_stage* s : stages) {
      if (s->variant != nullptr || (s->is_local && s->last_reader != current())) return false;
    }
    return stages.size == 1 || is_generic_ || can_share_blocks(stages);
  }

  void add_passes(const planned_pass& planned, table<bound_stage* const> stages) {
    if (stages.size == 0) return;
    if (run_together(stages)) return add({&planned, stages});
    for (int i = stages.size - 1; i >= 0; --i) {
      has_split |= std::exchange(stages[i]->is_local, false);
      add({&planned, {&stages[i], 1}});
    }
  }

  void add(const bound_pass& pass) {
    ::new (--passes.items) bound_pass(pass);
    ++passes.size;
  }

  bound_stage** members_;
  bool is_generic_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
