// The binder's exit for small work. If the axes of each stage merge into
// rows and columns, each stage is one call of its tile function. Twins, lifetimes and loops would
// cost several times as much as such work. What a tile function cannot read as it lies is first put
// on the stack: a strided operand, a product and its operands, or the elements of a picker.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include <weft/cpu/map_tile.hpp>
#include <weft/cpu/small_memory.hpp>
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

  /// Returns false, having written nothing, if the sizes or the layout do not suit.
  bool run() {
    for (int i = 0; i < planned_.constants.size; ++i)
      constants_[i] = cell_for(planned_, runtime_nodes_, i);
    for (int i = 0; !is_plain && i + 1 < stage_count(); ++i) {
      const int s = planned_.order[i];
      const planned_stage& stage = planned_.stages[s];
      wholes_[s] = nullptr;
      if (!(stage.is_local && computes(stage)) && !store_whole(s)) return false;
    }
    // A lone map loops over its destination, to which its operands broadcast.
    const int looped = planned_.stages[0].looped;
    root_shape_ = is_lone() ? dest_of(0).shape : runtime_nodes_[looped].shape;
    root_rank_ = is_lone() ? dest_of(0).rank : planned_.nodes[looped].shape.rank;
    if (!open_root()) return false;
    for (int s = 1; s < stage_count(); ++s) {
      if (is_local(s) && !open_local(s)) return false;
    }
    // Without twins, memos and hoisting, work may be repeated, which must cost less than they do.
    if (cycles_ >= tuning.set_up_cycles &&
        (cycles_ >= 2 * tuning.cycles_per_worker || may_repeat()))
      return false;

    for (int i = 0; i + 1 < stage_count(); ++i) {
      const int s = is_plain ? 1 : planned_.order[i];
      if (!is_local(s)) continue;
      functions_[s](tiles_[s]);
      if (code_[s].finish != nullptr) code_[s].finish(locals_[s], plane, results_);
    }
    write_outputs();
    for (int s = 1; !is_plain && s < stage_count(); ++s) write_if_kept(s);
    return true;
  }

 private:
  /// Also the most rows that fill few vectors: the general loops serve many of those better.
  static constexpr index_t most_results = 128;
  /// A local has two planes, which also have room for one of complex numbers.
  static constexpr index_t plane = most_results * size_of<index_t>;

  static constexpr bool is_plain = PlainStages > 0;

  int stage_count() const { return is_plain ? PlainStages : planned_.stages.size; }
  int output_count() const { return is_plain ? 1 : planned_.outputs.size; }
  const destination& dest_of(int output) const {
    return dests_[is_plain ? 0 : planned_.outputs[output].position];
  }
  bool is_local(int s) const { return is_plain || wholes_[s] == nullptr; }
  static bool computes(const planned_stage& stage) {
    return stage.kind == stage_kind::map || stage.kind == stage_kind::fold;
  }
  bool is_chained() const { return planned_.passes.back().is_chained; }
  bool is_lone() const { return stage_count() == 1 + whole_count_; }

  /// Field by field: a copy of the whole would wait for the stores that made it.
  static void open_into(tile_operand& opened, const merged_operand& x) {
    opened.data = bytes_at(x.first);
    opened.row_stride = x.down * x.bytes;
    opened.advances = x.across != 0;
    opened.role = memo_role::none;
  }

  /// A leaf, or a stage that is stored whole, through its views.
  WEFT_NOINLINE bool find(small_operand& x, const planned_operand& planned) const {
    const runtime_node& given = runtime_nodes_[planned.node];
    const bool is_leaf = planned.stage == nowhere;
    x.offset = 0;
    lay_out(x, given.shape, planned_.nodes[planned.node].shape.rank,
            is_leaf ? given.strides : nullptr);
    for (int v = planned.view; v != nowhere; v = planned_.views[v].outer) {
      if (!try_view(x, planned_.nodes, runtime_nodes_, planned_.views[v].node)) return false;
    }
    x.first =
        bytes_at(is_leaf ? given.data : wholes_[planned.stage]) + x.offset * bytes_of(planned.type);
    return true;
  }

  /// Runs a producer, a picker, or the map of an earlier pass.
  WEFT_NOINLINE bool store_whole(int s) {
    const planned_stage& stage = planned_.stages[s];
    const layout result{runtime_nodes_[stage.node].shape, planned_.nodes[stage.node].shape.rank};
    if (result.count() == 0 || (!computes(stage) && code_[s].small_result == nullptr)) return false;
    std::byte* const room = memory_.take(result.count(), bytes_of(stage.type));
    if (room == nullptr) return false;
    wholes_[s] = room;
    ++whole_count_;
    if (computes(stage)) return store_map(s, result, room);
    list<small_operand, small_plan::most_stored_operands> operands;
    for (int k = 0; k < stage.operands.count; ++k) {
      if (!find(operands[k], planned_.operands[stage.operands.first + k])) return false;
    }
    return code_[s].small_result({operands.begin(), stage.operands.count}, result, room);
  }

  WEFT_COLD bool store_map(int s, const layout& result, std::byte* room) {
    const merged_axes axes(result.shape, result.rank, all_axes(result.rank) >> 1);
    if (!open_operands(s, axes, false, true)) return false;
    const merged_operand out{room, bytes_of(planned_.stages[s].type), axes.cols, 1};
    open_into(tiles_[s].out, out);
    code_[s].map != nullptr ? code_[s].map(tiles_[s])
                            : copy_small(copied_, out, axes.rows, axes.cols);
    return true;
  }

  bool merge(merged_operand& x, const merged_axes& axes, const planned_operand& planned) const {
    if (is_plain || (planned.view == nowhere && planned.stage == nowhere)) {
      const runtime_node& leaf = runtime_nodes_[planned.node];
      return axes.merge(x, leaf.data, planned.type, leaf.shape, leaf.strides,
                        planned_.nodes[planned.node].shape.rank);
    }
    return merge_found(x, axes, planned);
  }

  WEFT_NOINLINE bool merge_found(merged_operand& x, const merged_axes& axes,
                                 const planned_operand& planned) const {
    small_operand found;
    return find(found, planned) &&
           axes.merge(x, found.first, planned.type, found.shape, found.strides.begin(), found.rank);
  }

  /// Whether the root may read `x` while it writes: that is an output itself, or apart from them.
  bool is_safe(const merged_axes& axes, const merged_operand& x) const {
    for (int i = 0; i < output_count(); ++i) {
      if (axes.spans_meet(x, written_[i]) && !(x == written_[i])) return false;
    }
    return true;
  }

  bool open_operands(int s, const merged_axes& axes, bool results_are_columns, bool may_gather) {
    const planned_stage& stage = planned_.stages[s];
    const int memos = is_plain ? 0 : stage.memos.count;
    if (axes.rows == 0 || axes.cols == 0 ||
        (axes.cols < 2 * base_lanes && axes.rows > most_results))
      return false;
    const bool is_copy =
        stage.kind == stage_kind::map && !stage.is_local && code_[s].map == nullptr;
    tile_operand* const operands = &operands_[used_operands_];
    for (int k = 0; k < stage.operands.count; ++k) {
      const planned_operand& planned = planned_.operands[stage.operands.first + k];
      merged_operand x;
      if (PlainStages != 1 && planned.stage != nowhere && is_local(planned.stage)) {
        x = {locals_[planned.stage], bytes_of(planned.type), results_are_columns ? 0 : 1,
             results_are_columns ? 1 : 0};
      } else {
        if (!merge(x, axes, planned)) return false;
        const bool is_readable = is_copy || x.across == 1 ||
                                 (x.across == 0 && !(planned.is_steady && results_are_columns));
        if ((!is_readable || (s == 0 && !is_safe(axes, x))) &&
            !(may_gather && memory_.gather(x, axes.rows, axes.cols))) {
          return false;
        }
      }
      if (is_copy) copied_ = x;
      open_into(operands[k], x);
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

  bool open_outputs(const merged_axes& axes, bool may_gather) {
    for (int i = 0; i < output_count(); ++i) {
      const destination& dest = dest_of(i);
      const int n = planned_.outputs[i].computed;
      // What is computed under another shape than its own must not be broadcast to the destination.
      const bool fits = (is_lone() ? is_plain || n == planned_.outputs[i].node : i == 0) ||
                        same_sizes(runtime_nodes_[n].shape, planned_.nodes[n].shape.rank,
                                   root_shape_, root_rank_);
      merged_operand out;
      if (!fits ||
          (dest.shape != root_shape_ &&
           !same_sizes(dest.shape, dest.rank, root_shape_, root_rank_)) ||
          !axes.merge(out, dest.memory, dest.type, dest.shape, dest.strides, dest.rank) ||
          !axes.is_distinct(out)) {
        return false;
      }
      for (int other = 0; other < i; ++other) {
        if (axes.spans_meet(out, outs_[other])) return false;
      }
      outs_[i] = out;
      written_[i] = out;
      if (out.across != 1 && code_[0].map != nullptr &&
          !(may_gather && memory_.replace(written_[i], axes.rows, axes.cols))) {
        return false;
      }
    }
    return true;
  }

  bool open_root_as(axis_set row_axes, bool is_narrow, bool may_gather) {
    const merged_axes axes(root_shape_, root_rank_, row_axes);
    if (code_[0].map == nullptr && axes.rows * axes.cols > small_memory::most_elements)
      return false;
    if (!open_outputs(axes, may_gather) || !open_operands(0, axes, is_narrow, may_gather))
      return false;
    for (int i = 0; i < output_count(); ++i) open_into(operands_[used_operands_++], written_[i]);
    open_into(tiles_[0].out, written_[0]);
    results_ = is_narrow ? axes.cols : axes.rows;
    return true;
  }

  bool open_root() {
    // The rows of a lone map are better computed as one, if they follow each other. A few rows do
    // not repay the try.
    bool is_narrow = root_rank_ > 2 || (root_rank_ == 2 && root_shape_[0] > 8);
    axis_set row_axes = all_axes(root_rank_) >> 1;
    if (!is_lone()) {
      // Unless the pass is a row chain, the root has one value for each row, as one row of its own.
      const planned_stage& root = planned_.stages[0];
      row_axes = domain(root.outer);
      is_narrow = !is_chained() || row_axes == planned_.nodes[root.looped].shape.long_axes();
    }
    // A loop of at most two tries, here and in `open_local`, so that the call is inlined only once.
    while (!open_root_as(is_narrow ? 0 : row_axes, is_narrow, !is_lone() || !is_narrow)) {
      if (!is_lone() || !std::exchange(is_narrow, false)) return false;
    }
    return is_lone() || results_ <= most_results;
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
    // A map has one value for each row, as one row. A fold goes along its rows if they lie so.
    const bool is_map = !is_plain && stage.kind == stage_kind::map;
    const bool has_one_way = is_map || is_chained() || results_ == 1;
    functions_[s] = is_map ? code_[s].map : code_[s].fold_rows;
    bool is_down = is_map;
    while (!open_operands(s,
                          {shape, rank,
                           is_map    ? 0
                           : is_down ? ~outer
                                     : outer},
                          is_down, is_down || has_one_way)) {
      if (std::exchange(is_down, true) || has_one_way) return false;
      functions_[s] = code_[s].fold_columns;
    }
    if (is_map) return functions_[s] != nullptr;
    return is_down ? tiles_[s].rows <= most_results
                   : tiles_[s].cols <= tuning.longest_fold * base_lanes;
  }

  WEFT_COLD bool may_repeat() const {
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
      if (s > 0 && !is_local(s)) continue;
      if (planned_.nodes[stage.looped].has_costly && repeats({0, stage.operands.count}))
        return true;
      for (const hoistable_code& term : code_[s].hoistable) {
        if (repeats(term.operands)) return true;
      }
    }
    return false;
  }

  void write_outputs() {
    const index_t rows = tiles_[0].rows;
    const index_t cols = tiles_[0].cols;
    if (code_[0].map != nullptr) {
      map_aligned(code_[0].map, tiles_[0], outs_[0].bytes);
      for (int i = 0; i < output_count(); ++i) {
        if (written_[i].first != outs_[i].first) copy_small(written_[i], outs_[i], rows, cols);
      }
    } else if (copied_.first != outs_[0].first) {
      copy_small(copied_, outs_[0], rows, cols);
    }
  }

  void write_if_kept(int s) const {
    const int position = planned_.stages[s].kept_at;
    if (position == nowhere || dests_[position].memory == nullptr) return;
    const destination& dest = dests_[position];
    copy_line(is_local(s) ? locals_[s] : wholes_[s], 1, bytes_at(dest.memory), 1,
              count_of(dest.shape, dest.rank), bytes_of(dest.type));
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
  int whole_count_ = 0;
  /// The destinations, and where the root writes for each.
  list<merged_operand, small_plan::most_outputs> outs_;
  list<merged_operand, small_plan::most_outputs> written_;
  /// What the root reads, if it is a plain copy.
  merged_operand copied_{};
  list<tile_operand, small_plan::most_operands> operands_;
  list<constant, small_plan::most_constants + 1> constants_;
  list<tile, small_plan::most_stages> tiles_;
  list<tile_function, small_plan::most_stages> functions_;
  /// The result of each stage that is stored whole, and null for a local one.
  list<const std::byte*, small_plan::most_stages> wholes_;
  alignas(cache_line) std::byte locals_[small_plan::most_stages][2 * plane];
  small_memory memory_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
