// The only part of the GPU code that depends on the formula: a table that traces each operation.
#pragma once

#include <type_traits>
#include <utility>

#include <weft/expr/assemble.hpp>
#include <weft/expr/function.hpp>
#include <weft/expr/matmul.hpp>
#include <weft/expr/ordering.hpp>
#include <weft/gpu/compiler/lowering.hpp>
#include <weft/nn/attention.hpp>
#include <weft/nn/conv2d.hpp>
#include <weft/nn/pooling.hpp>
#include <weft/nn/rope.hpp>
#include <weft/plan/plan_of.hpp>

namespace weft::detail::accel {

enum class role : std::uint8_t {
  plain,
  concat,
  take,
  take_along,
  matmul,
  conv2d,
  max_pool,
  avg_pool,
  attention,
  cumsum,
  sort,
  argsort,
  host_only,
};

struct fold_code {
  /// Of two values; for a fold that finds an index, whether the first beats the second.
  fragment combine;
  dtype type;
  std::uint64_t start;
  bool is_sum;
};

struct node_code {
  role kind = role::plain;
  int axis = 0;
  bool allows_negative = false;
  bool is_checked = false;
  const fragment& (*apply)() = nullptr;
  /// A user's function is traced at each evaluation, since what it captured may have changed.
  fragment (*call)(const void* op) = nullptr;
  const fold_code& (*fold)() = nullptr;
};

template <class T>
auto traced_input(std::size_t number) {
  if constexpr (std::is_same_v<T, bool>) {
    return record<trace_mask<std::int32_t>>(primitive::input, -1, -1, -1, number);
  } else {
    return trace<lane_t<T>>::input(number);
  }
}

template <class Op, class Indices, class... A>
struct traced_map;

template <class Op, std::size_t... I, class... A>
struct traced_map<Op, std::index_sequence<I...>, A...> {
  static const fragment& apply() {
    static const fragment traced = record_fragment([] {
      return detail::apply_op<Op, A...>(
          traced_input<std::conditional_t<operand_type_of<A>.is_weak, operand_t<Op, I, A...>, A>>(
              I)...);
    });
    return traced;
  }
};

template <class F, class... T>
fragment trace_function(const void* op) {
  const F& function = static_cast<const vector_function_op<F, T...>*>(op)->function;
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return record_fragment(
        [&] { return detail::apply_function<T...>(function, traced_input<T>(I)...); });
  }
  (std::index_sequence_for<T...>());
}

template <class Fold, class T>
const fold_code& traced_fold() {
  using L = lane_t<T>;
  using bits = std::conditional_t<sizeof(L) == 4, std::uint32_t, std::uint64_t>;
  const auto combine = [] {
    if constexpr (Fold::finds_index) {
      return Fold::beats(trace<L>::input(0), trace<L>::input(1));
    } else {
      return Fold::apply(trace<L>::input(0), trace<L>::input(1));
    }
  };
  static const fold_code code{record_fragment(combine), dtype_of<L>,
                              std::bit_cast<bits>(static_cast<L>(Fold::template start<T>)),
                              std::is_base_of_v<folds::sum, Fold>};
  return code;
}

/// `First` is the element type of a reduction's operand.
template <class Op, dtype First>
struct code_of {
  static constexpr bool computes = Op::facts.kind == node_kind::map ||
                                   Op::facts.kind == node_kind::producer ||
                                   Op::facts.kind == node_kind::source;
  static constexpr node_code value{computes ? role::host_only : role::plain};
};

template <role Kind, int Axis = 0>
struct code_with {
  static constexpr node_code value{Kind, Axis};
};

template <class Op, class... A, dtype First>
struct code_of<map_op<Op, A...>, First> {
  static constexpr node_code value{.apply =
                                       &traced_map<Op, std::index_sequence_for<A...>, A...>::apply};
};

template <class F, class... T, dtype First>
struct code_of<vector_function_op<F, T...>, First> {
  static constexpr node_code value{.call = &trace_function<F, T...>};
};

template <class Fold, axis_map Targets, dtype First>
struct code_of<reduction_op<Fold, Targets>, First> {
  static constexpr node_code value{.fold = &traced_fold<Fold, type_of<compute_type(First)>>};
};

template <int Axis, class Rule, dtype First>
struct code_of<take_op<Axis, Rule>, First> {
  static constexpr node_code value{Rule::is_along ? role::take_along : role::take, Axis,
                                   Rule::allows_negative, !std::is_same_v<Rule, rope_rule>};
};

template <int Axis, dtype First>
struct code_of<concat_op<Axis>, First> : code_with<role::concat, Axis> {};
template <int Axis, dtype First>
struct code_of<cumsum_op<Axis>, First> : code_with<role::cumsum, Axis> {};
template <int Axis, dtype First>
struct code_of<sort_op<Axis, ordering::sorted_values>, First> : code_with<role::sort, Axis> {};
template <int Axis, dtype First>
struct code_of<sort_op<Axis, ordering::sorted_indices>, First> : code_with<role::argsort, Axis> {};
template <dtype First>
struct code_of<matmul_op, First> : code_with<role::matmul> {};
template <dtype First>
struct code_of<conv2d_op, First> : code_with<role::conv2d> {};
template <dtype First>
struct code_of<max_pool2d_op, First> : code_with<role::max_pool> {};
template <dtype First>
struct code_of<avg_pool2d_op, First> : code_with<role::avg_pool> {};
template <dtype First>
struct code_of<attention_op, First> : code_with<role::attention> {};

constexpr dtype folded_type(graph nodes, int n) {
  return nodes[n].is(node_kind::reduction) ? nodes[operand_of(nodes, n, 0)].type : dtype::f32;
}

template <class Planned, class = std::make_integer_sequence<int, Planned::node_count>>
struct traced_plan;

template <class Planned, int... N>
struct traced_plan<Planned, std::integer_sequence<int, N...>> {
  static constexpr node_code code[sizeof...(N)] = {
      code_of<typename Planned::template entry_at<N>::op,
              folded_type(Planned::value.nodes, N)>::value...};
  static constexpr bool runs_on_devices = ((code[N].kind != role::host_only) && ...);
};

constexpr bool has_scalar_function(const plan& p) {
  for (const graph_node& n : p.nodes) {
    if (n.facts.is_scalar) return true;
  }
  return false;
}

/// A `fixed` of rank 0 is as good as a scalar.
constexpr bool has_host_operand(const plan& p) {
  for (const graph_node& n : p.nodes) {
    const bool travels = n.facts.is_table || (n.facts.is_fixed && n.shape.rank == 0);
    if (n.is(node_kind::leaf) && !n.facts.is_on_device && !travels) return true;
  }
  return false;
}

}  // namespace weft::detail::accel
