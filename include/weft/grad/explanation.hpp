// The forward and the backward pass of a statement, as text.
#pragma once

#include <string>
#include <vector>
#include <weft/eval/explain.hpp>
#include <weft/grad/recording.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

inline std::string saved_lines(const backward_plan& p, const runtime_node* nodes) {
  std::string text;
  const auto add = [&](int n, dtype type, std::string_view what, std::string_view name = "") {
    append(text, {"  ",
                  name_of(type),
                  {nodes[n].shape, p.formula.nodes[n].shape.rank},
                  ": ",
                  what,
                  name,
                  "\n"});
  };
  for (int n = 0; n < p.roles.size; ++n) {
    const graph_node& leaf = p.formula.nodes[n];
    bool is_new = p.roles[n].is_kept;
    for (int m = 0; m < n && is_new; ++m)
      is_new = !p.roles[m].is_kept || nodes[m].data != nodes[n].data;
    if (is_new)
      add(n, leaf.type, leaf.facts.is_variable ? "a variable, shared" : "a plain operand, copied");
  }
  for (int i = 0; i < p.values.size; ++i) {
    const forward_value& value = p.values[i];
    if (!value.is_saved) continue;
    if (i < p.formula.results.size) {
      add(value.from, value.type, "the result, shared");
    } else {
      add(value.from, value.type,
          p.nodes[value.value].is == recipe::forward ? "the result of " : "a slope of ",
          p.formula.nodes[value.from].facts.name);
    }
  }
  return text.empty() ? "saved: nothing\n" : "saved:\n" + text;
}

/// It takes the memory that the passes would, and writes none of it but for zeros.
inline std::string explain_statement(const statement_code& code, const runtime_node* nodes,
                                     const eval_options& options) {
  const backward_plan& p = code.plan;
  const auto count = [](int size) { return static_cast<std::size_t>(size); };
  std::vector<tensor_storage> results;
  results.reserve(count(p.formula.results.size));
  for (int k = 0; k < p.formula.results.size; ++k)
    results.emplace_back(bytes_of_value(p, k, nodes), nullptr);
  std::vector<storage> saved(count(p.values.size));
  if (p.values[0].is_saved) saved[0] = results[0];
  std::string text;
  run_forward(code, nodes, results.data(), saved.data(), options, &text);
  text += saved_lines(p, nodes);
  std::vector<gradient_sum> sums(count(p.counts.sums + p.counts.edges));
  std::vector<gradient_sum*> input_sums(count(p.counts.edges));
  for (int i = 0; i < p.counts.edges; ++i) input_sums[count(i)] = &sums[count(p.counts.sums + i)];
  stack_workspace space;
  statement_backward({code, {nodes, saved.data()}, sums.data(), input_sums.data(), options}, space,
                     &text)
      .run();
  return text;
}

template <class Tree>
std::string explain_statement(const Tree& tree, const eval_options& options) {
  constexpr int forward = forward_for<Tree, occasion::later>;
  const tree_walk<Tree> walk(tree);
  std::string text = "forward: ";
  if constexpr (forward == no_forward) text += explain_new(tree, options, tree);
  return text + explain_statement(statement_code_for<Tree, occasion::later, forward>(walk),
                                  walk.nodes.begin(), options);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
