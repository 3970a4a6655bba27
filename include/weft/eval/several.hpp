// Evaluating several formulas at once.
#pragma once

#include <cstddef>
#include <string_view>
#include <tuple>
#include <utility>

#include <weft/eval/eval.hpp>

namespace weft {
namespace detail {

template <int I, class Tree>
using output_t = std::remove_cvref_t<decltype(output_at<I, false>(std::declval<const Tree&>()))>;

template <class Source>
using output_indices = std::make_integer_sequence<int, outputs_in<Source>::count>;

/// An output as it was written: a scalar, or the node of an expression.
template <int I, class Source>
struct written_output {
  using type = Source;
};

template <int I, class Tree>
struct written_output<I, formulas<Tree>> {
  using type = output_t<I, Tree>;
};

template <int I, class X, class... Rest>
struct written_output<I, std::tuple<X, Rest...>>
    : std::conditional_t<
          (I < outputs_in<std::remove_cvref_t<X>>::count),
          written_output<I, std::remove_cvref_t<X>>,
          written_output<I - outputs_in<std::remove_cvref_t<X>>::count, std::tuple<Rest...>>> {};

template <class X>
inline constexpr bool is_target_list = false;
template <assign_target... Dests>
inline constexpr bool is_target_list<std::tuple<Dests...>> = true;

/// A `std::tuple` of destinations, or of references to them.
template <class X>
concept target_list = is_target_list<std::remove_cvref_t<X>>;

/// Whether a list is a temporary that holds tensors of its own, whose new values nobody would see.
template <class List>
inline constexpr bool holds_copies = false;
template <class... Dests>
inline constexpr bool holds_copies<std::tuple<Dests...>> =
    ((is_pooled_tensor<Dests> || is_fixed<Dests> || is_device_tensor<Dests>) || ...);

template <int I, class List>
using target_at = std::remove_reference_t<std::tuple_element_t<I, List>>;

template <int I, class Source, class List>
using output_assignment = assignment<target_at<I, List>, typename written_output<I, Source>::type>;

/// Whether the outputs of `Source` may be written to the elements of the tuple `List`. If not,
/// compilation stops with a sentence.
template <class Source, class List, int... I>
constexpr bool check_assignments(std::integer_sequence<int, I...> /*outputs*/) {
  constexpr bool counts_agree = sizeof...(I) == std::tuple_size_v<List>;
  static_assert(counts_agree, "weft: there must be one destination for each formula of the tuple");
  if constexpr (counts_agree) {
    constexpr bool is_writable = (is_writable_target<target_at<I, List>> && ...);
    constexpr bool fits = (output_assignment<I, Source, List>::fits && ...);
    constexpr bool keeps_values = (output_assignment<I, Source, List>::keeps_values && ...);
    static_assert(is_writable, "weft: the destination is read-only");
    static_assert(fits, "weft: the static sizes cannot broadcast to the destination's");
    static_assert(keeps_values, "weft: this assignment can lose values; use cast<T>(x)");
    return is_writable && fits && keeps_values;
  }
  return false;
}

/// The tree that writes `source` to `dests`, whose shapes it checks.
template <class Source, class... Dests>
auto tree_to_assign(std::string_view operation, const Source& source, const Dests&... dests) {
  auto tree = outputs_tree<std::tuple<element_t<Dests>...>>::of(source);
  [&]<int... I>(std::integer_sequence<int, I...> /*outputs*/) {
    (check_broadcasts_to(operation, output_at<I, false>(tree).stored_shape().data(),
                         rank_of<output_t<I, decltype(tree)>>, dests.stored_shape().data(),
                         rank_of<Dests>),
     ...);
  }
  (output_indices<Source>());
  return tree;
}

inline namespace WEFT_ISA {

template <class Tree, class... Dests>
void execute_outputs(std::string_view operation, const Tree& tree, bool are_new,
                     const eval_options& options, const Dests&... dests) {
  using Planned = planned_for<Tree>;
  if constexpr (has_choice<Tree>) {
    with_chosen(tree, [&](const auto& chosen) {
      execute_outputs(operation, chosen, are_new, options, dests...);
    });
  } else {
    execute_for<Planned>(
        operation, code_for<Planned, dtype_of<element_t<Dests>>...>::value,
        runtime_nodes_of(tree).begin(),
        list<destination, sizeof...(Dests)>{{destination_of<Dests>(dests).described(are_new)...}}
            .begin(),
        options);
  }
}

template <class Sources, class... Dests>
void assign_outputs(const Sources& sources, const eval_options& options, const Dests&... dests) {
  const auto tree = tree_to_assign("eval_into", sources, dests...);
  static_assert(!carries_gradient<decltype(tree)>,
                "weft::eval_into: plain tensors would lose the gradient; use eval, or detach(x)");
  if constexpr ((on_device<Dests> || ... || outputs_in<Sources>::is_on_device)) {
    device_evaluator<Sources>::assign_outputs("eval_into", tree, false, dests...);
  } else {
    execute_outputs("eval_into", tree, false, options, target_memory(dests)...);
  }
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// Writes each formula of `sources` to its destination. All read the values from before the call.
/// No two destinations may overlap.
template <detail::target_list Dests, detail::output_list Sources>
void eval_into(Dests&& dests, const Sources& sources, const eval_options& options = {}) {
  static_assert(!detail::holds_copies<Dests>,
                "weft::eval_into: this tuple holds copies of the destinations; use std::tie");
  using list = std::remove_reference_t<Dests>;
  if constexpr (detail::check_assignments<Sources, list>(detail::output_indices<Sources>())) {
    std::apply([&](const auto&... each) { detail::assign_outputs(sources, options, each...); },
               dests);
  }
}

/// A `std::tuple` of new tensors, one for each formula of `sources`.
template <detail::output_list Sources>
auto eval(const Sources& sources, const eval_options& options = {}) {
  const auto tree = detail::outputs_tree<>::of(sources);
  if constexpr (detail::outputs_in<Sources>::is_on_device) {
    return detail::device_evaluator<Sources>::evaluate_outputs(tree);
  } else if constexpr (detail::carries_gradient<decltype(tree)>) {
    return detail::recorder<Sources>::evaluate_outputs(tree, options);
  } else {
    return [&]<int... I>(std::integer_sequence<int, I...> /*outputs*/) {
      using Planned = detail::planned_for<decltype(tree)>;
      auto results = std::make_tuple(
          detail::new_result<Planned>(detail::output_at<I, false>(tree), options)...);
      detail::execute_outputs("eval", tree, true, options, std::get<I>(results)...);
      return results;
    }
    (detail::output_indices<Sources>());
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
