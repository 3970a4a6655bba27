// A plan as text. It comes from the same execution that `eval` starts, with the writing left out.
#pragma once

#include <string>

#include <weft/eval/several.hpp>

namespace weft {

namespace detail {
inline namespace WEFT_ISA {

template <dtype Out, class Tree>
std::string explain_tree(const destination& dest, const Tree& tree, const eval_options& options) {
  check_broadcasts_to("explain", tree.stored_shape().data(), rank_of<Tree>, dest.shape, dest.rank);
  const auto runtime_nodes = runtime_nodes_of(tree);
  return explain_execution(code_for<planned_for<Tree>, Out>::value, runtime_nodes.begin(), &dest,
                           options);
}

template <class Tree, int... I>
std::string explain_new(const Tree& tree, std::integer_sequence<int, I...> /*outputs*/,
                        const eval_options& options) {
  const destination dests[] = {{&tree, output_at<I, false>(tree).stored_shape().data(), nullptr,
                                rank_of<output_t<I, Tree>>, dtype_of<element_t<output_t<I, Tree>>>,
                                false, true}...};
  const auto runtime_nodes = runtime_nodes_of(tree);
  return explain_execution(
      code_for<planned_for<Tree>, dtype_of<element_t<output_t<I, Tree>>>...>::value,
      runtime_nodes.begin(), dests, options);
}

template <class Tree, class... Dests>
std::string explain_into(const Tree& tree, const eval_options& options, const Dests&... dests) {
  const auto run = [&](const plan_code& code, const runtime_node* runtime_nodes,
                       const destination* all) {
    return explain_execution(code, runtime_nodes, all, options);
  };
  return with_destinations(run, tree, false, destination_of<Dests>(dests)...);
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// What `eval(source, options)` would do.
template <expression E>
std::string explain(const E& source, const eval_options& options = {}) {
  constexpr detail::dtype type = detail::dtype_of<detail::element_t<E>>;
  const auto shape = source.shape();
  detail::element_t<E> unused{};
  return detail::explain_tree<type>(
      {&unused, shape.data(), nullptr, detail::rank_of<E>, type, false, true},
      detail::to_node(source), options);
}

/// What `eval_into(dest, source, options)` would do.
template <detail::assign_target Dest, expression E>
std::string explain(const Dest& dest, const E& source, const eval_options& options = {}) {
  if constexpr (tensor_like<Dest>) {
    constexpr detail::dtype type = detail::dtype_of<detail::element_t<Dest>>;
    const auto shape = dest.shape();
    const auto strides = dest.strides();
    return detail::explain_tree<type>(
        {dest.data(), shape.data(), strides.data(), detail::rank_of<Dest>, type},
        detail::to_node(detail::hold_as<detail::element_t<Dest>>(source)), options);
  } else {
    return explain(detail::memory_of(dest), source, options);
  }
}

/// What `eval(sources, options)` would do.
template <detail::output_list Sources>
std::string explain(const Sources& sources, const eval_options& options = {}) {
  const auto tree = detail::outputs_tree<>::of(sources);
  if constexpr (detail::outputs_in<Sources>::is_on_device) {
    return detail::device_evaluator<Sources>::explain_outputs(tree);
  } else {
    return detail::explain_new(tree, detail::output_indices<Sources>(), options);
  }
}

/// What `eval_into(dests, sources, options)` would do.
template <detail::target_list Dests, detail::output_list Sources>
std::string explain(Dests&& dests, const Sources& sources, const eval_options& options = {}) {
  using list = std::remove_reference_t<Dests>;
  constexpr bool is_on_host = !detail::outputs_in<Sources>::is_on_device &&
                              !detail::outputs_in<std::remove_const_t<list>>::is_on_device;
  static_assert(is_on_host, "weft::explain: on a device, leave the destination out");
  if constexpr (is_on_host &&
                detail::check_assignments<Sources, list>(detail::output_indices<Sources>())) {
    const auto explain_each = [&](const auto&... each) {
      return detail::explain_into(detail::tree_to_assign("explain", sources, each...), options,
                                  detail::target_memory(each)...);
    };
    return std::apply(explain_each, dests);
  } else {
    return {};
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
