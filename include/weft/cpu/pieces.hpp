// Cuts a map that reads a `concat` into a piece for each part. Each piece reads its part where it
// lies, and not through a buffer.
#pragma once

#include <weft/cpu/engine_parts.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

inline bool is_concat(const bound_operand& x) {
  return x.is_picked() && x.origin->index != nowhere && x.origin->node().facts.is_concat;
}

/// How a stage walks a `concat`, if each of its axes goes along at most one of the `concat`'s, in
/// steps of 1.
struct concat_walk {
  /// The first index that it reads.
  per_axis first{};
  /// For each axis of the `concat`, that of the stage.
  list<int, max_rank> walker{};
  /// The axis along which the parts follow each other.
  int parted = nowhere;

  /// Returns false if the stage walks `x` in another way, or not from part to part.
  WEFT_COLD bool find(const bound_operand& x) {
    const bound_stage& joined = *x.origin;
    int unmatched = 0;
    for (int axis = 0; axis < x.rank; ++axis) unmatched += x.strides[axis] != 0 ? 1 : 0;
    index_t step = 1;
    for (int own = joined.rank - 1; own >= 0; step *= joined.shape[own--]) {
      const index_t size = joined.shape[own];
      first[own] = x.offset / step % size;
      walker[own] = nowhere;
      for (int axis = 0; axis < x.rank; ++axis) {
        if (x.strides[axis] == step && first[own] + x.shape[axis] <= size) walker[own] = axis;
      }
      unmatched -= walker[own] != nowhere ? 1 : 0;
      for (const bound_operand& part : joined.operands) {
        if (part.type != x.type) return false;
        if (part.shape[own] != size) parted = own;
      }
    }
    return unmatched == 0 && parted != nowhere && walker[parted] != nowhere;
  }
};

/// The pieces write different elements, so their order does not matter.
class pieces final : public job {
 public:
  WEFT_COLD pieces(workspace& space, const pass_request& pass) : space_(space) { add(pass); }

  index_t scratch_bytes() const override { return scratch_bytes_; }

  void run(std::byte* scratch) override {
    for (const piece* p = last_; p != nullptr; p = p->previous) p->work->run(scratch);
  }

 private:
  struct piece {
    job* work;
    const piece* previous;
  };

  /// Whether the pieces along an axis would be large, and lie in long runs.
  static bool repays(const pass_request& pass, int axis, int parts) {
    const bound_stage& s = *pass.stages[0];
    const bound_operand& out = pass.first_target();
    return count_of(s.shape, s.rank) * out.bytes >= parts * tuning.least_piece_bytes &&
           s.shape[axis] * magnitude(out.strides[axis]) * out.bytes >=
               parts * tuning.least_piece_run_bytes;
  }

  WEFT_COLD void add(const pass_request& pass) {
    const bound_stage& s = *pass.stages[0];
    for (int k = 0; k < s.operands.size; ++k) {
      const bound_operand& x = s.operands[k];
      concat_walk walk;
      if (is_concat(x) && walk.find(x) &&
          repays(pass, walk.walker[walk.parted], x.origin->operands.size))
        return cut(pass, k, walk);
    }
    last_ = &space_.make<piece>(piece{&make_job(space_, pass), last_});
    scratch_bytes_ = greater(scratch_bytes_, last_->work->scratch_bytes());
  }

  /// Adds a piece for each part of operand `k` that the stage reads.
  WEFT_COLD void cut(const pass_request& pass, int k, concat_walk walk) {
    const bound_stage& whole = *pass.stages[0];
    const bound_stage& joined = *whole.operands[k].origin;
    const int axis = walk.walker[walk.parted];
    // Where the part starts, among the indices of the stage.
    index_t start = -walk.first[walk.parted];
    for (const bound_operand& part : joined.operands) {
      const index_t first = greater(start, 0);
      walk.first[walk.parted] = first - start;
      start += part.shape[walk.parted];
      if (lesser(start, whole.shape[axis]) <= first) continue;

      auto& shape = space_.make<per_axis>();
      for (int a = 0; a < whole.rank; ++a) shape[a] = whole.shape[a];
      shape[axis] = lesser(start, whole.shape[axis]) - first;
      auto& s = space_.make<bound_stage>(whole);
      if (s.whole == nullptr) s.whole = pass.stages[0];
      s.shape = shape.begin();
      s.operands = narrowed(whole.operands.items, whole.operands.size, s, axis, first);
      bound_operand& x = s.operands[k] = part;
      x.offset = part.offset_of(walk.first, joined.rank);
      x.strides = {};
      for (int own = 0; own < joined.rank; ++own) {
        if (walk.walker[own] != nowhere) x.strides[walk.walker[own]] = part.strides[own];
      }
      fit(x, s);
      add({{&space_.make<bound_stage*>(&s), 1},
           {narrowed(pass.targets.items, pass.targets.size, s, axis, first).items,
            pass.targets.size},
           pass.is_fresh,
           pass.threads,
           pass.watcher});
    }
  }

  static void fit(bound_operand& x, const bound_stage& s) {
    x.shape = s.shape;
    x.rank = s.rank;
    settle(x);
  }

  /// Copies of some operands, for the piece `s` that starts at `first` along an axis.
  table<bound_operand> narrowed(const bound_operand* whole, int count, const bound_stage& s,
                                int axis, index_t first) {
    table<bound_operand> own = space_.room_for<bound_operand>(count);
    for (int k = 0; k < count; ++k) {
      bound_operand x = whole[k];
      x.offset += first * x.strides[axis];
      fit(x, s);
      own.append(x);
    }
    return own;
  }

  workspace& space_;
  const piece* last_ = nullptr;
  index_t scratch_bytes_ = 0;
};

/// For a pass that is not part of a slab.
inline job& make_pieces(workspace& space, const pass_request& pass) {
  const bound_stage& s = *pass.stages[0];
  bool has_concat = false;
  for (const bound_operand& x : s.operands) has_concat |= is_concat(x);
  // A plain copy has no buffer to save.
  const bool computes = pass.stages.size == 1 && s.is(stage_kind::map) && code_of(s).map != nullptr;
  return computes && has_concat ? space.make<pieces>(space, pass) : make_job(space, pass);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
