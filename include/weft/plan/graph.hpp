// Lowers the type of an expression to a flat list of nodes, operands before their users.
#pragma once

#include <type_traits>

#include <weft/base/table.hpp>
#include <weft/expr/node.hpp>

namespace weft::detail {

inline constexpr int nowhere = -1;

struct graph_node {
  node_facts facts;
  dtype type = dtype::f32;
  static_shape shape;
  /// The first node whose operation has the same type.
  int op = 0;
  /// A `let`: the `op` of its references.
  int binds = nowhere;
  /// The size of the operation object: 0 if it holds nothing, -1 if its bytes cannot be compared.
  int state_bytes = 0;
  int arity = 0;
  int first_child = nowhere;
  int next_sibling = nowhere;
  /// The node that computes this one's value: itself, unless it is a `let` or a `ref`.
  int value = 0;
  /// Several stages read it, and each would otherwise compute it again at length.
  bool is_stored = false;
  /// What it or a node below it does, not looking past reductions, producers, sources and what
  /// `is_stored`.
  bool has_reduction = false;
  bool has_producer = false;
  bool has_costly = false;
  /// How many nodes those are.
  int length = 1;
  /// It is a 16-bit float whose values may need a `float`, having been computed in one.
  bool is_unrounded = false;

  constexpr bool is(node_kind kind) const { return facts.kind == kind; }
  constexpr bool is_view() const { return is(node_kind::view) || is(node_kind::reshape); }
  constexpr bool is_heavy() const { return has_reduction || has_producer; }
  /// The narrowest type that holds its values.
  constexpr dtype exact_type() const { return is_unrounded ? dtype::f32 : type; }
};

using graph = table<const graph_node>;

/// The node that computes operand `k` of node `n`.
constexpr int operand_of(graph nodes, int n, int k) {
  int child = nodes[n].first_child;
  for (; k > 0; --k) child = nodes[child].next_sibling;
  return nodes[child].value;
}

/// Turns the arities of a post-order list into links. `pending` has room for every node.
constexpr void link_children(table<graph_node> nodes, int* pending) {
  int depth = 0;
  for (int n = 0; n < nodes.size; ++n) {
    for (int k = 0; k < nodes[n].arity; ++k) {
      const int child = pending[--depth];
      nodes[child].next_sibling = nodes[n].first_child;
      nodes[n].first_child = child;
    }
    pending[depth++] = n;
  }
}

/// A formula's references lie between the value that they stand for and their `let`.
constexpr int value_of_reference(table<graph_node> nodes, int ref) {
  int let = ref;
  while (nodes[let].binds != nodes[ref].op || nodes[let].first_child >= ref) ++let;
  return nodes[nodes[let].first_child].value;
}

/// Each pass of a row chain computes its operand anew, so the steps of nested ones are quadratic.
/// In a large formula, they would pass the compilers' limits.
constexpr bool is_too_long_to_share(int counted_nodes, const graph_node& n) {
  return counted_nodes > 192 && n.is(node_kind::map) && n.has_reduction && n.length > 32;
}

constexpr bool is_unrounded(table<graph_node> nodes, const graph_node& n) {
  if (n.type == compute_type(n.type) || n.facts.is_rounded) return false;
  if (!n.is_view() && !n.is(node_kind::source)) return !n.is(node_kind::leaf);
  for (int child = n.first_child; child != nowhere; child = nodes[child].next_sibling) {
    if (nodes[nodes[child].value].is_unrounded) return true;
  }
  return false;
}

constexpr void summarise(table<graph_node> nodes, int n, int counted_nodes) {
  graph_node& self = nodes[n];
  self.value = n;
  if (self.is(node_kind::ref)) {
    self.value = value_of_reference(nodes, n);
    nodes[self.value].is_stored = is_too_long_to_share(counted_nodes, nodes[self.value]);
  }
  if (self.is(node_kind::let)) self.value = nodes[nodes[self.first_child].next_sibling].value;
  self.is_unrounded = is_unrounded(nodes, self);
  self.has_reduction = self.is(node_kind::reduction);
  self.has_producer = self.is(node_kind::producer);
  if (!self.is(node_kind::map) && !self.is_view()) return;
  self.has_costly = self.facts.cost >= costly;
  for (int child = self.first_child; child != nowhere; child = nodes[child].next_sibling) {
    const graph_node& operand = nodes[nodes[child].value];
    if (operand.is_stored) continue;
    self.length += operand.length;
    self.has_reduction |= operand.has_reduction;
    self.has_producer |= operand.has_producer;
    self.has_costly |= operand.has_costly;
  }
}

/// One node without its children.
template <class Op, class T, class Sizes, int Arity>
struct entry {
  using op = Op;
  using value_type = T;

  static constexpr graph_node describe(int op_id, int binds) {
    int state_bytes = std::is_trivially_copyable_v<Op> ? static_cast<int>(sizeof(Op)) : -1;
    if (std::is_empty_v<Op>) state_bytes = 0;
    if (Op::facts.kind == node_kind::scalar) state_bytes = sizeof(T);
    return {Op::facts, dtype_of<T>, Sizes::shape, op_id, binds, state_bytes, Arity};
  }
};

template <class... A, class... B>
type_list<A..., B...> operator+(type_list<A...>, type_list<B...>);

template <class Node>
struct entries;

template <class Op, class T, class Sizes, class... Children>
struct entries<node<Op, T, Sizes, Children...>> {
  using type = decltype((typename entries<Children>::type{} + ... +
                         type_list<entry<Op, T, Sizes, sizeof...(Children)>>{}));
};

template <class Op, class... All>
inline constexpr int first_index = [] {
  constexpr bool same[] = {std::is_same_v<Op, All>...};
  for (int i = 0; i < static_cast<int>(sizeof...(All)); ++i) {
    if (same[i]) return i;
  }
  return nowhere;
}();

template <class Op>
struct bound_by {
  using type = void;
};

template <class Op>
requires requires { typename Op::binds; }
struct bound_by<Op> {
  using type = typename Op::binds;
};

template <class... Ops>
struct op_index {
  template <class Op>
  static constexpr int of = first_index<Op, Ops...>;
};

template <class... Entries>
constexpr auto lower(type_list<Entries...> /*entries*/) {
  constexpr int count = sizeof...(Entries);
  using index = op_index<typename Entries::op...>;
  list<graph_node, count> nodes{
      {Entries::describe(index::template of<typename Entries::op>,
                         index::template of<typename bound_by<typename Entries::op>::type>)...}};
  list<int, count> pending{};
  link_children({nodes.begin(), count}, pending.begin());
  int counted_nodes = 0;
  for (const graph_node& n : nodes) counted_nodes += n.facts.counts_as();
  for (int n = 0; n < count; ++n) summarise({nodes.begin(), count}, n, counted_nodes);
  return nodes;
}

/// Finds the entry at an index of the flat list.
template <int I, class Entry>
struct numbered {
  using type = Entry;
};

template <class List, class Indices>
struct numbered_entries;

template <class... Entries, int... I>
struct numbered_entries<type_list<Entries...>, std::integer_sequence<int, I...>>
    : numbered<I, Entries>... {};

template <int I, class Entry>
Entry entry_in(const numbered<I, Entry>*);

template <class... Types>
constexpr int length(type_list<Types...> /*types*/) {
  return sizeof...(Types);
}

}  // namespace weft::detail
