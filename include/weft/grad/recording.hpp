// Evaluates a formula that has a gradient, and records it.
#pragma once

#include <string>
#include <weft/eval/several.hpp>
#include <weft/grad/statement.hpp>
#include <weft/grad/variable_state.hpp>

namespace weft::detail {

/// Makes the compiler name `Op`, when a `static_assert` refuses it.
template <class Op>
inline constexpr bool lacks_gradient_rule = true;

inline namespace WEFT_ISA {

/// The nodes of a tree, which point into it.
template <class Tree>
struct tree_walk {
  list<runtime_node, Tree::node_count> nodes;
  list<const shared<variable_state>*, Tree::node_count> variables;
  node_collector collector{nodes.begin()};

  explicit tree_walk(const Tree& tree) { tree.walk(*this); }

  template <class Op, std::size_t Rank>
  void operator()(const Op& op, const shape_t<Rank>& shape) {
    if constexpr (Op::facts.is_variable) variables[collector.next - nodes.begin()] = &op.state;
    collector(op, shape);
  }

  operator walked_tree() const { return {nodes.begin(), variables.begin()}; }
};

template <class Tree>
using ruled_for = ruled<typename entries<Tree>::type, outputs_in<Tree>::count>;

constexpr bool has_choices(graph nodes) {
  for (const graph_node& n : nodes) {
    if (n.facts.is_choice) return true;
  }
  return false;
}

template <class Tree, bool Guesses, occasion When>
using differentiated_for = differentiated<ruled_for<Tree>, Guesses, When>;

/// The code that suits the operands of a tree.
template <class Tree, occasion When, int Forward>
const statement_code& statement_code_for(const walked_tree& walk) {
  if constexpr (is_worth_guessing(ruled_for<Tree>::value)) {
    const statement_code& guessed =
        code_of_statement<differentiated_for<Tree, true, When>, Forward>::value;
    if (bears_out(guessed.plan, walk)) return guessed;
  }
  return code_of_statement<differentiated_for<Tree, false, When>, Forward>::value;
}

/// Calls `use(tree)` with its choices made, if it can be differentiated.
template <occasion When, class Tree, class Use>
void with_differentiable(const Tree& tree, const Use& use) {
  static_assert(Tree::is_within_limits,
                "weft: an expression has at most 512 nodes, nested 384 deep; eval a part first");
  static_assert(!Tree::is_on_device, "weft: gradients are computed on the CPU; use to_host");
  // Asking `has_choice` plans the tree, which most statements need not.
  constexpr bool chooses = [] {
    if constexpr (has_choices(ruled_for<Tree>::value.nodes)) return has_choice<Tree>;
    return false;
  }();
  if constexpr (chooses) {
    with_chosen(tree, [&](const auto& chosen) { with_differentiable<When>(chosen, use); });
  } else if constexpr (constexpr int refused =
                           differentiated_for<Tree, false, When>::value.counts.refused;
                       refused != nowhere) {
    static_assert(!lacks_gradient_rule<typename ruled_for<Tree>::template entry_at<refused>::op>,
                  "weft: this operation has no gradient rule, and neither have complex numbers; "
                  "use detach(x) or custom_gradient");
  } else if constexpr (!Tree::is_on_device) {
    use(tree);
  }
}

/// Runs the forward leg. `results` has a block for each result, if they are wanted, and `saved` has
/// an entry for each forward value, if those are.
inline void run_forward(const statement_code& code, const runtime_node* nodes,
                        const tensor_storage* results, storage* saved, const eval_options& options,
                        std::string* told = nullptr) {
  const backward_plan& p = code.plan;
  if (code.forward.code == nullptr) return;
  stack_workspace space;
  const table<destination> dests = space.array<destination>(code.forward.outputs.size);
  for (int i = 0; i < dests.size; ++i) {
    const int index = code.forward.outputs[i].index;
    const forward_value& value = p.values[index];
    const bool is_result = results != nullptr && index < p.formula.results.size;
    if (saved != nullptr && value.is_saved)
      saved[index] =
          is_result ? storage(results[index]) : storage(bytes_of_value(p, index, nodes), nullptr);
    const void* const memory = is_result          ? results[index].data()
                               : saved != nullptr ? saved[index].data()
                                                  : nullptr;
    dests[i] = value_destination(space, p, index, nodes, memory);
  }
  leg_binding(space, code, code.forward, {nodes, nullptr}).run(dests.items, options, told);
}

/// A lone result with nothing else to save is evaluated as any other formula is.
template <class Tree, occasion When>
inline constexpr int forward_for =
    differentiated_for<Tree, false, When>::value.values.size == 1 && !Tree::is_list ? no_forward
                                                                                    : whole_forward;

/// Computes the results of a tree, if `WantsResults`, and what its backward pass needs. Returns its
/// statement, unless nothing is recorded.
template <occasion When, bool WantsResults, class Tree>
shared<history> run_and_record(const Tree& tree, const tensor_storage* results,
                               const eval_options& options) {
  constexpr bool is_joint =
      differentiated_for<Tree, false, When>::value.values[0].leg != whole_forward;
  constexpr int forward = is_joint       ? no_forward
                          : WantsResults ? forward_for<Tree, When>
                                         : saving_forward;
  const tree_walk<Tree> walk(tree);
  const statement_code& code = statement_code_for<Tree, When, forward>(walk);
  shared<history> made;
  storage* saved = nullptr;
  if (When != occasion::later || is_recording()) {
    made = statement::record(code, walk, When, options);
    saved = static_cast<statement*>(made.get())->saved.items;
  }
  if constexpr (is_joint) {
    if (WantsResults) *saved = *results;
    for (int i = 1; WantsResults && i < code.plan.values.size; ++i)
      saved[i] = {bytes_of_value(code.plan, i, walk.nodes.begin()), nullptr};
  } else if constexpr (forward == no_forward) {
    const auto dest = weft::view(static_cast<element_t<Tree>*>(results->data()), tree.shape());
    assign_tree("eval", dest, tree, options);
    if (saved != nullptr && code.plan.values[0].is_saved) *saved = *results;
  } else {
    run_forward(code, walk.nodes.begin(), results, saved, options);
  }
  return made;
}

template <class X>
tensor_storage storage_for(const X& x, const eval_options& options) {
  return {checked_count("eval", x.shape()) * size_of<element_t<X>>, options.memory};
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
