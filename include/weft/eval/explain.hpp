// A plan as text. It comes from the same execution that `eval` starts, with the writing left out.
#pragma once

#include <string>

#include <weft/eval/several.hpp>

namespace weft {

namespace detail {
inline namespace WEFT_ISA {

/// `Out` are the types of the destinations.
template <dtype... Out, class Tree>
std::string explain_tree(const Tree& tree, const list<destination, sizeof...(Out)>& dests,
                         const eval_options& options) {
  if constexpr (has_choice<Tree>) {
    return with_chosen(
        tree, [&](const auto& chosen) { return explain_tree<Out...>(chosen, dests, options); });
  } else {
    return explain_execution(code_for<planned_for<Tree>, Out...>::value,
                             runtime_nodes_of(tree).begin(), dests.begin(), options);
  }
}

/// For new results, which it does not allocate.
template <class Tree, class... Outputs>
std::string explain_new(const Tree& tree, const eval_options& options, const Outputs&... outputs) {
  // Any address stands for their memory, but a null one would tell a product that they have none.
  return explain_tree<dtype_of<element_t<Outputs>>...>(
      tree,
      {{destination{&options, outputs.stored_shape().data(), nullptr, rank_of<Outputs>,
                    dtype_of<element_t<Outputs>>, false, true}...}},
      options);
}

template <class Tree, class... Dests>
std::string explain_into(const Tree& tree, const eval_options& options, const Dests&... dests) {
  return explain_tree<dtype_of<element_t<Dests>>...>(
      tree, {{destination_of<Dests>(dests).described()...}}, options);
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// What `eval(source, options)` would do.
template <expression E>
std::string explain(const E& source, const eval_options& options = {}) {
  const auto& tree = detail::to_node(source);
  if constexpr (detail::carries_gradient<E>) {
    return detail::recorder<E>::explain(tree, options);
  } else {
    return detail::explain_new(tree, options, tree);
  }
}

/// What `eval_into(dest, source, options)` would do.
template <detail::assign_target Dest, expression E>
std::string explain(const Dest& dest, const E& source, const eval_options& options = {}) {
  detail::check_broadcasts_to("explain", source.stored_shape().data(), detail::rank_of<E>,
                              dest.stored_shape().data(), detail::rank_of<Dest>);
  return detail::explain_into(detail::to_node(detail::hold_as<detail::element_t<Dest>>(source)),
                              options, detail::target_memory(dest));
}

/// What `eval(sources, options)` would do.
template <detail::output_list Sources>
std::string explain(const Sources& sources, const eval_options& options = {}) {
  const auto tree = detail::outputs_tree<>::of(sources);
  if constexpr (detail::outputs_in<Sources>::is_on_device) {
    return detail::device_evaluator<Sources>::explain_outputs(tree);
  } else if constexpr (detail::carries_gradient<decltype(tree)>) {
    return detail::recorder<Sources>::explain(tree, options);
  } else {
    return [&]<int... I>(std::integer_sequence<int, I...> /*outputs*/) {
      return detail::explain_new(tree, options, detail::output_at<I, false>(tree)...);
    }
    (detail::output_indices<Sources>());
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
