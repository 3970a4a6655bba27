// Watches an execution that writes nothing, and puts its passes into words.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <weft/bind/formula_writer.hpp>
#include <weft/cpu/engine_parts.hpp>
#include <weft/cpu/ridden_map.hpp>
#include <weft/cpu/slab_layout.hpp>
#include <weft/plan/plan_of.hpp>
#include <weft/simd/dispatch/cpu_features.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class explanation {
 public:
  explanation(const plan& planned, const runtime_node* runtime_nodes)
      : plan_(planned), writer_(planned, runtime_nodes) {
    const plan_summary summary = summary_of(planned);
    append(text_,
           {summary.kernels, summary.kernels == 1 ? " kernel, " : " kernels, ", summary.temporaries,
            summary.temporaries == 1 ? " temporary, " : " temporaries, ", simd::active_isa(),
            " with ", base_lanes, " lanes\n", writer_.inputs()});
    if (dispatch_isa() > build_isa) {
      append(text_, {"note: this CPU has ", name_of(dispatch_isa()),
                     ", which only products use; to use it everywhere, link weft::native or pass "
                     "-march=native\n"});
    }
  }

  void see(table<bound_stage* const> stages, const nest& loops) {
    bound_stage* const whole = stages[0]->whole;
    if (whole == nullptr) {
      list_stages(stages, loops.workers());
    } else if (std::exchange(last_cut_, whole) != whole) {
      list_stages({&whole, 1}, 0);
    }
    const tile_shape& tile = loops.tiles().shape;
    append(text_,
           {whole != nullptr ? join({"  a piece", on_threads(loops.workers()), ", with "}) : "  ",
            "tiles of ", tile.rows, " x ", tile.cols,
            tile.grain > 1
                ? join({", with ", tile.cols / tile.grain, " records of ", tile.grain, " in a row"})
                : "",
            loops.shape().along_block ? ", vectors across the results" : "",
            loops.shape().has_dense_records ? ", many rows read as one" : "",
            loops.is_staggered() ? ", sweeps staggered" : "",
            loops.splits_rows() ? ", long rows shared between threads" : "",
            loops.tiles().streams ? ", stores bypass the cache" : ""});
    list_buffers(loops.tiles());
  }

  void see(table<bound_stage* const> stages, const epilogue& loops) {
    list_stages(stages, loops.workers());
    append(text_, {"  ", loops.maker().describe()});
    list_buffers(loops.tiles());
  }

  void see(table<bound_stage* const> stages, const ridden_map& loop) {
    list_stages(stages, loop.workers());
    append(text_, {"  tiles of 1 x ", loop.tile_elements(), ", totals taken in the same loop",
                   loop.streams() ? ", stores bypass the cache\n" : "\n"});
  }

  void see(const slab_layout& layout, int workers) {
    slabs_ = &layout;
    slab_workers_ = workers;
    has_begun_ = false;
  }

  void note(std::string_view choice) { append(text_, {"note: ", choice, "\n"}); }

  std::string text() && { return std::move(text_); }

 private:
  static std::string on_threads(index_t count) {
    return join({" on ", count, count == 1 ? " thread" : " threads"});
  }

  /// There are no `workers` for a stage that is cut into pieces.
  void list_stages(table<bound_stage* const> stages, int workers) {
    const bound_stage& root = *stages.back();
    const bool is_copy = root.index == nowhere;
    const std::string_view kind =
        name_of(is_copy ? pattern::none : plan_.passes[root.planned->pass].kind);
    if (!is_copy && is_hoisted(plan_.nodes, *root.planned)) {
      text_ += "set-up of a later pass, in scratch\n";
    } else if (member_for(root) != nullptr && std::exchange(has_begun_, true)) {
      append(text_, {"  then ", kind, slabs_->cut != 0 ? " on the same slab\n" : "\n"});
    } else {
      const bool is_cut = member_for(root) != nullptr && slabs_->cut != 0;
      const index_t threads = is_cut ? greater(workers, slab_workers_) : workers;
      append(text_, {"pass ", ++passes_, ": ", kind,
                     workers > 0 ? on_threads(threads) : ", in a piece for each part of a concat",
                     is_cut ? slab_sizes() : "", "\n"});
    }
    for (int i = 0; i < stages.size && !is_copy; ++i) {
      const slab_member* m = member_for(*stages[i]);
      text_ += writer_.lines(*stages[i], stages[i]->is_local || (m != nullptr && !m->is_whole));
    }
  }

  /// Null unless the stage belongs to the last kernel of several passes, and that stays in cache.
  const slab_member* member_for(const bound_stage& s) const {
    if (slabs_ == nullptr || (slabs_->cut == 0 && !slabs_->fits_cache())) return nullptr;
    for (const slab_member& m : slabs_->all) {
      if (m.stage->index == s.index) return &m;
    }
    return nullptr;
  }

  std::string slab_sizes() const {
    std::string out = ", in slabs of ";
    for (int level = 0; level < slabs_->level_count; ++level) {
      const int axis = slabs_->levels[level];
      append(out,
             {level == 0 ? "" : " and ", slabs_->sizes[axis], " out of ", slabs_->extents[axis]});
    }
    return out;
  }

  void list_buffers(const tiler& tiles) {
    int staged = 0;
    int reused = 0;
    for (const pass_operand& p : tiles.operands) staged += p.is_staged ? 1 : 0;
    for (const member& m : tiles.members) {
      for (const memo_slot& slot : m.memos) reused += slot.role == memo_role::reuse ? 1 : 0;
    }
    if (staged > 0) append(text_, {"; strided operands through buffers: ", staged});
    if (reused > 0) append(text_, {"; costly values reused: ", reused});
    text_ += '\n';
  }

  const plan& plan_;
  formula_writer writer_;
  std::string text_;
  int passes_ = 0;
  const bound_stage* last_cut_ = nullptr;
  const slab_layout* slabs_ = nullptr;
  int slab_workers_ = 1;
  /// The first pass of that kernel has been listed.
  bool has_begun_ = false;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
