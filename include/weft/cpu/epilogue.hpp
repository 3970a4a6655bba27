// Runs a kernel that is a producer followed by any elementwise chain.
#pragma once

#include <weft/cpu/geometry.hpp>
#include <weft/cpu/job.hpp>
#include <weft/cpu/producer.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class epilogue final : public job {
 public:
  /// The stages are a producer and the map that reads it, or only a producer.
  WEFT_SETUP epilogue(workspace& space, const pass_request& pass)
      : tiles_(space, {&pass.stages.back(), pass.stages.size - 1}, pass.targets.size),
        out_(pass.first_target()) {
    const bound_stage& maker = *pass.stages[0];
    const bound_stage& last = *pass.stages.back();
    const bound_operand& out = pass.first_target();
    // The slots are the producer's axes.
    axis_map slots{};
    out_.strides = {};
    for (int axis = 0; axis < last.rank; ++axis) {
      slots[axis] = no_axis;
      for (int own = 0; own < maker.rank && last.planned->outer[axis] != no_axis; ++own) {
        if (maker.planned->outer[own] != last.planned->outer[axis]) continue;
        slots[axis] = static_cast<std::int8_t>(own);
        out_.strides[own] = out.strides[axis];
      }
    }
    double cycles = 0;
    if (has_map()) {
      tiles_.connect(tiles_.members[0], slots);
      tiles_.connect_outputs(tiles_.members[0], pass.targets, slots);
      tiles_.orient();
      cycles = tiles_.cycles_per_element(tiles_.members[0]);
    } else {
      tiles_.connect_outputs({&maker}, pass.targets, identity_on(all_axes(maker.rank)));
    }
    const bool may_borrow =
        pass.is_fresh && pass.targets.size == 1 && out.type == maker.planned->type;
    producer_ = &code_of(maker).make_producer(
        space, maker,
        {&out_, may_borrow, code_of(last).map == nullptr, *this, cycles, pass.threads});
    bytes_ = bytes_of(maker.planned->type);
    arrange(maker);
  }

  epilogue(const epilogue&) = delete;
  epilogue& operator=(const epilogue&) = delete;
  ~epilogue() = default;

  const tiler& tiles() const { return tiles_; }
  const producer& maker() const { return *producer_; }
  int workers() const { return producer_->workers(); }

  index_t scratch_bytes() const override {
    return workers() * tiles_.scratch_bytes() + producer_->scratch_bytes();
  }

  void run(std::byte* scratch) override {
    scratch_ = scratch;
    tiles_.empty_buffers(scratch, workers());
    producer_->run(scratch + workers() * tiles_.scratch_bytes());
  }

  /// Cuts a block wherever a group of axes wraps around, or a buffer is full.
  void operator()(const finished_block& block, int slot) const {
    task t = tiles_.task_of(scratch_, slot);
    t.local_down = block.stride;
    batch_.locate(block.batch, t.at);
    auto* values = static_cast<std::byte*>(const_cast<void*>(block.values));
    for (index_t r = 0, rows = 0; r < block.rows; r += rows) {
      rows = lesser(piece(rows_, block.row + r, t), lesser(block.rows - r, tiles_.shape.rows));
      for (index_t c = 0, cols = 0; c < block.cols; c += cols) {
        cols = lesser(piece(cols_, block.col + c, t), lesser(block.cols - c, tiles_.shape.cols));
        t.locals = values + (r * block.stride + c) * bytes_;
        if (prefetched_ != nullptr) aim(t, cols);
        if (cols == joined_row_ && cols == block.stride) {
          tiles_.map(tiles_.members[0], t, 1, rows * cols);
        } else if (has_map()) {
          tiles_.map(tiles_.members[0], t, rows, cols);
        } else {
          tiles_.write(0, t.locals, block.stride, t, rows, cols);
        }
      }
    }
  }

 private:
  bool has_map() const { return tiles_.members.size > 0; }

  /// Moves to index `flat` of a group, and returns how far its innermost loop goes on from there.
  static index_t piece(const loops& group, index_t flat, task& t) {
    group.locate(flat, t.at);
    return group.last().extent - t.at[group.last().slot];
  }

  /// Has the tile at `t.at` prefetch a few rows further down.
  void aim(task& t, index_t cols) const {
    const index_t row_bytes = prefetched_->down * size_of<float>;
    t.upcoming[0] = reinterpret_cast<std::uintptr_t>(tiles_.address(*prefetched_, t)) +
                    static_cast<std::uintptr_t>(ceil_div(tuning.map_lookahead, cols) * row_bytes);
    t.upcoming_gap = row_bytes - cols * size_of<float>;
  }

  /// A block cuts the rows of a large operand, such as a residual, into short runs of memory. The
  /// processor does not fetch those in time, unless the map is so cheap that it runs far ahead.
  WEFT_SETUP const pass_operand* worth_prefetching() const {
    if (!has_map() || tiles_.output_count() > 1) return nullptr;
    const planned_stage& map = *tiles_.members[0].bound->planned;
    if (is_cheap_map(map.cost, map.operands.count)) return nullptr;
    for (const pass_operand& p : tiles_.operands) {
      if (p.kind == operand_role::input && !p.is_staged && p.across == 1 && p.down > 0 &&
          p.memory->bytes == size_of<float> &&
          is_far(static_cast<index_t>(p.memory->high - p.memory->low)))
        return &p;
    }
    return nullptr;
  }

  WEFT_SETUP void arrange(const bound_stage& maker) {
    const axis_groups groups = producer_->groups();
    for (int axis = 0; axis < maker.rank; ++axis) {
      loops& group = contains(groups.rows, axis)   ? rows_
                     : contains(groups.cols, axis) ? cols_
                                                   : batch_;
      group.add({maker.shape[axis], axis});
    }
    rows_.merge(tiles_.operands);
    cols_.merge(tiles_.operands);
    tile_shape& shape = tiles_.shape;
    shape.row_slot = rows_.last().slot;
    shape.block_slot = shape.col_slot = cols_.last().slot;
    shape.rows = rows_.last().extent;
    shape.cols = cols_.last().extent;
    if (const index_t staged_bytes = tiles_.orient(); staged_bytes > 0) {
      const index_t budget = tile_budget(staged_bytes);
      shape.cols = lesser(shape.cols, round_up(budget / lesser(shape.rows, 32), base_lanes));
      shape.rows = clamped(budget / shape.cols, 1, shape.rows);
    } else if (has_map()) {
      joined_row_ = shape.cols;
      for (const pass_operand& p : tiles_.operands) {
        if (p.kind != operand_role::local && p.down != p.across * shape.cols) joined_row_ = 0;
      }
    }
    tiles_.finish({batch_.all(), rows_.all(), cols_.all()}, 0, 0);
    prefetched_ = worth_prefetching();
  }

  tiler tiles_;
  /// The output, on the producer's axes.
  bound_operand out_;
  producer* producer_ = nullptr;
  index_t bytes_ = 0;
  loops batch_;
  loops rows_;
  loops cols_;
  /// If not 0, rows of this length follow each other in every operand, and are computed as one.
  index_t joined_row_ = 0;
  const pass_operand* prefetched_ = nullptr;
  std::byte* scratch_ = nullptr;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
