// What a nest prefetches while it computes, so that it does not wait for memory later.
#pragma once

#include <weft/cpu/geometry.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A *sweep* is a stage that goes through every element of a block. Each prefetches some operands
/// at the pace at which it computes.
class lookahead {
 public:
  /// For a row chain. Only its first sweep would wait for the input, and only its last for the
  /// output. Instead, the first prefetches the output, and each later one an input of the next
  /// block.
  void for_rows(const tiler& tiles, const geometry& g, int sweeps) {
    if (is_far(8 * g.outer.tile() * g.inner.total() * size_of<float>) && !tiles.streams) return;
    if (!tiles.streams) add(tiles.operands.back(), g, 0, 0);
    int sweep = 1;
    for (const pass_operand& p : tiles.operands) {
      if (p.kind == operand_role::input && sweep < sweeps &&
          add(p, g, sweep, g.outer.tile() * g.inner.total()))
        ++sweep;
    }
  }

  /// For a row chain with several outputs. The first sweep prefetches one of those. The last, which
  /// can follow many operands, prefetches the next `rows` rows of all the others.
  void for_rows_of_outputs(const tiler& tiles, const geometry& g, int sweeps, index_t rows) {
    for (const pass_operand& p : tiles.operands) {
      if (p.kind == operand_role::local || (p.kind == operand_role::output && tiles.streams))
        continue;
      const bool is_last = &p == &tiles.operands.back();
      add(p, g, is_last ? 0 : sweeps - 1, is_last ? 0 : rows * g.inner.total());
    }
  }

  /// For a pass of a slab, whose own operands are in cache: its sweeps share the next slab's.
  void for_slab(const tiler& tiles, const geometry& g, int sweeps) {
    for (const pass_operand& p : tiles.operands) {
      if (p.kind != operand_role::input || p.memory->origin != nullptr) continue;
      add(p, g, sweeps - 1 - count_ % sweeps, g.outer.total() * g.inner.total());
    }
  }

  /// For a map of more operands than the processor follows well by itself.
  void for_map(const tiler& tiles, const geometry& g) {
    for (const pass_operand& p : tiles.operands) {
      if (p.kind == operand_role::input) add(p, g, 0, tuning.map_lookahead);
    }
  }

  bool is_empty() const { return count_ == 0; }

  /// Sets `t.upcoming` for the tile at `t.at`, of `rows` rows.
  void aim(const tiler& tiles, task& t, int sweep, index_t row_length, index_t rows) const {
    int found = 0;
    for (int i = 0; i < count_; ++i) {
      if (streams_[i].sweep != sweep) continue;
      // The tiles of a block divide its run of memory among them.
      const index_t skipped = t.first % row_length * (rows - 1);
      t.upcoming[found++] =
          reinterpret_cast<std::uintptr_t>(tiles.address(*streams_[i].from, t)) +
          static_cast<std::uintptr_t>((streams_[i].ahead + skipped) * size_of<float>);
    }
    t.upcoming[found] = 0;
  }

 private:
  struct stream {
    const pass_operand* from;
    int sweep;
    /// In elements.
    index_t ahead;
  };

  /// Only if each block of the operand is one run of 4-byte elements, which the next block follows.
  bool add(const pass_operand& p, const geometry& g, int sweep, index_t ahead) {
    const bool has_one_row = g.outer.total() == 1;
    const bool is_one_run =
        p.memory->bytes == size_of<float> && !p.memory->is_picked() && !p.is_narrow && p.is_even &&
        p.across == 1 && (p.down == g.inner.total() || has_one_row) && g.inner.rest.all().size == 0;
    if (!is_one_run || g.along_block || count_ == most_streams) return false;
    streams_[count_++] = {&p, sweep, ahead};
    return true;
  }

  list<stream, most_streams> streams_;
  int count_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
