// How the backward pass gets the values of the forward pass. Maps and views are computed again from
// the statement's inputs, and the results of folds, producers and gathers are saved.
#pragma once

#include <weft/grad/derived_graph.hpp>

namespace weft::detail {

class forward_values : public derived_graph {
 public:
  constexpr forward_values(const ruled_graph& given, bool guesses, occasion when)
      : derived_graph(given.nodes),
        formula(given),
        guess(given, guesses),
        roles(given.nodes.size, {}),
        known_(given.nodes.size, {}),
        when_(when),
        is_joint_(when == occasion::as_loss && can_be_joint(given)) {
    for (int n = 0; n < roles.size; ++n) {
      roles[n].original = guess.original(n);
      known_[n].follows_folds = follows_folds(n);
    }
    for (const graph_output& result : formula.results) {
      const int n = roles[result.node].original;
      const graph_node& self = formula.nodes[n];
      const int index = values.add({computed(n), n, self.type});
      if (self.type == compute_type(self.type)) known_[n].result = index;
    }
  }

  const ruled_graph& formula;
  copy_guess guess;
  growing_table<node_role> roles;
  growing_table<forward_value> values;

  constexpr int operand_of_formula(int n, int k) const {
    return roles[operand_of(formula.nodes, n, k)].original;
  }

  constexpr bool is_joint() const { return is_joint_; }

  /// Node `n`, for the backward pass.
  constexpr int value_of(int n) {
    if (known_[n].value != nowhere) return known_[n].value;
    const graph_node& self = formula.nodes[n];
    if (should_save(n)) return known_[n].value = saved_leaf(save(n));
    roles[n].is_kept = self.is(node_kind::leaf);
    growing_table<int> inputs;
    for (int k = 0; k < self.arity; ++k) inputs.add(value_of(operand_of_formula(n, k)));
    return known_[n].value =
               add({recipe::forward, self.type, self.shape, n}, {inputs.items, inputs.size});
  }

  /// Sees to it that node `n` lies in memory for the backward pass.
  constexpr void keep(int n) {
    if (formula.nodes[n].is(node_kind::leaf)) {
      roles[n].is_kept = true;
    } else {
      save(n);
    }
  }

  /// The slope of the user's function `n` with respect to its operand `k`.
  constexpr int function_slope(int n, int k) {
    const graph_node& self = formula.nodes[n];
    const bool is_saved = may_dangle(self);
    growing_table<int> inputs;
    for (int i = 0; i < self.arity; ++i) {
      inputs.add(is_saved ? computed(operand_of_formula(n, i))
                          : value_of(operand_of_formula(n, i)));
    }
    const dtype type = compute_type(self.type);
    const int slope =
        add({recipe::function_slope, type, self.shape, n, k}, {inputs.items, inputs.size});
    return is_saved ? saved_leaf(values.add({slope, n, type, true})) : slope;
  }

  /// Has a joint result computed along with a backward pass of `legs` legs, and returns how many
  /// there are then. If it needs little but folds that the first leg has anyway, as the mean of a
  /// loss for each row does, it waits for those. Otherwise it is an output of that leg.
  constexpr int join_result(int legs) {
    const int result = values[0].from;
    const bool waits = legs > 0 && axes_read(result, true) < axes_read(result, false);
    const int value = waits ? from_folds(result) : value_of(result);
    values[0].value = value;
    values[0].leg = waits ? legs : 0;
    return static_cast<int>(greater(legs, values[0].leg + 1));
  }

 private:
  struct known {
    int computed = nowhere;
    int value = nowhere;
    int result = nowhere;
    int from_folds = nowhere;
    bool follows_folds = false;
  };

  /// A loss of maps and folds alone saves nothing: its one leg computes it too, and so the operands
  /// come from memory once. But a fold that runs twice may round differently, and an extreme of its
  /// results would then not be found again.
  static constexpr bool can_be_joint(const ruled_graph& given) {
    for (int n = 0; n < given.nodes.size; ++n) {
      const graph_node& self = given.nodes[n];
      if (self.is(node_kind::producer) || self.is(node_kind::picker) || self.facts.is_scalar)
        return false;
      if (given.rule(n).fold == folds::derivative::shared_by_ties &&
          given.nodes[operand_of(given.nodes, n, 0)].has_reduction)
        return false;
    }
    return true;
  }

  constexpr bool is_fold_of_backward(int n) const {
    return formula.nodes[n].is(node_kind::reduction) && known_[n].value != nowhere &&
           n != values[0].from;
  }

  /// The most axes of any node that `top` is computed from.
  constexpr int axes_read(int top, bool stops_at_folds) const {
    growing_table<bool> is_read(top + 1, false);
    is_read[top] = true;
    index_t most = 0;
    for (int n = top; n >= 0; --n) {
      if (!is_read[n]) continue;
      most = greater(most, std::popcount(formula.nodes[n].shape.long_axes()));
      if (stops_at_folds && is_fold_of_backward(n)) continue;
      for (int k = 0; k < formula.nodes[n].arity; ++k) is_read[operand_of_formula(n, k)] = true;
    }
    return static_cast<int>(most);
  }

  /// Node `n`, from the folds that the first leg keeps.
  constexpr int from_folds(int n) {
    if (known_[n].from_folds != nowhere) return known_[n].from_folds;
    const graph_node& self = formula.nodes[n];
    if (is_fold_of_backward(n)) {
      return known_[n].from_folds = saved_leaf(
                 values.add({known_[n].value, n, compute_type(self.type), true, true, 0}));
    }
    roles[n].is_kept |= self.is(node_kind::leaf);
    growing_table<int> inputs;
    for (int k = 0; k < self.arity; ++k) inputs.add(from_folds(operand_of_formula(n, k)));
    return known_[n].from_folds =
               add({recipe::forward, self.type, self.shape, n}, {inputs.items, inputs.size});
  }

  constexpr bool may_dangle(const graph_node& n) const {
    return n.is(node_kind::map) && n.state_bytes != 0 && when_ == occasion::later;
  }

  /// Whether a map reads only folds and scalars, as the scale of a norm does. It is then saved in
  /// their place, and is not computed again for each element that it meets.
  constexpr bool follows_folds(int n) const {
    const graph_node& self = formula.nodes[n];
    if (!self.is(node_kind::map) || !self.has_reduction) return self.is(node_kind::reduction);
    for (int k = 0; k < self.arity; ++k) {
      const int operand = operand_of_formula(n, k);
      const graph_node& own = formula.nodes[operand];
      if (!own.is(node_kind::scalar) &&
          !(known_[operand].follows_folds && own.shape.long_axes() == self.shape.long_axes()))
        return false;
    }
    return true;
  }

  /// A result with no gradient may become a plain tensor, which the user can change.
  constexpr int shared_result(int n) const {
    return roles[n].is_active ? known_[n].result : nowhere;
  }

  constexpr bool should_save(int n) const {
    const graph_node& self = formula.nodes[n];
    if (self.arity == 0 || self.facts.is_concat || is_joint_) return false;
    // A result is there anyway, and may spare saving the product under it.
    return !self.is_inlined() || known_[n].follows_folds || self.facts.is_scalar ||
           may_dangle(self) || (shared_result(n) != nowhere && self.has_producer);
  }

  /// Node `n`, for the forward pass.
  constexpr int computed(int n) {
    if (known_[n].computed != nowhere) return known_[n].computed;
    const graph_node& self = formula.nodes[n];
    growing_table<int> inputs;
    for (int k = 0; k < self.arity; ++k) inputs.add(computed(operand_of_formula(n, k)));
    return known_[n].computed =
               add({recipe::forward, self.type, self.shape, n}, {inputs.items, inputs.size});
  }

  constexpr int save(int n) {
    int& index = roles[n].saved;
    if (index == nowhere) index = shared_result(n);
    if (index == nowhere) index = values.add({computed(n), n, compute_type(formula.nodes[n].type)});
    values[index].is_saved = true;
    values[index].is_narrow = known_[n].follows_folds;
    return index;
  }

  constexpr int saved_leaf(int index) {
    const int n = values[index].from;
    return add({recipe::saved, values[index].type, formula.nodes[n].shape, n, index});
  }

  growing_table<known> known_;
  occasion when_;
  bool is_joint_;
};

}  // namespace weft::detail
