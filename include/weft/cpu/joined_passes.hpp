// Runs a kernel of several passes: in slabs, or if that is not needed or not possible, one by one.
#pragma once

#include <weft/cpu/execution.hpp>
#include <weft/cpu/ridden_kernel.hpp>
#include <weft/cpu/slabs.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class joined_passes {
 public:
  joined_passes(execution& run, table<const bound_pass> kernel)
      : run_(run), kernel_(kernel), ranks_(run.space.array<int>(kernel.size)) {}

  /// A product that is not thin needs its operand whole. So the passes for that go ahead, as a
  /// kernel of their own, and so on: each pass gets a rank, and the highest run first.
  WEFT_SETUP void run() {
    for (int& rank : ranks_) rank = 0;
    int highest = 0;
    for (int p = kernel_.size - 1; p >= 0; --p) {
      for (const bound_stage* s : kernel_[p].stages) raise_origins(*s, p);
      highest = static_cast<int>(greater(highest, ranks_[p]));
    }
    for (int rank = highest; rank >= 0; --rank) {
      table<const bound_pass*> passes = run_.space.room_for<const bound_pass*>(kernel_.size);
      for (int p = 0; p < kernel_.size; ++p) {
        if (ranks_[p] == rank) passes.append(&kernel_[p]);
      }
      run_together({passes.items, passes.size}, rank);
    }
  }

 private:
  /// The pass that stores an operand, or `nowhere` if that is not one of the kernel's.
  int pass_of(const bound_operand& x) const {
    int p = kernel_.size - 1;
    while (p >= 0 && &kernel_[p].root() != x.origin) --p;
    return p;
  }

  /// Whether a product reads each element of its operand `k` only a few times.
  static bool is_thin(const bound_stage& product, int k) {
    const bound_operand& x = product.operands[k];
    const index_t kept = count_of(x.shape, x.rank - 2) * x.shape[x.rank - 2 + k];
    return count_of(product.shape, product.rank) <= built_tuning.thin_product * kept;
  }

  void raise_origins(const bound_stage& s, int p) {
    for (int k = 0; k < s.operands.size; ++k) {
      const int from = s.operands[k].origin == nullptr ? nowhere : pass_of(s.operands[k]);
      if (from == nowhere) continue;
      const bool goes_ahead = s.is(stage_kind::producer) && !is_thin(s, k);
      ranks_[from] = static_cast<int>(greater(ranks_[from], ranks_[p] + (goes_ahead ? 1 : 0)));
    }
  }

  bool is_whole(const bound_stage& s, int rank) const {
    if (s.last_reader >= kernel_.end()) return true;
    bool has_readers = false;
    for (int p = 0; p < kernel_.size && rank > 0; ++p) {
      for (const bound_stage* reader : kernel_[p].stages) {
        for (const bound_operand& x : reader->operands)
          has_readers |= x.origin == &s && ranks_[p] < rank;
      }
    }
    return has_readers;
  }

  void run_together(table<const bound_pass* const> passes, int rank) {
    const auto& layout = run_.space.make<slab_layout>(
        run_.space, passes, [&](const bound_stage& s) { return is_whole(s, rank); });
    if (layout.cut != 0) return run_in_slabs(layout);
    if (run_.watcher != nullptr) run_.watcher->see_slabs(layout, 1);
    const bool fits = layout.fits_cache();
    if (!fits)
      run_.bound().tell("no slab of this kernel fits the cache, so its passes run one by one");
    for (const slab_member& m : layout.all) {
      if (m.stage == &m.pass->root()) run_.run_pass(*m.pass, fits && !m.is_whole);
    }
  }

  WEFT_SETUP void run_in_slabs(const slab_layout& layout) {
    const table<slab_storage> storage = run_.space.array<slab_storage>(layout.all.size);
    bool has_outputs = false;
    for (int i = 0; i < storage.size; ++i) {
      const slab_member& m = layout.all[i];
      bound_stage& s = *m.stage;
      if (&s == m.pass->stages[0]) run_.prepare_operands(*m.pass);
      storage[i].is_fused = s.is_local && !any_merges(layout, *m.pass);
      has_outputs |= s.has_outputs();
      if (!m.is_whole) continue;
      if (!s.has_outputs()) run_.store(s, false);
      for (bound_output& output : run_.bound().outputs_of(s)) {
        const bool is_direct = output.writer == &s && output.way != route::through_temporary;
        if (is_direct && is_read_too_late(layout, m, output.target))
          run_.bound().reroute(output, overlap_note);
      }
      if (!m.merges()) storage[i].targets = run_.targets_of(s);
      storage[i].is_fresh = run_.is_fresh(s);
    }
    job& work = run_.space.make<slabs>(run_.space, layout, storage, run_.threads, run_.watcher);
    has_outputs ? run_.wait(work) : run_.run_now(work);
  }

  static bool any_merges(const slab_layout& layout, const bound_pass& pass) {
    for (const slab_member& m : layout.all) {
      if (m.pass == &pass && m.merges()) return true;
    }
    return false;
  }

  /// Whether a slab of `target` could be written while another member has yet to read it. The
  /// binder has already looked at the writer, and at the passes after it.
  static bool is_read_too_late(const slab_layout& layout, const slab_member& writer,
                               const bound_operand& target) {
    for (const slab_member* m = layout.all.begin(); m != &writer; ++m) {
      for (const bound_operand& x : m->stage->operands) {
        if (!may_read(x, target)) continue;
        bool is_same_slab =
            start_together(x, *m->stage, target) && (writer.is_closing || !m->is_closing) &&
            same_sizes(x.shape, x.rank, target.shape, target.rank) && m->depth == writer.depth;
        for (int axis = 0; axis < x.rank && is_same_slab; ++axis) {
          is_same_slab = x.strides[axis] == target.strides[axis] &&
                         m->slab_axis(axis) == writer.slab_axis(axis);
        }
        if (!is_same_slab) return true;
      }
    }
    return false;
  }

  execution& run_;
  table<const bound_pass> kernel_;
  table<int> ranks_;
};

inline void run_joined(execution& run, table<const bound_pass> kernel) {
  if (!ridden_kernel(run, kernel).try_to_run()) joined_passes(run, kernel).run();
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
