// A plan as text. It comes from the same execution that `eval` starts, with the writing left out.
#pragma once

#include <string>
#include <utility>

#include <weft/eval/eval.hpp>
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

/// Writes stages as formulas. Leaves are `x0`, `x1`, ..., and other stages `t1`, `t2`, ...
class formula_writer {
 public:
  formula_writer(const plan& steps, const argument* arguments)
      : steps_(steps), arguments_(arguments) {}

  /// One line for each distinct leaf.
  std::string inputs() const {
    std::string out;
    for (int n = 0; n < steps_.nodes.size; ++n) {
      const graph_node& leaf = steps_.nodes[n];
      if (!leaf.is(node_kind::leaf) || first_like(n) != n) continue;
      append(
          out,
          {"  ", leaf_name(n), ": ", name_of(leaf.type), {arguments_[n].shape, leaf.shape.rank}});
      if (!is_row_major(arguments_[n].shape, arguments_[n].strides, leaf.shape.rank)) {
        append(out, {" with strides ", {arguments_[n].strides, leaf.shape.rank}});
      }
      out += '\n';
    }
    return out;
  }

  std::string line(const stage& s) const {
    return join({"  ",
                 stage_name(s),
                 ": ",
                 name_of(s.node().type),
                 {s.result_shape(), s.node().shape.rank},
                 " = ",
                 formula(s, s.planned->root),
                 s.is_local ? ", in cache\n" : "\n"});
  }

 private:
  bool same_leaf(int a, int b) const {
    const int rank = steps_.nodes[a].shape.rank;
    bool same = steps_.nodes[a].is(node_kind::leaf) && arguments_[a].data == arguments_[b].data &&
                rank == steps_.nodes[b].shape.rank;
    for (int axis = 0; same && axis < rank; ++axis) {
      same = arguments_[a].shape[axis] == arguments_[b].shape[axis] &&
             arguments_[a].strides[axis] == arguments_[b].strides[axis];
    }
    return same;
  }

  int first_like(int leaf) const {
    int n = 0;
    while (!same_leaf(n, leaf)) ++n;
    return n;
  }

  std::string leaf_name(int leaf) const {
    int number = 0;
    for (int n = first_like(leaf) - 1; n >= 0; --n) {
      number += steps_.nodes[n].is(node_kind::leaf) && first_like(n) == n ? 1 : 0;
    }
    return join({"x", number});
  }

  std::string stage_name(const stage& s) const {
    const auto index = s.planned - steps_.stages.items;
    int position = 0;
    while (steps_.order[position] != index) ++position;
    return index == 0 ? "result" : join({"t", position + 1});
  }

  std::string operand_name(const stage& s, int index) const {
    const planned_operand& planned = steps_.operands[index];
    const stage* origin = s.operands[index - s.planned->operands.first].origin;
    std::string name = origin == nullptr                ? leaf_name(planned.node)
                       : origin->is(stage_kind::source) ? formula(*origin, origin->planned->root)
                                                        : stage_name(*origin);
    return planned.view == nowhere ? name : join({"view(", name, ")"});
  }

  std::string number(int n) const {
    const auto as = [&]<class T>(T value) {
      std::memcpy(&value, arguments_[n].data, sizeof value);
      char digits[32];
      const int length = std::snprintf(digits, sizeof digits, "%g", static_cast<double>(value));
      return std::string(digits, static_cast<std::size_t>(length));
    };
    const dtype type = steps_.nodes[n].type;
    if (kind_of(type) == type_kind::floating) return type == dtype::f64 ? as(0.0) : as(0.0F);
    const bool is_signed = is_signed_integer(type);
    switch (bytes_of(type)) {
      case 1: return is_signed ? as(std::int8_t{}) : as(std::uint8_t{});
      case 2: return is_signed ? as(std::int16_t{}) : as(std::uint16_t{});
      case 4: return is_signed ? as(std::int32_t{}) : as(std::uint32_t{});
      default: return is_signed ? as(std::int64_t{}) : as(std::uint64_t{});
    }
  }

  std::string reduced_axes(const graph_node& n, int rank) const {
    std::string out;
    for (int axis = 0; axis < rank; ++axis) {
      if (n.facts.targets[axis] == no_axis) append(out, {out.empty() ? "<" : ", ", axis});
    }
    return out.empty() ? out : out + ">";
  }

  std::string formula(const stage& s, int index, bool is_nested = false) const {
    const planned_step& step = steps_.steps[index];
    const graph_node& n = steps_.nodes[step.node];
    if (step.kind == step_kind::load) return operand_name(s, step.operands.first);
    if (step.kind == step_kind::constant) return number(step.node);
    constexpr std::string_view prefix = "operator";
    if (n.facts.name.starts_with(prefix)) {
      const std::string_view symbol = n.facts.name.substr(prefix.size());
      const std::string last = formula(s, child_step(steps_, index, n.arity - 1), true);
      if (n.arity == 1) return join({symbol, last});
      return join({is_nested ? "(" : "", formula(s, step.first_child, true), " ", symbol, " ", last,
                   is_nested ? ")" : ""});
    }
    std::string out(n.facts.name);
    if (n.is(node_kind::reduction)) out += reduced_axes(n, s.rank);
    for (int k = 0; k < n.arity; ++k) {
      append(out, {k == 0 ? "(" : ", ", formula(s, child_step(steps_, index, k))});
    }
    return out + ")";
  }

  const plan& steps_;
  const argument* arguments_;
};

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
        detail::to_node(source), options);
  } else {
    return explain(detail::memory_of(dest), source, options);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
