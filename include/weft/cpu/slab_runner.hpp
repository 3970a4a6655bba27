// Takes slabs through the passes of a kernel, on one thread. It works on copies of the stages,
// which it resizes and moves from slab to slab.
#pragma once

#include <cstring>

#include <weft/cpu/engine_parts.hpp>
#include <weft/cpu/slab_layout.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Where a member stores.
struct slab_storage {
  /// The targets of the whole kernel, if it writes them slab by slab.
  table<const bound_operand> targets;
  /// Otherwise, its place among a slab's buffers. One that merges has a stack of `entry_bytes`.
  index_t buffer = 0;
  index_t plane = 0;
  index_t entry_bytes = 0;
  bool is_fresh = true;
  /// It stays local to the job of a later member.
  bool is_fused = false;
};

/// What all the runners of a kernel have in common.
struct slab_kernel {
  const slab_layout& layout;
  /// One for each member.
  table<slab_storage> storage;
  /// For each pass by itself.
  allowed_threads threads;
  index_t job_scratch = 0;
};

class slab_runner {
 public:
  /// The size and the first index of the current slab along each axis.
  struct position {
    per_axis sizes{};
    per_axis starts{};
  };

  /// Runs the whole loop of one level, in place of `run_level`.
  using level_function = function_ref<void(slab_runner&)>;

  WEFT_SETUP slab_runner(const slab_kernel& kernel, workspace& space, std::byte* buffers,
                         std::byte* job_scratch)
      : at{kernel.layout.sizes},
        kernel_(kernel),
        layout_(kernel.layout),
        space_(space),
        buffers_(buffers),
        job_scratch_(job_scratch),
        copies_(space.array<copy>(layout_.all.size)),
        stages_(space.array<bound_stage*>(layout_.all.size)),
        jobs_((make_copies(), space)) {}

  position at;

  /// Goes on within `level` of the slab where `outer` is, whose results it reads.
  void follow(const slab_runner& outer, int level) {
    at = outer.at;
    for (int i = 0; i < copies_.size; ++i) {
      copies_[i].top = outer.copies_[i].top;
      if (layout_.all[i].depth <= level) copies_[i].stage.result = outer.copies_[i].stage.result;
    }
  }

  /// Runs all that lies within `depth` levels. The loop of `shared_level` is left to `share`.
  void run(int depth, int shared_level = nowhere, level_function share = {}) {
    run_members(depth, false);
    if (depth == layout_.level_count) return;
    if (depth == shared_level) {
      share(*this);
    } else {
      run_level(depth, 0, layout_.slabs_at(depth), shared_level, share);
    }
    for (int i = 0; i < copies_.size; ++i) {
      if (layout_.all[i].merges() && layout_.all[i].done == depth) complete(i);
    }
    run_members(depth, true);
  }

  /// Runs the slabs from `first` to `last` of a level. Each member that folds it leaves its total
  /// as its `partial`.
  void run_level(int level, index_t first, index_t last, int shared_level = nowhere,
                 level_function share = {}) {
    const int axis = layout_.levels[level];
    for (index_t slab = first; slab < last; ++slab) {
      at.starts[axis] = slab * layout_.sizes[axis];
      at.sizes[axis] = lesser(layout_.sizes[axis], layout_.extents[axis] - at.starts[axis]);
      run(level + 1, shared_level, share);
      for (int i = 0; i < copies_.size; ++i) {
        if (!folds(i, level)) continue;
        for (int k = merges_after(slab - first + 1, last - first); k > 0; --k) {
          const std::byte* later = partial(i);
          --copies_[i].top;
          merge(i, partial(i), later);
        }
        if (slab + 1 < last) ++copies_[i].top;
      }
    }
  }

  bool folds(int i, int level) const {
    return layout_.all[i].done <= level && level < layout_.all[i].depth;
  }

  /// Where member `i` stores next.
  std::byte* partial(int i) const {
    return buffers_ + kernel_.storage[i].buffer + copies_[i].top * kernel_.storage[i].entry_bytes;
  }

  void merge(int i, std::byte* into, const std::byte* later) const {
    code_of(copies_[i].stage).merge(into, later, kernel_.storage[i].plane, result_count(i));
  }

  /// Makes the job that ends with member `i`, for the current slab.
  WEFT_SETUP job& make(int i, const observer* watcher = nullptr) {
    const int first = first_of_job(i);
    for (int k = first; k <= i; ++k) resize(k);
    for (int k = first; k <= i; ++k) move(k);
    const slab_storage& storage = kernel_.storage[i];
    return make_job(space_, {{&stages_[first], i + 1 - first},
                             {copies_[i].targets.items, copies_[i].targets.size},
                             storage.is_fresh,
                             kernel_.threads,
                             watcher,
                             layout_.slabs_within(layout_.all[i].depth),
                             storage.targets.size == 0 || stages_[i]->kept != nullptr,
                             reads_again(first, i)});
  }

  /// Whether the members before `first` read every tensor that those up to `last` do.
  bool reads_again(int first, int last) const {
    const auto was_read = [&](const bound_operand& x) {
      for (int i = 0; i < first; ++i) {
        for (const bound_operand& earlier : layout_.all[i].stage->operands) {
          if (earlier.memory == x.memory) return true;
        }
      }
      return false;
    };
    for (int i = first; i <= last; ++i) {
      for (const bound_operand& x : layout_.all[i].stage->operands) {
        if (x.origin == nullptr && !was_read(x)) return false;
      }
    }
    return first > 0;
  }

 private:
  struct copy {
    bound_stage stage;
    table<bound_operand> targets;
    per_axis shape{};
    /// A product's operands have shapes of their own.
    list<per_axis, 2> operand_shapes{};
    index_t top = 0;
    /// The job that ends with it, if that is kept, and the size of the slab that it was made for.
    job* work = nullptr;
    per_axis made_for{};
  };

  void make_copies() {
    for (int i = 0; i < copies_.size; ++i) {
      const slab_member& m = layout_.all[i];
      const slab_storage& storage = kernel_.storage[i];
      bound_stage& s = copies_[i].stage = *m.stage;
      stages_[i] = &s;
      s.shape = copies_[i].shape.begin();
      s.is_local = storage.is_fused;
      if (storage.targets.size == 0) s.result = partial(i);
      s.operands = space_.room_for<bound_operand>(m.stage->operands.size);
      for (int k = 0; k < m.stage->operands.size; ++k) {
        bound_operand& x = s.operands.append(m.stage->operands[k]);
        x.drift = &space_.make<per_axis>(drift_of(m, x, k));
        if (layout_.origin_of(x) != nowhere) x.origin = stages_[layout_.origin_of(x)];
      }
      const int planes = m.merges() && keeps_pairs(s) ? 2 : 1;
      copies_[i].targets =
          space_.array<bound_operand>(storage.targets.size > 0 ? storage.targets.size : planes);
      if (s.kept != nullptr) s.kept = copies_[i].targets.items;
    }
  }

  int first_of_job(int i) const {
    while (i > 0 && kernel_.storage[i - 1].is_fused) --i;
    return i;
  }

  bool is_cut(int slab_axis) const { return slab_member::is_in(layout_.cut, slab_axis); }
  index_t result_count(int i) const { return layout_.all[i].result_count(layout_.cut, at.sizes); }

  /// The row-major strides of the current result of member `i`.
  per_axis result_strides(int i) const {
    const per_axis shape = layout_.all[i].result_shape(layout_.cut, at.sizes);
    layout result;
    lay_out(result, shape.begin(), layout_.all[i].stage->node().shape.rank);
    return result.strides;
  }

  bool reads_buffer(const bound_operand& x) const {
    return layout_.origin_of(x) != nowhere &&
           kernel_.storage[layout_.origin_of(x)].targets.size == 0;
  }

  WEFT_SETUP void resize(int i) {
    const slab_member& m = layout_.all[i];
    copy& own = copies_[i];
    for (int axis = 0; axis < own.stage.rank; ++axis) {
      own.shape[axis] = is_cut(m.slab_axis(axis)) ? at.sizes[m.slab_axis(axis)] : m.extent(axis);
    }
    for (int k = 0; k < own.stage.operands.size; ++k) resize_operand(i, k);
    const table<const bound_operand> whole = kernel_.storage[i].targets;
    for (int k = 0; k < own.targets.size; ++k) {
      bound_operand& target = own.targets[k] = whole.size > 0 ? whole[k] : buffer_target(i, k);
      target.shape = own.stage.shape;
      target.rank = own.stage.rank;
      settle(target);
    }
  }

  void resize_operand(int i, int k) {
    const slab_member& m = layout_.all[i];
    const bound_operand& whole = m.stage->operands[k];
    bound_operand& x = copies_[i].stage.operands[k];
    x.strides = whole.strides;
    x.shape = m.is_product() ? copies_[i].operand_shapes[k].begin() : copies_[i].stage.shape;
    for (int axis = 0; axis < x.rank && m.is_product(); ++axis) {
      const int own = m.slab_axis_of_operand(k, axis);
      copies_[i].operand_shapes[k][axis] =
          is_cut(own) ? lesser(at.sizes[own], whole.shape[axis]) : whole.shape[axis];
    }
    if (reads_buffer(whole)) {
      const per_axis strides = result_strides(layout_.origin_of(whole));
      const axis_map& walkers = m.stage->planned_operand_at(k).axes;
      x.strides = {};
      for (int axis = 0; axis < max_rank; ++axis) {
        if (walkers[axis] != no_axis) x.strides[walkers[axis]] += strides[axis];
      }
    }
    settle(x);
  }

  /// Plane `k` of a member's buffer. Indices come with the values that they belong to.
  bound_operand buffer_target(int i, int k) const {
    const slab_member& m = layout_.all[i];
    const bound_stage& s = *m.stage;
    const dtype type =
        k == 0 ? s.planned->type : compute_type(s.context->planned.nodes[s.planned->looped].type);
    bound_operand target = own_operand(*s.context, type, nullptr, 0);
    const per_axis strides = result_strides(i);
    for (int axis = 0; axis < s.rank; ++axis) {
      if (m.result_axis(axis) != no_axis) target.strides[axis] = strides[m.result_axis(axis)];
    }
    return target;
  }

  /// The `drift` of operand `k` of the whole kernel. `k` is `nowhere` for a target.
  per_axis drift_of(const slab_member& m, const bound_operand& whole, int k) const {
    per_axis drift{};
    for (int axis = 0; axis < whole.rank; ++axis) {
      const int own = k == nowhere ? m.slab_axis(axis) : m.slab_axis_of_operand(k, axis);
      if (is_cut(own)) drift[own] += whole.strides[axis];
    }
    return drift;
  }

  /// Where the current slab starts in an operand of the whole kernel.
  index_t offset_in(const bound_operand& whole, const per_axis& drift) const {
    index_t offset = whole.offset;
    for (int level = 0; level < layout_.level_count; ++level) {
      offset += at.starts[layout_.levels[level]] * drift[layout_.levels[level]];
    }
    return offset;
  }

  /// How much further on it starts in weights that lie in panels.
  index_t skipped_panels(const slab_member& m, const bound_operand& whole) const {
    const int columns = m.stage->rank - 1;
    if (!is_cut(m.slab_axis(columns))) return 0;
    const index_t panel = whole.shape[0] / ceil_div(m.extent(columns), packed_panel_cols);
    return at.starts[m.slab_axis(columns)] / packed_panel_cols * panel;
  }

  void move(int i) {
    const slab_member& m = layout_.all[i];
    const slab_storage& storage = kernel_.storage[i];
    copy& own = copies_[i];
    for (int k = 0; k < own.stage.operands.size; ++k) {
      const bound_operand& whole = m.stage->operands[k];
      bound_operand& x = own.stage.operands[k];
      if (reads_buffer(whole)) continue;
      x.offset = offset_in(whole, *x.drift) + (m.holds_panels(k) ? skipped_panels(m, whole) : 0);
    }
    for (int k = 0; k < own.targets.size; ++k) {
      if (storage.targets.size > 0) {
        own.targets[k].offset =
            offset_in(storage.targets[k], drift_of(m, storage.targets[k], nowhere));
      } else {
        own.targets[k].memory = partial(i) + k * storage.plane;
      }
    }
  }

  void run_members(int depth, bool is_closing) {
    for (int i = 0; i < copies_.size; ++i) {
      const slab_member& m = layout_.all[i];
      if (m.depth != depth || m.is_closing != is_closing || kernel_.storage[i].is_fused) continue;
      if (layout_.all[first_of_job(i)].is_product()) {
        const workspace::scope scope(space_);
        run_job(make(i));
      } else {
        run_job(kept_job(i));
      }
      if (m.merges() && m.stage->finds_index()) count_from_start(i);
    }
  }

  /// Unlike a producer, a nest serves every slab of one size.
  job& kept_job(int i) {
    copy& own = copies_[i];
    bool fits = true;
    for (int level = 0; level < layout_.all[i].depth; ++level) {
      fits &= own.made_for[layout_.levels[level]] == at.sizes[layout_.levels[level]];
    }
    if (own.work != nullptr && fits) {
      for (int k = first_of_job(i); k <= i; ++k) move(k);
      return *own.work;
    }
    if (own.work != nullptr) {
      for (copy& any : copies_) any.work = nullptr;
      jobs_.give_back();
    }
    own.made_for = at.sizes;
    return *(own.work = &make(i));
  }

  /// More scratch than was measured is needed only if the number of threads has since changed.
  void run_job(job& work) {
    const workspace::scope scope(space_);
    const index_t bytes = work.scratch_bytes();
    work.run(bytes <= kernel_.job_scratch ? job_scratch_ : space_.bytes(bytes));
  }

  /// A job counts its indices from the start of its slab.
  void count_from_start(int i) const {
    const slab_member& m = layout_.all[i];
    index_t first = 0;
    for (int axis = 0; axis < m.stage->rank; ++axis) {
      if (m.result_axis(axis) != no_axis) continue;
      first =
          first * m.extent(axis) + (is_cut(m.slab_axis(axis)) ? at.starts[m.slab_axis(axis)] : 0);
    }
    auto* const indices = reinterpret_cast<index_t*>(partial(i));
    for (index_t k = 0, count = result_count(i); k < count; ++k) indices[k] += first;
  }

  /// Turns the merged partial results of a member into results, where its readers look for them.
  WEFT_SETUP void complete(int i) const {
    const slab_member& m = layout_.all[i];
    const finish_function finish = code_of(*m.stage).finish;
    if (finish != nullptr) finish(partial(i), kernel_.storage[i].plane, result_count(i));
    if (!m.is_whole) return;
    const bound_operand whole = result_of(*m.stage, m.stage->result);
    const per_axis shape = m.result_shape(layout_.cut, at.sizes);
    layout all;
    lay_out(all, m.stage->result_shape(), m.stage->node().shape.rank);
    const index_t length = all.rank > 0 ? shape[all.rank - 1] : 1;
    const index_t start = offset_in(whole, drift_of(m, whole, nowhere));
    for (index_t done = 0, count = result_count(i); done < count; done += length) {
      index_t offset = start;
      for (index_t axis = all.rank - 1, rest = done; axis >= 0; rest /= shape[axis--]) {
        offset += rest % shape[axis] * all.strides[axis];
      }
      std::memcpy(address_of(whole, offset), partial(i) + done * whole.bytes,
                  static_cast<std::size_t>(length * whole.bytes));
    }
  }

  const slab_kernel& kernel_;
  const slab_layout& layout_;
  workspace& space_;
  std::byte* buffers_;
  std::byte* job_scratch_;
  table<copy> copies_;
  table<bound_stage*> stages_;
  /// Holds the jobs that are kept.
  workspace::scope jobs_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
