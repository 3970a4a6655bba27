// The binder's exit for small work. If a plan is one pass, and the axes of each stage merge into
// rows and columns that a tile function can read as they lie, each stage is one call. Twins,
// lifetimes, loops and buffers would cost several times as much as such work.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include <weft/bind/merged.hpp>
#include <weft/cpu/map_tile.hpp>
#include <weft/cpu/stage.hpp>
#include <weft/plan/small_plan.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// For a plan that `small_plan::suits`, with its `small_plan::plain_stages`. Knowing those spares
/// the commonest plans a third of the instructions.
template <int PlainStages>
class small_pass {
 public:
  small_pass(const plan_code& code, const runtime_node* runtime_nodes, const destination* dests)
      : planned_(*code.planned), code_(code.stages), runtime_nodes_(runtime_nodes), dests_(dests) {}

  /// Returns false, having done nothing, if the sizes or the layout do not suit.
  bool run() {
    const planned_stage& root = planned_.stages[0];
    const bool is_lone = stage_count() == 1;
    // A lone map loops over its destination, to which its operands broadcast.
    root_shape_ = is_lone ? dests_[0].shape : runtime_nodes_[root.looped].shape;
    root_rank_ = is_lone ? dests_[0].rank : planned_.nodes[root.looped].shape.rank;
    for (int i = 0; i < planned_.constants.size; ++i)
      constants_[i] = cell_for(planned_, runtime_nodes_, i);
    if (!open_root()) return false;
    for (int s = 1; s < stage_count(); ++s) {
      if (!open_local(s)) return false;
    }
    // Without twins, memos and hoisting, work may be repeated, which must cost less than they do.
    if (cycles_ >= tuning.set_up_cycles && (cycles_ >= 2 * tuning.cycles_per_worker || may_repeat()))
      return false;

    for (int i = 0; i + 1 < stage_count(); ++i) {
      const int s = is_plain ? 1 : planned_.order[i];
      functions_[s](tiles_[s]);
      if (code_[s].finish != nullptr) code_[s].finish(locals_[s], plane, results_);
    }
    if (code_[0].map != nullptr) {
      map_aligned(code_[0].map, tiles_[0], bytes_of(dests_[0].type));
    } else {
      std::memcpy(tiles_[0].out.data, tiles_[0].operands[0].data,
                  static_cast<std::size_t>(results_ * bytes_of(dests_[0].type)));
    }
    return true;
  }

 private:
  /// Also the most rows that fill no vector: the general loops serve many of those better.
  static constexpr index_t most_results = 128;
  static constexpr index_t plane = most_results * size_of<index_t>;

  static constexpr bool is_plain = PlainStages > 0;

  int stage_count() const { return is_plain ? PlainStages : planned_.stages.size; }
  int output_count() const { return is_plain ? 1 : planned_.outputs.size; }

  WEFT_NOINLINE bool may_repeat() const {
    if (small_plan::may_repeat(planned_)) return true;
    for (int s = 0; s < stage_count(); ++s) {
      const tile& t = tiles_[s];
      const auto repeats = [&](stretch operands) {
        bool across = true;
        bool down = t.rows > 1;
        for (int k = operands.first; k < operands.end(); ++k) {
          across &= !t.operands[k].advances;
          down &= t.operands[k].row_stride == 0;
        }
        return across || down;
      };
      const planned_stage& stage = planned_.stages[s];
      if (planned_.nodes[stage.looped].has_costly && repeats({0, stage.operands.count})) return true;
      for (const hoistable_code& term : code_[s].hoistable) {
        if (repeats(term.operands)) return true;
      }
    }
    return false;
  }

  static tile_operand opened(const merged_operand& x) {
    return {static_cast<std::byte*>(const_cast<void*>(x.first)), x.down * x.bytes, x.across != 0,
            memo_role::none};
  }

  /// Opens the operands of a stage. Those of the root must not overlap an output, unless they are
  /// it.
  bool open_operands(int s, const merged_axes& axes, bool results_are_columns) {
    const planned_stage& stage = planned_.stages[s];
    const int memos = is_plain ? 0 : stage.memos.count;
    if (axes.rows == 0 || axes.cols == 0 || (axes.cols < base_lanes && axes.rows > most_results))
      return false;
    tile_operand* const operands = &operands_[used_operands_];
    for (int k = 0; k < stage.operands.count; ++k) {
      const planned_operand& planned = planned_.operands[stage.operands.first + k];
      if (PlainStages != 1 && planned.stage != nowhere) {
        operands[k] = {locals_[planned.stage], results_are_columns ? 0 : bytes_of(planned.type),
                       results_are_columns, memo_role::none};
        continue;
      }
      merged_operand x;
      const bool merges = is_plain || planned.view == nowhere
                              ? axes.merge_leaf(x, planned_, runtime_nodes_, planned)
                              : axes.merge_viewed(x, planned_, runtime_nodes_, planned);
      if (!merges || x.across > 1) return false;
      for (int i = 0; s == 0 && i < output_count(); ++i) {
        if (axes.spans_meet(x, outs_[i]) && !(x == outs_[i])) return false;
      }
      operands[k] = opened(x);
    }
    for (int k = 0; k < memos; ++k) operands[stage.operands.count + k] = {};
    used_operands_ += stage.operands.count + memos;
    tiles_[s] = {operands,  &constants_[stage.constants.first],         axes.rows,
                 axes.cols, {locals_[s], plane, true, memo_role::none}, false,
                 0};
    cycles_ +=
        static_cast<double>(axes.rows * ceil_div(axes.cols, base_lanes)) * vector_cycles(stage);
    return true;
  }

  bool open_outputs(const merged_axes& axes) {
    for (int i = 0; i < output_count(); ++i) {
      const destination& dest = dests_[i];
      const index_t* const own = runtime_nodes_[planned_.outputs[i].computed].shape;
      const bool fits =
          stage_count() == 1 || i == 0 || same_sizes(own, root_rank_, root_shape_, root_rank_);
      if (!fits ||
          (dest.shape != root_shape_ &&
           !same_sizes(dest.shape, dest.rank, root_shape_, root_rank_)) ||
          !axes.merge(outs_[i], dest.memory, dest.type, dest.shape, dest.strides, dest.rank) ||
          !axes.has_distinct_rows(outs_[i])) {
        return false;
      }
      for (int other = 0; other < i; ++other) {
        if (axes.spans_meet(outs_[i], outs_[other])) return false;
      }
    }
    return true;
  }

  bool open_root_as(axis_set row_axes, bool is_narrow) {
    const merged_axes axes(root_shape_, root_rank_, row_axes);
    if (!open_outputs(axes) || !open_operands(0, axes, is_narrow)) return false;
    for (int i = 0; i < output_count(); ++i) operands_[used_operands_++] = opened(outs_[i]);
    tiles_[0].out = opened(outs_[0]);
    results_ = is_narrow ? axes.cols : axes.rows;
    return true;
  }

  bool open_root() {
    // The rows of a lone map are better computed as one, if they follow each other. A few whole
    // vectors do not repay the try.
    bool is_narrow = root_rank_ > 1 && (root_shape_[root_rank_ - 1] < base_lanes || root_rank_ > 2 || root_shape_[0] > 8);
    axis_set row_axes = all_axes(root_rank_) >> 1;
    if (stage_count() > 1) {
      // Unless the pass is a row chain, the root has one value for each row, as one row of its own.
      const planned_stage& root = planned_.stages[0];
      row_axes = domain(root.outer);
      is_narrow = !planned_.passes[0].is_chained ||
                  row_axes == planned_.nodes[root.looped].shape.long_axes();
    }
    if (code_[0].map == nullptr && (stage_count() == 1 || !is_narrow)) return false;
    // A loop of at most two tries, here and in `open_local`, so that the call is inlined only once.
    while (!open_root_as(is_narrow ? 0 : row_axes, is_narrow)) {
      if (stage_count() > 1 || !std::exchange(is_narrow, false)) return false;
    }
    return stage_count() == 1 || results_ <= most_results;
  }

  bool open_local(int s) {
    const planned_stage& stage = planned_.stages[s];
    const index_t* const shape = runtime_nodes_[stage.looped].shape;
    const int rank = planned_.nodes[stage.looped].shape.rank;
    axis_set outer = 0;
    for (int axis = 0; axis < rank; ++axis) {
      if (stage.outer[axis] == no_axis) continue;
      if (shape[axis] != root_shape_[stage.outer[axis]]) return false;
      outer |= axis_bit(axis);
    }
    // A map has one value for each row, as one row. A fold goes along its rows if it can.
    const bool is_map = !is_plain && stage.kind == stage_kind::map;
    functions_[s] = is_map ? code_[s].map : code_[s].fold_rows;
    bool is_down = is_map;
    while (!open_operands(s, {shape, rank, is_map ? 0 : is_down ? ~outer : outer}, is_down)) {
      if (std::exchange(is_down, true) || planned_.passes[0].is_chained) return false;
      functions_[s] = code_[s].fold_columns;
    }
    if (is_map) return functions_[s] != nullptr;
    return is_down ? tiles_[s].rows <= most_results
                   : tiles_[s].cols <= tuning.longest_fold * base_lanes;
  }

  const plan& planned_;
  const stage_code* code_;
  const runtime_node* runtime_nodes_;
  const destination* dests_;
  const index_t* root_shape_ = nullptr;
  int root_rank_ = 0;
  /// How many values each local stage has.
  index_t results_ = 0;
  double cycles_ = 0;
  int used_operands_ = 0;
  list<merged_operand, small_plan::most_outputs> outs_;
  list<tile_operand, small_plan::most_operands> operands_;
  list<constant, small_plan::most_constants + 1> constants_;
  list<tile, small_plan::most_stages> tiles_;
  list<tile_function, small_plan::most_stages> functions_;
  alignas(cache_line) std::byte locals_[small_plan::most_stages][2 * plane];
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
