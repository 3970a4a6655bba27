// Lowers the type of an expression to a graph.
#pragma once

#include <type_traits>
#include <utility>

#include <weft/expr/node.hpp>
#include <weft/plan/sharing.hpp>

namespace weft::detail {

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

/// Points each `ref` at the value of its `let`, and says if all have one. Going backwards, a `let`
/// comes first, then its body, and then its value. `around` has room for every node.
constexpr bool find_named_values(table<graph_node> nodes, int* around) {
  bool is_closed = true;
  for (int n = nodes.size - 1, depth = 0; n >= 0; --n) {
    if (depth > 0 && nodes[around[depth - 1]].first_child == n) --depth;
    if (nodes[n].is(node_kind::let)) around[depth++] = n;
    if (!nodes[n].is(node_kind::ref)) continue;
    int level = depth - 1;
    while (level >= 0 && nodes[around[level]].binds != nodes[n].op) --level;
    if (level >= 0) {
      nodes[n].value = nodes[around[level]].first_child;
    } else {
      nodes[n].facts.kind = node_kind::leaf;  // So that no second error follows.
      is_closed = false;
    }
  }
  return is_closed;
}

constexpr bool is_unrounded(table<graph_node> nodes, const graph_node& n) {
  if (n.type == compute_type(n.type) || n.facts.is_rounded) return false;
  if (!n.is_view() && !n.is(node_kind::picker)) return !n.is(node_kind::leaf);
  for (int child = n.first_child; child != nowhere; child = nodes[child].next_sibling) {
    if (nodes[nodes[child].value].is_unrounded) return true;
  }
  return false;
}

constexpr void resolve(table<graph_node> nodes, int n) {
  graph_node& self = nodes[n];
  if (self.is(node_kind::ref)) {
    self.value = nodes[self.value].value;
  } else if (self.is(node_kind::let)) {
    self.value = nodes[n - 1].value;
  } else {
    self.value = n;
    self.is_unrounded = is_unrounded(nodes, self);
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

template <int Nodes, int Outputs>
struct lowered {
  list<graph_node, Nodes> nodes;
  list<graph_output, Outputs> outputs{};
  /// Each `ref` has its `let`.
  bool is_closed = true;
};

template <int Outputs, class... Entries>
constexpr auto lower(type_list<Entries...> /*entries*/) {
  constexpr int count = sizeof...(Entries);
  using index = op_index<typename Entries::op...>;
  lowered<count, Outputs> result{
      {{Entries::describe(index::template of<typename Entries::op>,
                          index::template of<typename bound_by<typename Entries::op>::type>)...}}};
  const table<graph_node> nodes{result.nodes.begin(), count};
  list<int, count> spare{};
  link_children(nodes, spare.begin());
  result.is_closed = find_named_values(nodes, spare.begin());
  for (int n = 0; n < count; ++n) resolve(nodes, n);
  decide_sharing(nodes, {result.outputs.begin(), Outputs});
  return result;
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
