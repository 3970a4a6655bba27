// The code of a statement's forward and backward passes, and what an adjoint is given. What runs
// them does not depend on the formula.
#pragma once

#include <weft/eval/plan_code.hpp>
#include <weft/grad/gradient_sum.hpp>
#include <weft/grad/legs.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// What the derived nodes of a statement read.
struct statement_values {
  /// One for each node of the formula.
  const runtime_node* nodes;
  /// One for each `forward_value`.
  const storage* saved;
};

struct adjoint_request {
  statement_values values;
  const void* seed;
  /// For each operand that wants one.
  void* const* gradients;
};

/// What an adjoint is given for node `N`. docs/contributing.md describes it.
template <class Differentiated, int N>
class adjoint_call {
  static constexpr const backward_plan& p = Differentiated::value;

  template <int Node>
  static constexpr auto rank_at = static_cast<std::size_t>(p.formula.nodes[Node].shape.rank);
  template <int Node>
  using compute_at = type_of<compute_type(p.formula.nodes[Node].type)>;

 public:
  static constexpr int arity = p.formula.nodes[N].arity;
  template <int K>
  static constexpr bool wants = p.roles[p.operand(N, K)].is_active;

  auto seed() const { return view_at<N, const compute_at<N>>(request_.seed); }
  auto result() const { return value_at<N>(); }

  template <int K>
  auto operand() const {
    return value_at<p.operand(N, K)>();
  }

  template <int K>
  auto shape() const {
    return shape_at<p.operand(N, K)>();
  }

  template <int K>
  auto gradient() const {
    return view_at<p.operand(N, K), compute_at<p.operand(N, K)>>(request_.gradients[K]);
  }

  static void run(const adjoint_request& request) {
    using Op = typename Differentiated::formula::template entry_at<N>::op;
    if constexpr (std::is_empty_v<Op>) {
      Op::adjoint::add(Op{}, adjoint_call(request));
    } else {
      Op::adjoint::add(*static_cast<const Op*>(request.values.nodes[N].data),
                       adjoint_call(request));
    }
  }

 private:
  explicit adjoint_call(const adjoint_request& request) : request_(request) {}

  template <int Node, std::size_t Rank = rank_at<Node>>
  shape_t<Rank> shape_at() const {
    return shape_from<Rank>(request_.values.nodes[Node].shape);
  }

  template <int Node, class T, std::size_t Rank = rank_at<Node>>
  tensor_view<T, Rank> view_at(const void* data, const index_t* strides = nullptr) const {
    return {static_cast<T*>(const_cast<void*>(data)), shape_at<Node>(),
            strides != nullptr ? shape_from<Rank>(strides) : row_major(shape_at<Node>())};
  }

  template <int Node>
  auto value_at() const {
    if constexpr (p.formula.nodes[Node].is(node_kind::leaf)) {
      const runtime_node& leaf = request_.values.nodes[Node];
      return view_at<Node, const type_of<p.formula.nodes[Node].type>>(leaf.data, leaf.strides);
    } else {
      static_assert(p.roles[Node].saved != nowhere, "weft: an adjoint must list what it reads");
      constexpr int saved = p.roles[Node].saved;
      return view_at<Node, const compute_at<Node>>(request_.values.saved[saved].data());
    }
  }

  const adjoint_request& request_;
};

/// Makes the operation object of a `function_slope` in `cell`, from that of its function.
using slope_maker = void (*)(void* cell, const void* function);

struct leg_code {
  /// Null if the leg has no outputs.
  const plan_code* code = nullptr;

  void (*execute)(std::string_view, const plan_code&, const runtime_node*, const destination*,
                  const eval_options&) = nullptr;
  table<const int> origins{};
  table<const leg_output> outputs{};
};

/// The code for a node of the formula, or for a derived one, that has any of its own.
struct node_code {
  int node = 0;
  void (*adjoint)(const adjoint_request&) = nullptr;
  slope_maker make_slope = nullptr;
};

struct statement_code {
  const backward_plan& plan;
  leg_code forward;
  const leg_code* legs;
  /// Adjoints are in the order in which they run.
  table<const node_code> adjoints;
  table<const node_code> slope_makers;
  /// For `float` and for `double`, if it has such sums.
  list<const sum_kernels*, 2> kernels;
  /// The room that a statement takes for shapes, strides and the state of operations.
  int words;
  /// How many leaves the backward pass reads.
  int kept_leaves;
};

/// The words in which a statement keeps a node: its shape, and then what `runtime_node` points to.
constexpr int words_for(const backward_plan& p, int n) {
  const graph_node& self = p.formula.nodes[n];
  const int rank = self.shape.rank;
  if (self.value != n) return 0;
  if (self.is(node_kind::leaf)) return 2 * rank;
  if (self.is(node_kind::view)) return rank + 2 * p.formula.nodes[self.first_child].shape.rank;
  if (self.is(node_kind::map) || self.state_bytes <= 0) return rank;
  return rank + static_cast<int>(ceil_div(self.state_bytes, size_of<index_t>));
}

constexpr int kept_count(const backward_plan& p) {
  int count = 0;
  for (const node_role& role : p.roles) count += role.is_kept ? 1 : 0;
  return count;
}

constexpr bool has_outputs(const backward_plan& p, int leg) {
  for (const forward_value& value : p.values) {
    if (is_computed_by(value, leg)) return true;
  }
  for (const deposit& d : p.deposits) {
    if (d.leg == leg && d.output != nowhere) return true;
  }
  return false;
}

template <class Planned, int... O>
constexpr leg_code leg_code_of(std::integer_sequence<int, O...> /*outputs*/) {
  return {&code_for<Planned, Planned::leg.outputs.items[O].type...>::value, execute_for<Planned>,
          Planned::leg.origins, Planned::leg.outputs};
}

template <class Differentiated, int Leg>
constexpr leg_code leg_code_at() {
  if constexpr (Leg == no_forward || !has_outputs(Differentiated::value, Leg)) {
    return {};
  } else {
    using Planned = planned_leg<Differentiated, Leg>;
    return leg_code_of<Planned>(std::make_integer_sequence<int, Planned::sizes.outputs>());
  }
}

/// The `index`th node from the top that runs an adjoint, or else minus the number of those.
constexpr int adjoint_node(const backward_plan& p, int index) {
  int found = 0;
  for (int n = p.roles.size - 1; n >= 0; --n) {
    if (p.roles[n].runs_adjoint && found++ == index) return n;
  }
  return -found;
}

/// Likewise for the derived nodes that are slopes of functions with state.
constexpr int stateful_slope(const backward_plan& p, int index) {
  int found = 0;
  for (int d = 0; d < p.nodes.size; ++d) {
    if (p.nodes[d].is != recipe::function_slope) continue;
    if (p.formula.nodes[p.nodes[d].from].state_bytes != 0 && found++ == index) return d;
  }
  return -found;
}

template <class Function, int K>
void make_slope(void* cell, const void* function) {
  using Slope = decltype(slope_op_of<K>(static_cast<const Function*>(nullptr)));
  ::new (cell) Slope{{&static_cast<const Function*>(function)->function}};
}

template <class T>
constexpr const sum_kernels* kernels_if_used(auto used) {
  if constexpr (used) return &sum_kernels_for<T>::value;
  return nullptr;
}

constexpr bool has_deposits_of(const backward_plan& p, dtype type) {
  for (const deposit& d : p.deposits) {
    if (compute_type(p.formula.nodes[d.base].type) == type) return true;
  }
  return false;
}

template <class D, int Forward, class = std::make_integer_sequence<int, D::value.counts.legs>,
          class = std::make_integer_sequence<int, -adjoint_node(D::value, nowhere)>,
          class = std::make_integer_sequence<int, -stateful_slope(D::value, nowhere)>>
struct code_of_statement;

template <class D, int Forward, int... Leg, int... A, int... S>
struct code_of_statement<D, Forward, std::integer_sequence<int, Leg...>,
                         std::integer_sequence<int, A...>, std::integer_sequence<int, S...>> {
  static constexpr const backward_plan& p = D::value;

  template <int Slope>
  static constexpr node_code maker{
      Slope, nullptr,
      &make_slope<typename D::formula::template entry_at<p.nodes[Slope].from>::op,
                  p.nodes[Slope].k>};

  static constexpr leg_code legs[sizeof...(Leg) + 1] = {leg_code_at<D, Leg>()..., {}};
  static constexpr node_code adjoints[sizeof...(A) + 1] = {
      {adjoint_node(p, A), &adjoint_call<D, adjoint_node(p, A)>::run}..., {}};
  static constexpr node_code makers[sizeof...(S) + 1] = {maker<stateful_slope(p, S)>..., {}};
  static constexpr statement_code value{
      p,
      leg_code_at<D, Forward>(),
      legs,
      {adjoints, sizeof...(A)},
      {makers, sizeof...(S)},
      {{kernels_if_used<float>(std::bool_constant<has_deposits_of(p, dtype::f32)>{}),
        kernels_if_used<double>(std::bool_constant<has_deposits_of(p, dtype::f64)>{})}},
      [] {
        int words = 0;
        for (int n = 0; n < p.roles.size; ++n) words += words_for(p, n);
        return words;
      }(),
      kept_count(p)};
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
