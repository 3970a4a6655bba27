// The stages of a plan, written back as formulas.
#pragma once

#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

#include <weft/cpu/stage.hpp>
#include <weft/tensor/shape.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Leaves are `x0`, `x1`, ..., and other stages `t1`, `t2`, ...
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

  /// An operation whose type is not its stage's is followed by its own: `(x0 > 0):bool`.
  std::string formula(const stage& s, int index, bool is_nested = false) const {
    const planned_step& step = steps_.steps[index];
    if (step.kind == step_kind::load) return operand_name(s, step.operands.first);
    if (step.kind == step_kind::constant) return number(step.node);
    const dtype type = steps_.nodes[step.node].type;
    if (type == s.node().type) return operation(s, index, is_nested);
    return join({operation(s, index, true), ":", name_of(type)});
  }

  std::string operation(const stage& s, int index, bool is_nested) const {
    const planned_step& step = steps_.steps[index];
    const graph_node& n = steps_.nodes[step.node];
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

}  // namespace WEFT_ISA
}  // namespace weft::detail
