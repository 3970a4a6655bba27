// Watches an execution that writes nothing, and puts its passes into words.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <weft/cpu/pass.hpp>
#include <weft/eval/formula_writer.hpp>
#include <weft/plan/plan_of.hpp>
#include <weft/simd/dispatch/cpu_features.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

class explanation {
 public:
  explanation(const plan& steps, const argument* arguments)
      : steps_(steps), writer_(steps, arguments) {
    const plan_summary summary = summary_of(steps);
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

  void see(table<stage* const> stages, const nest& loops) {
    list_stages(stages, loops.workers());
    const tile_shape& tile = loops.tiles().shape;
    append(text_,
           {"  tiles of ", tile.rows, " x ", tile.cols, tile.is_flat ? ", each as one row" : "",
            loops.shape().along_block ? ", vectors across the results" : "",
            loops.splits_rows() ? ", long rows shared between threads" : "",
            loops.tiles().streams ? ", stores bypass the cache" : ""});
    list_buffers(loops.tiles());
  }

  void see(table<stage* const> stages, const epilogue& loops) {
    list_stages(stages, loops.workers());
    append(text_, {"  ", loops.maker().describe()});
    list_buffers(loops.tiles());
  }

  void note(std::string_view choice) { append(text_, {"note: ", choice, "\n"}); }

  std::string text() && { return std::move(text_); }

 private:
  void list_stages(table<stage* const> stages, int workers) {
    pattern kind = pattern::none;
    for (const planned_kernel& kernel : steps_.kernels) {
      if (steps_.stages[kernel.root].kernel == stages.back()->planned->kernel) kind = kernel.kind;
    }
    if (is_hoisted(steps_, *stages.back()->planned)) {
      text_ += "set-up of a later pass, in scratch\n";
    } else {
      append(text_, {"pass ", ++passes_, ": ", weft::name_of(kind), " on ", workers,
                     workers == 1 ? " thread\n" : " threads\n"});
    }
    for (const stage* s : stages) {
      if (s->planned->kernel != nowhere) text_ += writer_.line(*s);
    }
  }

  void list_buffers(const tiler& tiles) {
    int staged = 0;
    int reused = 0;
    for (const port& p : tiles.ports) staged += p.is_staged ? 1 : 0;
    for (const member& m : tiles.members) {
      for (const memo_slot& slot : m.memos) reused += slot.role == memo_role::reuse ? 1 : 0;
    }
    if (staged > 0) append(text_, {"; strided operands through buffers: ", staged});
    if (reused > 0) append(text_, {"; costly values reused: ", reused});
    text_ += '\n';
  }

  const plan& steps_;
  formula_writer writer_;
  std::string text_;
  int passes_ = 0;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
