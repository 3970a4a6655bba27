// A statement that has been recorded: what its backward pass needs, in one block of the pool.
#pragma once

#include <memory>
#include <weft/grad/depositing.hpp>
#include <weft/grad/leaf_copy.hpp>
#include <weft/grad/variable_state.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// A tree as it is walked.
struct walked_tree {
  const runtime_node* nodes;
  /// For each node that is a variable.
  const shared<variable_state>* const* variables;
};

/// Whether the operands are as a plan has guessed.
inline bool bears_out(const backward_plan& p, const walked_tree& tree) {
  for (const auto [a, b] : p.same_sizes) {
    if (size_named(tree.nodes, static_cast<size_name>(a)) !=
        size_named(tree.nodes, static_cast<size_name>(b)))
      return false;
  }
  for (const auto [a, b] : p.same_nodes) {
    const graph_node& self = p.formula.nodes[a];
    const runtime_node& x = tree.nodes[a];
    const runtime_node& y = tree.nodes[b];
    const auto same = [](const void* u, const void* v, int count) {
      return same_sizes(static_cast<const index_t*>(u), count, static_cast<const index_t*>(v),
                        count);
    };
    bool holds = same(x.shape, y.shape, self.shape.rank);
    if (self.facts.is_variable) {
      holds &= tree.variables[a]->get() == tree.variables[b]->get();
    } else if (self.is(node_kind::leaf)) {
      holds &= x.data == y.data && same(x.strides, y.strides, self.shape.rank);
    } else if (self.is(node_kind::view)) {
      const int rank = p.formula.nodes[self.first_child].shape.rank;
      holds &= same(x.data, y.data, rank) && same(x.strides, y.strides, rank);
    } else if (self.state_bytes != 0) {
      holds &= self.state_bytes > 0 &&
               std::memcmp(x.data, y.data, static_cast<std::size_t>(self.state_bytes)) == 0;
    }
    if (!holds) return false;
  }
  return true;
}

class statement final : public history {
 public:
  static shared<history> record(const statement_code& code, const walked_tree& tree, occasion when,
                                const eval_options& options) {
    const backward_plan& p = code.plan;
    const auto extra = static_cast<std::size_t>(
        p.counts.edges * size_of<edge> + p.counts.sums * size_of<gradient_sum> +
        p.values.size * size_of<storage> + code.kept_leaves * size_of<kept_leaf> +
        p.roles.size * size_of<runtime_node> + code.words * size_of<index_t>);
    auto* const made = make<statement>(extra, code, options);
    shared<history> owner(made);
    made->keep(tree, when);
    return owner;
  }

  statement(const statement_code& code, const eval_options& options)
      : code_(code), options_{options.threads}, rest_(reinterpret_cast<std::byte*>(this + 1)) {
    const backward_plan& p = code.plan;
    inputs = carve<edge>(p.counts.edges);
    sums_ = carve<gradient_sum>(p.counts.sums);
    saved = carve<storage>(p.values.size);
    kept_ = carve<kept_leaf>(code.kept_leaves);
    nodes_ = {reinterpret_cast<runtime_node*>(rest_), p.roles.size};
    gradients = {sums_.items, p.formula.results.size};
  }

  ~statement() override { release(); }

  /// One for each `forward_value`. The caller fills those that are saved.
  table<storage> saved;

  void check() const override {
    for (const kept_leaf& leaf : kept_) leaf.variable.check();
  }

  void run(const reach& how_far) override {
    stack_workspace space;
    const table<gradient_sum*> wanted = space.array<gradient_sum*>(inputs.size);
    std::uint64_t seeded = 0;
    for (int k = 0; k < gradients.size; ++k)
      seeded |= std::uint64_t{gradients[k].is_set()} << k % 64;
    for (const node_role& role : code_.plan.roles) {
      if (role.edge == nowhere) continue;
      const edge& input = inputs[role.edge];
      const bool is_wanted =
          input.to->epoch >= how_far.adds_from && (role.reached_by & seeded) != 0;
      wanted[role.edge] = is_wanted ? &input.sum() : nullptr;
    }
    const leaves_lock guard(inputs);
    statement_backward({code_, {nodes_.items, saved.items}, sums_.items, wanted.items, options_},
                       space)
        .run();
  }

  void describe(fingerprint& print) const override {
    const backward_plan& p = code_.plan;
    for (int n = 0; n < nodes_.size; ++n) {
      const graph_node& self = p.formula.nodes[n];
      if (self.value != n) continue;
      print.add(nodes_[n].shape, self.shape.rank * size_of<index_t>);
      if (self.is(node_kind::view)) {
        const index_t bytes = p.formula.nodes[self.first_child].shape.rank * size_of<index_t>;
        print.add(nodes_[n].data, bytes);
        print.add(nodes_[n].strides, bytes);
      } else if (self.is(node_kind::scalar)) {
        print.add(nodes_[n].data, self.state_bytes);
      }
    }
    for (const kept_leaf& leaf : kept_) {
      const graph_node& self = p.formula.nodes[leaf.node];
      const runtime_node& own = nodes_[leaf.node];
      const byte_span span =
          span_of(own.data, own.shape, own.strides, self.shape.rank, bytes_of(self.type));
      leaf.variable.describe(print, leaf.copy.data() != nullptr ? leaf.copy.data() : own.data,
                             leaf.is_twin ? 0 : static_cast<index_t>(span.high - span.low));
    }
    for (int i = 0; i < saved.size; ++i) {
      if (p.values[i].is_saved) print.add(saved[i].data(), bytes_of_value(p, i, nodes_.items));
    }
  }

  void release() noexcept override {
    end(kept_);
    end(saved);
    end(sums_);
    end(inputs);
    gradients = {};
  }

 private:
  /// A leaf that the backward pass reads: a variable, or a copy of anything that could change
  /// unseen.
  struct kept_leaf {
    kept_variable variable;
    storage copy;
    int node = nowhere;
    /// It shows the copy of an earlier one.
    bool is_twin = false;
  };

  template <class T>
  table<T> carve(int count) {
    const table<T> items{reinterpret_cast<T*>(std::exchange(rest_, rest_ + count * size_of<T>)),
                         count};
    for (T& item : items) ::new (&item) T;
    return items;
  }

  template <class T>
  static void end(table<T>& items) {
    std::destroy_n(items.items, std::exchange(items.size, 0));
  }

  void keep(const walked_tree& tree, occasion when) {
    const backward_plan& p = code_.plan;
    auto* words = reinterpret_cast<index_t*>(nodes_.end());
    const auto copied = [&words](const void* from, int count) {
      for (int i = 0; i < count; ++i) words[i] = static_cast<const index_t*>(from)[i];
      return std::exchange(words, words + count);
    };
    kept_leaf* next = kept_.items;
    for (int n = 0; n < nodes_.size; ++n) {
      const graph_node& self = p.formula.nodes[n];
      const runtime_node& given = tree.nodes[n];
      if (self.value != n) continue;
      runtime_node& own = nodes_[n] = {copied(given.shape, self.shape.rank), given.data, nullptr};
      if (self.is(node_kind::leaf)) {
        own.strides = copied(given.strides, self.shape.rank);
        if (p.roles[n].edge != nowhere) inputs[p.roles[n].edge] = (*tree.variables[n])->gradient;
        if (p.roles[n].is_kept) (next++)->node = n;
        if (self.facts.is_variable && when == occasion::later)
          (*tree.variables[n])->settled(count_of(own.shape, self.shape.rank) * bytes_of(self.type));
      } else if (self.is(node_kind::view)) {
        const int rank = p.formula.nodes[self.first_child].shape.rank;
        own.data = copied(given.data, rank);
        own.strides = copied(given.strides, rank);
      } else if (!self.is(node_kind::map) && self.state_bytes > 0) {
        own.data = std::memcpy(words, given.data, static_cast<std::size_t>(self.state_bytes));
        words += ceil_div(self.state_bytes, size_of<index_t>);
      }
    }
    for (kept_leaf& leaf : kept_) {
      if (when == occasion::later || is_a_gradient(nodes_[leaf.node].data, tree))
        protect(leaf, tree);
    }
  }

  /// Whether elements lie in a sum that the backward pass will add to.
  bool is_a_gradient(const void* data, const walked_tree& tree) const {
    const backward_plan& p = code_.plan;
    for (int n = 0; n < nodes_.size; ++n) {
      if (p.roles[n].edge == nowhere) continue;
      const edge& input = inputs[p.roles[n].edge];
      if (!input.to->is_leaf()) continue;
      const std::scoped_lock guard(*input.to->lock);
      const index_t bytes = count_of(tree.nodes[n].shape, p.formula.nodes[n].shape.rank) *
                            bytes_of(compute_type(p.formula.nodes[n].type));
      const auto start = reinterpret_cast<std::uintptr_t>(input.sum().data());
      if (start != 0 &&
          reinterpret_cast<std::uintptr_t>(data) - start < static_cast<std::uintptr_t>(bytes))
        return true;
    }
    return false;
  }

  void protect(kept_leaf& leaf, const walked_tree& tree) {
    const graph_node& self = code_.plan.formula.nodes[leaf.node];
    runtime_node& own = nodes_[leaf.node];
    const int rank = self.shape.rank;
    if (self.facts.is_variable) {
      const variable_state& state = *tree.variables[leaf.node]->get();
      own.data = state.elements();
      if (!state.is_exposed()) {
        leaf.variable = kept_variable(*tree.variables[leaf.node]);
        return;
      }
    }
    auto* const strides = const_cast<index_t*>(own.strides);
    for (const kept_leaf* earlier = kept_.items; earlier != &leaf; ++earlier) {
      const graph_node& other = code_.plan.formula.nodes[earlier->node];
      const runtime_node& given = tree.nodes[earlier->node];
      if (earlier->copy.data() == nullptr || given.data != own.data || other.type != self.type ||
          !same_sizes(given.shape, other.shape.rank, own.shape, rank) ||
          !same_sizes(given.strides, rank, strides, rank)) {
        continue;
      }
      own = nodes_[earlier->node];
      leaf.is_twin = true;
      return;
    }
    leaf.copy = copy_of_leaf(own, strides, rank, bytes_of(self.type));
  }

  const statement_code& code_;
  const eval_options options_;
  std::byte* rest_;
  table<gradient_sum> sums_;
  table<kept_leaf> kept_;
  table<runtime_node> nodes_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
