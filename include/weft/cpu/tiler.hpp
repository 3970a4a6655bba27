// Presents any layout to the tile functions as rows that are contiguous or repeat one element.
#pragma once

#include <weft/cpu/loops.hpp>
#include <weft/cpu/map_tile.hpp>
#include <weft/cpu/members.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// How many runs of memory a tile may prefetch.
inline constexpr int most_streams = 7;

/// What one thread needs while it works.
struct task {
  std::byte* scratch;
  /// The results of the local stages, for the current block.
  std::byte* locals;
  per_slot at{};
  /// The index of the tile's first element along the inner axes.
  index_t first = 0;
  /// The elements between two rows of a local result, where the operands cannot know.
  index_t local_down = 0;
  /// For `tile::upcoming` and `tile::upcoming_gap`.
  list<std::uintptr_t, most_streams + 1> upcoming{};
  index_t upcoming_gap = 0;
};

struct tile_shape {
  int row_slot = unit_slot;
  int col_slot = unit_slot;
  /// The slot that a narrow stage runs along.
  int block_slot = unit_slot;
  index_t rows = 1;
  index_t cols = 1;
  /// The loops that lie whole inside each step along `col_slot`, and the columns that they make.
  loops record;
  index_t grain = 1;
  /// A transposed operand is too large for the cache, so even a plain copy goes through a buffer.
  bool is_far = false;
};

class tiler {
 public:
  /// `stages` run in this order. The last one writes `targets` operands.
  WEFT_SETUP tiler(workspace& space, table<bound_stage* const> stages, int targets)
      : members(space.array<member>(stages.size)),
        space_(space),
        outputs_(space.array<int>(targets)) {
    int count = targets;
    index_t opened = 0;
    for (int i = 0, first = 0; i < stages.size; ++i) {
      const planned_stage& planned = *stages[i]->planned;
      if (i > 0 && planned.first_sibling != nowhere &&
          planned.first_sibling == stages[first]->planned->first_sibling) {
        members[first].siblings += std::exchange(members[i].siblings, 0);
      } else {
        first = i;
        opened = targets;
      }
      members[i].bound = stages[i];
      members[i].code = &code_of(*stages[i]);
      members[i].operands = space.array<int>(planned.operands.count);
      members[i].memos = space.array<memo_slot>(planned.memos.count);
      count += planned.operands.count + (stages[i]->kept != nullptr ? 1 : 0);
      opened += planned.operands.count + planned.memos.count;
      most_operands_ = greater(most_operands_, opened);
    }
    operands = space.room_for<pass_operand>(count);
  }

  table<member> members;
  /// The outputs are the last, and tiles follow the memory of the very last.
  table<pass_operand> operands;
  tile_shape shape;
  bool streams = false;

  /// Finds the `pass_operand` of each of a member's operands. `slots` has the slot of each of its
  /// axes.
  WEFT_SETUP void connect(member& m, const axis_map& slots) {
    for (int k = 0; k < m.operands.size; ++k) {
      const bound_operand& memory = m.bound->operands[k];
      m.operands[k] = add_operand(
          m, memory, memory.is_local() ? operand_role::local : operand_role::input, slots);
      operands[m.operands[k]].is_steady |=
          m.bound->index != nowhere && m.bound->planned_operand_at(k).is_steady;
    }
    if (m.bound->kept == nullptr || !m.bound->is_local) return;
    m.kept = add_operand(m, *m.bound->kept, operand_role::output, slots);
    operands[m.kept].is_narrow = true;
  }

  /// `writer` is the last stage.
  WEFT_SETUP void connect_outputs(const member& writer, table<const bound_operand> targets,
                                  const axis_map& slots) {
    for (int k = targets.size - 1; k >= 0; --k) {
      outputs_[k] = targets[k].bytes == 0
                        ? nowhere
                        : add_operand(writer, targets[k], operand_role::output, slots);
    }
  }

  /// Decides which operands are staged when tiles lie as `shape` says, and returns the bytes that
  /// one element of a tile then takes in buffers.
  WEFT_SETUP index_t orient() {
    index_t staged_bytes = 0;
    for (pass_operand& p : operands) {
      p.down = p.is_narrow ? 0 : p.strides[shape.row_slot];
      p.across = p.strides[slot_of(p)];
      p.is_even = true;
      for (const loop& l : record_of(p)) {
        p.is_even &= p.across == p.strides[l.slot] * l.extent;
        p.across = p.strides[l.slot];
      }
      p.is_staged = needs_staging(p);
      if (p.kind == operand_role::local) {
        const bool along_block = p.is_narrow || shape.col_slot == shape.block_slot;
        p.down = along_block ? 0 : 1;
        p.across = along_block ? 1 : 0;
      }
      staged_bytes += p.is_staged ? p.memory->bytes : 0;
    }
    return staged_bytes;
  }

  /// Declares the loops, and lays out a task's scratch for tiles of at most `shape`. A memo may
  /// keep a block of up to `block_elements`, whose rows are `memo_down` apart; 0 forbids that.
  WEFT_SETUP void finish(std::initializer_list<table<const loop>> nests, index_t block_elements,
                         index_t memo_down) {
    for (const table<const loop> nest : nests) {
      for (const loop& l : nest) active_[active_count_++] = l.slot;
    }
    reserve(most_operands_ * size_of<tile_operand> + operands.size * size_of<staged_tile>);
    pitch_ = round_up(shape.cols, base_lanes);
    // Rows that are a large power of two apart would compete for the same sets of the cache.
    if (pitch_ % 256 == 0) pitch_ += cache_line / size_of<float>;
    for (pass_operand& p : operands) {
      const index_t elements = p.is_narrow ? greater(shape.rows, shape.cols) : shape.rows * pitch_;
      if (p.is_staged) p.buffer = reserve(elements * p.memory->bytes);
    }
    memo_down_ = memo_down;
    if (members.size > 0 && members[0].bound->context->planned.memos.size > 0) {
      pair_memos(space_, members, block_elements, scratch_);
    }
  }

  /// Sets aside part of every task's scratch, and returns its offset.
  index_t reserve(index_t bytes) { return scratch_.reserve(bytes); }
  index_t scratch_bytes() const { return scratch_.bytes(); }

  /// Roughly, the cycles that one element of a member costs.
  WEFT_SETUP double cycles_per_element(const member& m) const {
    double per_vector = vector_cycles(*m.bound->planned);
    for (const int p : m.operands)
      per_vector += needs_gathering(operands[p]) ? 0.5 * base_lanes : 0;
    return per_vector / base_lanes;
  }

  task task_of(std::byte* scratch, int slot) const {
    return {scratch + slot * scratch_bytes(), nullptr};
  }

  /// Marks every worker's buffers as empty, before a kernel runs. A worker then keeps a tile, such
  /// as a repeated row, from one of its tasks to the next.
  void empty_buffers(std::byte* scratch, int workers) const {
    for (int slot = 0; slot < workers; ++slot) {
      staged_tile* held = staged_tiles(task_of(scratch, slot));
      for (int p = 0; p < operands.size; ++p) held[p].rows = -1;
    }
  }

  /// Readies the operands of the tile at `t.at`. Unless given room for them, it overwrites the
  /// last.
  WEFT_NOINLINE tile open(const member& m, const task& t, index_t rows, index_t cols,
                          tile_operand* room = nullptr) const {
    auto* opened = room != nullptr ? room : reinterpret_cast<tile_operand*>(t.scratch);
    for (int k = 0; k < m.operands.size; ++k)
      opened[k] = open_operand(m.operands[k], t, rows, cols);
    for (int k = 0; k < m.memos.size; ++k) opened[m.operands.size + k] = open_memo(m.memos[k], t);
    return {opened,
            constants_of(*m.bound),
            rows,
            cols,
            {},
            false,
            t.first,
            t.upcoming[0] != 0 ? t.upcoming.begin() : nullptr,
            t.upcoming_gap};
  }

  /// Likewise for a fold and its siblings.
  void open_siblings(const member& first, const task& t, index_t rows, index_t cols,
                     tile* opened) const {
    auto* room = reinterpret_cast<tile_operand*>(t.scratch);
    for (const member* m = &first; m != &first + first.siblings; ++m) {
      ::new (opened++) tile(open(*m, t, rows, cols, room));
      room += m->operands.size + m->memos.size;
    }
  }

  /// Runs a map stage on the tile at `t.at`.
  void map(const member& m, const task& t, index_t rows, index_t cols) const {
    if (&m != &members.back()) return map_into(m, t, t.locals + m.local, 0, 0, rows, cols);
    if (outputs_.size > 1) return map_outputs(m, t, rows, cols);
    const pass_operand& out = operands.back();
    const index_t bytes = out.memory->bytes;
    if (!out.is_staged) return map_into(m, t, address(out, t), out.down, bytes, rows, cols);
    map_into(m, t, t.scratch + out.buffer, pitch_, bytes, rows, cols);
    write(out, t.scratch + out.buffer, pitch_, t, rows, cols, slot_of(out));
  }

  /// Where an operand's tile at `t.at` starts.
  std::byte* address(const pass_operand& p, const task& t) const {
    return address_of(*p.memory, offset(p, t));
  }

  int output_count() const { return outputs_.size; }

  /// Whether the last stage writes rows of its outputs, or one narrow output, with no buffer.
  bool writes_directly() const {
    for (const int p : outputs_) {
      if (p != nowhere && operands[p].is_staged) return false;
    }
    return outputs_.size == 1 || !members.back().is_narrow;
  }

  /// Readies the outputs of a last stage that has several. `outs` follows its operands and memos.
  void open_outputs(const task& t, tile& work, tile_operand* outs) const {
    work.out = open_output(operands.back(), t);
    work.streams = streams;
    for (int k = 0; k < outputs_.size; ++k) {
      outs[k] = {};
      if (outputs_[k] == nowhere) continue;
      const pass_operand& p = operands[outputs_[k]];
      outs[k] = open_output(p, t);
      // All must meet their cache lines where the leading one does.
      work.streams &= !p.is_staged && p.memory->bytes == operands.back().memory->bytes &&
                      lie_alike(outs[k], work.out);
    }
  }

  /// Where a stage writes the block at `t.at`, with the bytes from one row's results to the next.
  tile_operand result_of(const member& m, const task& t) const {
    if (&m != &members.back())
      return {t.locals + m.local, bytes_of(m.bound->planned->type), true, memo_role::none};
    const pass_operand& out = operands.back();
    return {address(out, t), (m.is_narrow ? 1 : out.down) * out.memory->bytes, true,
            memo_role::none};
  }

  /// Copies finished values, whose rows are `pitch` apart, to the tile of output `k` at `t.at`.
  void write(int k, const std::byte* values, index_t pitch, const task& t, index_t rows,
             index_t cols) const {
    write(operands[outputs_[k]], values, pitch, t, rows, cols, shape.block_slot);
  }

  /// Copies the local results that are kept, for the block of `count` rows at `t.at`.
  void write_kept(const task& t, index_t count) const {
    for (const member& m : members) {
      if (m.kept != nowhere)
        write(operands[m.kept], t.locals + m.local, 0, t, 1, count, shape.block_slot);
    }
  }

 private:
  /// Which tile an operand's buffer holds.
  struct staged_tile {
    index_t offset, rows, cols;
  };

  WEFT_SETUP int add_operand(const member& m, const bound_operand& memory, operand_role kind,
                             const axis_map& slots) {
    pass_operand& p = operands.items[operands.size];
    p = {&memory, kind, m.is_narrow, {}, 0, 0, false, 0};
    for (int axis = 0; axis < m.bound->rank && kind != operand_role::local; ++axis) {
      if (slots[axis] != no_axis) p.strides[slots[axis]] = memory.strides[axis];
    }
    for (int other = 0; other < operands.size && kind != operand_role::output; ++other) {
      const pass_operand& q = operands[other];
      if (q.kind == kind && q.is_narrow == p.is_narrow && q.memory->has_memory_of(memory) &&
          std::memcmp(&q.strides, &p.strides, sizeof p.strides) == 0) {
        return other;
      }
    }
    return operands.size++;
  }

  /// A narrow operand runs along the block, which has the record only if the columns do too.
  table<const loop> record_of(const pass_operand& p) const {
    return p.is_narrow && shape.col_slot != shape.block_slot ? table<const loop>{}
                                                             : shape.record.all();
  }

  /// From an operand's tile to rows that are `pitch` apart. The columns go along `slot`.
  box box_of(const pass_operand& p, index_t pitch, index_t rows, index_t cols, int slot) const {
    box b({rows, p.down, pitch});
    if (slot != shape.col_slot || shape.grain == 1) {
      b.add({cols, p.strides[slot], 1});
      return b;
    }
    index_t inside = shape.grain;
    b.add({cols / inside, p.strides[slot], inside});
    for (const loop& l : shape.record.all())
      b.add({l.extent, p.strides[l.slot], inside /= l.extent});
    return b;
  }

  int slot_of(const pass_operand& p) const {
    return p.is_narrow ? shape.block_slot : shape.col_slot;
  }

  WEFT_NOINLINE void write(const pass_operand& out, const std::byte* values, index_t pitch,
                           const task& t, index_t rows, index_t cols, int slot) const {
    copier_of (*out.memory)(values, address(out, t),
                            box_of(out, pitch, rows, cols, slot).reversed());
  }

  bool needs_gathering(const pass_operand& p) const {
    if (p.kind == operand_role::local) return false;
    const bool may_repeat = p.kind == operand_role::output
                                ? slot_of(p) == unit_slot
                                : !p.is_steady || shape.col_slot != shape.block_slot;
    return p.memory->is_picked() || !p.is_even || (p.across != 1 && (p.across != 0 || !may_repeat));
  }

  bool needs_staging(const pass_operand& p) const {
    if (members.size == 0) return false;
    const bound_stage& last = *members.back().bound;
    if (p.kind == operand_role::output) return last.is(stage_kind::map) && needs_gathering(p);
    // A plain copy reads straight into its output.
    const bool is_copy =
        members.size == 1 && last.is(stage_kind::map) && members[0].code->map == nullptr;
    return needs_gathering(p) && (!is_copy || shape.is_far);
  }

  index_t offset(const pass_operand& p, const task& t) const {
    index_t at = p.memory->offset;
    for (int i = 0; i < active_count_; ++i) at += t.at[active_[i]] * p.strides[active_[i]];
    return at;
  }

  staged_tile* staged_tiles(const task& t) const {
    return reinterpret_cast<staged_tile*>(t.scratch + most_operands_ * size_of<tile_operand>);
  }

  WEFT_INLINE tile_operand open_operand(int index, const task& t, index_t rows,
                                        index_t cols) const {
    const pass_operand& p = operands[index];
    const index_t bytes = p.memory->bytes;
    if (p.kind == operand_role::local) {
      return {t.locals + p.buffer, (p.down + t.local_down) * bytes, p.across != 0, memo_role::none};
    }
    const index_t at = offset(p, t);
    const memo_role role = p.memory->is_hoisted ? memo_role::reuse : memo_role::none;
    if (!p.is_staged) return {address_of(*p.memory, at), p.down * bytes, p.across != 0, role};
    tile_operand staged = stage_tile(index, t, {at, p.down == 0 ? lesser(rows, 1) : rows, cols});
    staged.role = role;
    return staged;
  }

  WEFT_NOINLINE tile_operand stage_tile(int index, const task& t, staged_tile wanted) const {
    const pass_operand& p = operands[index];
    const tile_operand buffer{t.scratch + p.buffer, p.down == 0 ? 0 : pitch_ * p.memory->bytes,
                              true, memo_role::none};
    staged_tile& held = staged_tiles(t)[index];
    if (held.rows >= wanted.rows && held.offset == wanted.offset && held.cols >= wanted.cols)
      return buffer;
    const box elements = box_of(p, pitch_, wanted.rows, wanted.cols, slot_of(p));
    if (p.memory->is_picked() && elements.total() > 0) {
      if (const tile_operand lent = borrow(p, wanted, elements); lent.data != nullptr) return lent;
    }
    read_box(*p.memory, wanted.offset, elements, buffer.data);
    held = wanted;
    return buffer;
  }

  /// A picker's tile where it lies, if its rows are contiguous there. Otherwise it has no `data`.
  static tile_operand borrow(const pass_operand& p, staged_tile wanted, box elements) {
    const std::byte* const first = picker_of(*p.memory)->lend(wanted.offset, elements);
    const index_t down = wanted.rows > 1 ? elements.take(0).from : 0;
    for (const side& s : elements) {
      if (s.from != s.to) return {};
    }
    return {const_cast<std::byte*>(first), down * p.memory->bytes, true, memo_role::none};
  }

  tile_operand open_memo(const memo_slot& slot, const task& t) const {
    const memo_slot& keeper = *slot.keeper;
    if (!keeper.spans_block) return {t.scratch + keeper.buffer, 0, false, slot.role};
    const index_t first = t.first * (shape.col_slot == shape.block_slot ? memo_down_ : 1);
    return {t.scratch + keeper.buffer + first * keeper.bytes, memo_down_ * keeper.bytes, true,
            slot.role};
  }

  /// The rows of `to` are `pitch` elements apart.
  WEFT_NOINLINE void map_into(const member& m, const task& t, std::byte* to, index_t pitch,
                              index_t bytes, index_t rows, index_t cols) const {
    if (m.code->map == nullptr) return copy_into(m.operands[0], t, to, pitch, rows, cols);
    tile work = open(m, t, rows, cols);
    work.out = {to, pitch * bytes, true, memo_role::none};
    work.streams = streams && bytes != 0;
    map_aligned(m.code->map, work, greater(bytes, 1));
  }

  tile_operand open_output(const pass_operand& p, const task& t) const {
    if (p.is_staged) return {t.scratch + p.buffer, pitch_ * p.memory->bytes, true, memo_role::none};
    return {address(p, t), p.down * p.memory->bytes, true, memo_role::none};
  }

  WEFT_NOINLINE void map_outputs(const member& m, const task& t, index_t rows, index_t cols) const {
    tile work = open(m, t, rows, cols);
    tile_operand* const outs =
        reinterpret_cast<tile_operand*>(t.scratch) + m.operands.size + m.memos.size;
    open_outputs(t, work, outs);
    map_aligned(m.code->map, work, operands.back().memory->bytes);
    for (int k = 0; k < outputs_.size; ++k) {
      if (outputs_[k] == nowhere || !operands[outputs_[k]].is_staged) continue;
      const pass_operand& p = operands[outputs_[k]];
      write(p, outs[k].data, pitch_, t, rows, cols, slot_of(p));
    }
  }

  void copy_into(int index, const task& t, std::byte* to, index_t pitch, index_t rows,
                 index_t cols) const {
    const pass_operand& p = operands[index];
    if (p.kind == operand_role::local) {
      copier_of (*p.memory)(t.locals + p.buffer, to,
                            {{rows, p.down + t.local_down, pitch}, {cols, p.across, 1}});
    } else if (p.is_staged || (streams && p.across == 1 && !needs_gathering(p))) {
      const tile_operand from = open_operand(index, t, rows, cols);
      const index_t bytes = p.memory->bytes;
      for (index_t r = 0; r < rows; ++r)
        copy_bytes(from.data + r * from.row_stride, to + r * pitch * bytes, cols * bytes, streams);
    } else {
      read_box(*p.memory, offset(p, t), box_of(p, pitch, rows, cols, slot_of(p)), to);
    }
  }

  workspace& space_;
  /// The operand of each target, or `nowhere` if that is left out.
  table<int> outputs_;
  list<int, unit_slot> active_;
  int active_count_ = 0;
  index_t most_operands_ = 0;
  /// The elements between two rows of a buffer.
  index_t pitch_ = 0;
  index_t memo_down_ = 0;
  scratch_layout scratch_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
