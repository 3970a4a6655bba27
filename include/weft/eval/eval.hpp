// Evaluating: `eval`, `eval_into`, and what assignment calls.
#pragma once

#include <string_view>
#include <utility>

#include <weft/eval/dense.hpp>
#include <weft/eval/destinations.hpp>
#include <weft/eval/unrolled.hpp>

namespace weft {
namespace detail {

/// Whether an expression or a scalar may be written to `Dest`, on the host or on a device.
template <class Dest, class Source>
struct assignment {
  using tree = node_t<decltype(hold_as<element_t<Dest>>(std::declval<const Source&>()))>;
  static constexpr dtype from = operand_type_of<marker_t<Source>>.type;

  static constexpr bool fits = may_broadcast_to(shape_of<tree>, shape_of<Dest>);
  static constexpr bool keeps_values = assignable(from, dtype_of<element_t<Dest>>) ||
                                       (scalar<Source> && kind_of(from) < type_kind::floating);
  static constexpr bool is_small = tree::is_within_limits;
  static constexpr bool is_allowed = fits && keeps_values && is_small;
};

inline namespace WEFT_ISA {

template <dtype Out, class Tree>
WEFT_NOINLINE WEFT_FLATTEN void execute_tree(std::string_view operation, const destination& dest,
                                             const Tree& tree, const eval_options& options) {
  using Planned = planned_for<Tree>;
  if constexpr (has_choice<Tree>) {
    with_chosen(tree,
                [&](const auto& chosen) { execute_tree<Out>(operation, dest, chosen, options); });
  } else {
    const auto runtime_nodes = runtime_nodes_of(tree);
    execute_for<Planned>(operation, code_for<Planned, Out>::value, runtime_nodes.begin(), &dest,
                         options);
  }
}

template <class Dest, class Tree>
WEFT_INLINE void assign_tree(std::string_view operation, Dest& dest, const Tree& tree,
                             const eval_options& options) {
  if (!ends_with(dest.shape(), tree.shape())) [[unlikely]] {
    check_broadcasts_to(operation, tree.shape().data(), rank_of<Tree>, dest.shape().data(),
                        rank_of<Dest>);
  }
  using Planned = planned_for<Tree>;
  constexpr bool unrolls = can_unroll<Planned, element_t<Dest>>();
  if constexpr (unrolls) {
    if (dest.size() == tree.size() && dest.is_contiguous()) {
      unrolled<Planned, element_t<Dest>, Tree>(tree, dest.data());
      return;
    }
  }
  if constexpr (!unrolls || !is_fixed<Dest> || shape_of<Dest>.count() != shape_of<Tree>.count()) {
    constexpr dtype type = dtype_of<element_t<Dest>>;
    const auto shape = dest.shape();
    const auto strides = dest.strides();
#if !defined(WEFT_STEPWISE)  // Unoptimised, the short cut is the longer way.
    if (try_dense<Planned>(dest.data(), shape, strides, tree)) return;
#endif
    execute_tree<type, node_t<const Tree&>>(
        operation, {dest.data(), shape.data(), strides.data(), rank_of<Dest>, type}, tree, options);
  }
}

}  // namespace WEFT_ISA

template <>
struct evaluator<this_isa> {
  template <class Dest, class Source>
  WEFT_INLINE static void assign(std::string_view operation, Dest& dest, const Source& source,
                                 const eval_options& options) {
    if constexpr (on_device<Dest> || on_device<Source>) {
      device_evaluator<Source>::assign(operation, dest, source);
    } else if constexpr (!tensor_like<Dest>) {
      const auto memory = memory_of(dest);
      assign(operation, memory, source, options);
    } else {
      // Asserted here, since each call on the way would add three lines to the compiler's message.
      using rules = assignment<Dest, Source>;
      constexpr bool is_writable = is_writable_target<Dest>;
      static_assert(
          rules::is_small,
          "weft: an expression has at most 512 nodes, nested 384 deep; eval a part first");
      static_assert(is_writable, "weft: the destination is read-only");
      static_assert(!carries_gradient<Source>,
                    "weft: a plain tensor would lose the gradient; use a variable, or detach(x)");
      static_assert(rules::fits, "weft: the static sizes cannot broadcast to the destination's");
      static_assert(rules::keeps_values, "weft: this assignment can lose values; use cast<T>(x)");
      if constexpr (is_writable && rules::is_allowed) {
        assign_tree(operation, dest, detail::to_node(hold_as<element_t<Dest>>(source)), options);
      }
    }
  }
};

}  // namespace detail

inline namespace WEFT_ISA {

/// Writes `source`, broadcast to the shape of `dest`, which is never resized. They may overlap.
template <detail::assign_target Dest, detail::assign_source Source>
WEFT_INLINE void eval_into(Dest&& dest, const Source& source, const eval_options& options = {}) {
  detail::evaluator<detail::this_isa>::assign("eval_into", dest, source, options);
}

/// A new tensor that holds the values of `source`: a `fixed` if all its operands are, and it fits.
/// A formula that has a gradient gives a `variable`.
template <expression E>
WEFT_INLINE auto eval(const E& source, const eval_options& options = {}) {
  if constexpr (detail::carries_gradient<E>) {
    return detail::recorder<E>::evaluate(source, options);
  } else {
    auto result = detail::new_result<detail::planned_for<E>>(source, options);
    detail::evaluator<detail::this_isa>::assign("eval", result, source, options);
    return result;
  }
}

}  // namespace WEFT_ISA
WEFT_OTHERWISE(eval_into, "the destination comes first, and is a tensor or a view");

}  // namespace weft
