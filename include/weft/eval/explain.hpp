// A plan as text. It comes from the same execution that `eval` starts, with the writing left out.
#pragma once

#include <string>
#include <utility>

#include <weft/eval/eval.hpp>
#include <weft/eval/formula_writer.hpp>
#include <weft/simd/dispatch/cpu_features.hpp>

namespace weft {

constexpr std::string_view name_of(pattern kind) {
  switch (kind) {
    case pattern::none: return "copy";
    case pattern::elementwise_chain: return "elementwise_chain";
    case pattern::matmul_epilogue: return "matmul_epilogue";
    case pattern::reduce_epilogue: return "reduce_epilogue";
    case pattern::row_chain: return "row_chain";
    case pattern::gather: return "gather";
    case pattern::scan_epilogue: return "scan_epilogue";
    case pattern::sort_epilogue: return "sort_epilogue";
    case pattern::convolution_epilogue: return "convolution_epilogue";
    case pattern::pooling_epilogue: return "pooling_epilogue";
    case pattern::attention_epilogue: return "attention_epilogue";
  }
  return {};
}

namespace detail {
inline namespace WEFT_ISA {

/// A template, so that a file that explains nothing compiles none of it.
template <class Writer = formula_writer>
class explanation final : public observer {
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

  void see(table<stage* const> stages, const nest& loops) override {
    list_stages(stages, loops.workers());
    const tile_shape& tile = loops.tiles().shape;
    append(text_,
           {"  tiles of ", tile.rows, " x ", tile.cols, tile.is_flat ? ", each as one row" : "",
            loops.shape().along_block ? ", vectors across the results" : "",
            loops.splits_rows() ? ", long rows shared between threads" : "",
            loops.tiles().streams ? ", stores bypass the cache" : ""});
    list_buffers(loops.tiles());
  }

  void see(table<stage* const> stages, const epilogue& loops) override {
    list_stages(stages, loops.workers());
    append(text_, {"  ", loops.maker().describe()});
    list_buffers(loops.tiles());
  }

  void note(std::string_view choice) override { append(text_, {"note: ", choice, "\n"}); }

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
  Writer writer_;
  std::string text_;
  int passes_ = 0;
};

template <dtype Out, class Tree>
std::string explain_tree(const destination& dest, const Tree& tree, const eval_options& options) {
  check_broadcasts_to("explain", tree.stored_shape().data(), rank_of<Tree>, dest.shape, dest.rank);
  const auto arguments = arguments_of(tree);
  explanation<> told(planned_for<Tree>::value, arguments.begin());
  execute("explain", compiled<planned_for<Tree>, Out>::value, arguments.begin(), dest, options,
          &told);
  return std::move(told).text();
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// What `eval(source, options)` would do.
template <expression E>
std::string explain(const E& source, const eval_options& options = {}) {
  constexpr detail::dtype type = detail::dtype_of<detail::element_t<E>>;
  const auto shape = source.shape();
  detail::element_t<E> unused{};
  return detail::explain_tree<type>({&unused, shape.data(), nullptr, detail::rank_of<E>, type},
                                    detail::to_node(source), options);
}

/// What `eval_into(dest, source, options)` would do.
template <detail::assign_target Dest, expression E>
std::string explain(const Dest& dest, const E& source, const eval_options& options = {}) {
  if constexpr (tensor_like<Dest>) {
    constexpr detail::dtype type = detail::dtype_of<detail::element_t<Dest>>;
    const auto shape = dest.shape();
    const auto strides = dest.strides();
    return detail::explain_tree<type>(
        {dest.data(), shape.data(), strides.data(), detail::rank_of<Dest>, type},
        detail::to_node(detail::hold_as<detail::element_t<Dest>>(source)), options);
  } else {
    return explain(detail::memory_of(dest), source, options);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
