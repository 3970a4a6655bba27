// Guesses which nodes of a formula are copies of one another.
//
// `auto e = exp(x - max(x)); e / sum(e)` holds `x` four times, and types cannot tell that these are
// one variable. Differentiating each apart would take four times the work. So a statement also has
// a plan for the guess, which runs if its operands bear that out.
#pragma once

#include <bit>
#include <weft/grad/rules.hpp>

namespace weft::detail {

/// Two nodes or two sizes that a plan takes to be equal.
struct match {
  int a = 0;
  int b = 0;
};

class copy_guess {
 public:
  /// Unless `guesses`, it finds none.
  constexpr copy_guess(const ruled_graph& formula, bool guesses)
      : formula_(formula),
        nodes_(formula.nodes),
        of_(nodes_.size, {}),
        first_form_(nodes_.size + 1, nowhere) {
    for (int n = 0; n < nodes_.size; ++n) of_[n].original = n;
    if (!guesses) return;
    for (int n = nodes_.size - 1; n >= 0; --n) pass_down(n);
    for (int n = 0; n < nodes_.size; ++n) {
      if (nodes_[n].value == n && !nodes_[n].is(node_kind::outputs)) classify(n);
    }
  }

  /// The node that stands for `n`.
  constexpr int original(int n) const { return of_[n].original; }

  /// The nodes that must turn out to have the same sizes and the same elements or state.
  growing_table<match> matches;
  /// A variable is among the copies, so the guess is worth a plan.
  bool saves_work = false;

 private:
  /// A tree of this many nodes rarely has the type of another by chance.
  static constexpr int telling_size = 8;

  struct traits {
    int original = 0;
    /// The first node whose tree has the same type, and the next form in the same list.
    int form = nowhere;
    int next_form = nowhere;
    int partner = nowhere;
    int size = 1;
    bool is_broadcast = false;
    /// It lies below, or is, a reduction whose result is broadcast, as in a norm.
    bool feeds_norm = false;
    bool is_norm = false;
    /// It holds such a reduction or a producer, which would cost much to repeat.
    bool is_heavy = false;
    bool has_variable = false;
    /// Its type leaves little room for two such trees to differ.
    bool is_told_by_type = false;
    /// It is `b` in `a + b` or `a - b`, and has the type of `a`. Nobody writes `x + x`.
    bool is_other = false;
  };

  constexpr bool same_type(int a, int b) const {
    const graph_node& x = nodes_[a];
    const graph_node& y = nodes_[b];
    bool same = x.op == y.op && x.type == y.type && x.arity == y.arity &&
                x.shape.rank == y.shape.rank && of_[a].is_other == of_[b].is_other;
    for (int axis = 0; same && axis < x.shape.rank; ++axis) same = x.shape[axis] == y.shape[axis];
    return same;
  }

  constexpr void pass_down(int n) {
    const graph_node& self = nodes_[n];
    if (self.value != n) return;
    if (self.facts.is_variable && of_[n].feeds_norm && !self.is_shared && !is_like_normed(n))
      normed_.add(n);
    of_[n].is_norm = self.is(node_kind::reduction) && of_[n].is_broadcast;
    for (int k = 0; k < self.arity; ++k) {
      const int operand = operand_of(nodes_, n, k);
      const bool is_shorter =
          std::popcount(nodes_[operand].shape.long_axes()) < std::popcount(self.shape.long_axes());
      of_[operand].is_broadcast |= self.is_inlined() && (of_[n].is_broadcast || is_shorter);
      of_[operand].feeds_norm |= of_[n].feeds_norm || of_[n].is_norm;
    }
    const node_rule& rule = formula_.rule(n);
    if (rule.kind != rule_kind::plain_slopes || self.arity != 2 ||
        rule.operands[0].plain.factor != slope_input::none ||
        rule.operands[0].plain.divisor != slope_input::none) {
      return;
    }
    const int b = operand_of(nodes_, n, 1);
    if (nodes_[b].facts.is_variable && !formula_.rule(b).is_argument)
      of_[b].is_other = same_type(operand_of(nodes_, n, 0), b);
  }

  /// A variable that a norm reads is usually read beside it too, unless `let` has named it.
  constexpr bool is_like_normed(int leaf) const {
    for (const int n : normed_) {
      if (!nodes_[leaf].is_shared && same_type(n, leaf)) return true;
    }
    return false;
  }

  constexpr bool same_form(int a, int b) const {
    bool same = same_type(a, b);
    for (int k = 0; same && k < nodes_[a].arity; ++k)
      same = of_[operand_of(nodes_, a, k)].form == of_[operand_of(nodes_, b, k)].form;
    return same;
  }

  constexpr void classify(int n) {
    const graph_node& self = nodes_[n];
    traits& own = of_[n];
    own.has_variable = self.facts.is_variable;
    own.is_heavy = own.is_norm || self.is(node_kind::producer);
    own.is_told_by_type = self.facts.is_variable ? formula_.rule(n).is_argument || is_like_normed(n)
                                                 : self.arity > 0 && (self.state_bytes == 0 ||
                                                                      self.facts.keeps_indices);
    int newest = nowhere;
    for (int k = 0; k < self.arity; ++k) {
      const traits& operand = of_[operand_of(nodes_, n, k)];
      own.size = static_cast<int>(lesser(own.size + operand.size, telling_size));
      own.is_heavy |= operand.is_heavy;
      own.has_variable |= operand.has_variable;
      own.is_told_by_type &= operand.is_told_by_type;
      newest = static_cast<int>(greater(newest, operand.form));
    }
    const bool is_unique =
        self.is(node_kind::map) && (self.state_bytes < 0 || self.facts.is_scalar);
    int form = is_unique ? nowhere : first_form_[newest + 1];
    while (form != nowhere && !same_form(form, n)) form = of_[form].next_form;
    own.form = form == nowhere ? n : form;
    if (form == nowhere) {
      own.next_form = std::exchange(first_form_[newest + 1], n);
    } else if (own.has_variable && ((own.is_told_by_type && of_[form].is_told_by_type) ||
                                    own.is_heavy || own.size == telling_size)) {
      own.original = form;
      saves_work = true;
      require_equal(n, form);
    }
  }

  constexpr void require_equal(int a, int b) {
    if (a == b || std::exchange(of_[a].partner, b) == b) return;
    matches.add({a, b});
    for (int k = 0; k < nodes_[a].arity; ++k)
      require_equal(operand_of(nodes_, a, k), operand_of(nodes_, b, k));
  }

  const ruled_graph& formula_;
  graph nodes_;
  growing_table<traits> of_;
  /// Forms are listed by the newest form among their operands.
  growing_table<int> first_form_;
  /// One of each type of variable that a norm reads.
  growing_table<int> normed_;
};

constexpr bool is_worth_guessing(const ruled_graph& formula) {
  const copy_guess guess(formula, true);
  return guess.saves_work;
}

}  // namespace weft::detail
