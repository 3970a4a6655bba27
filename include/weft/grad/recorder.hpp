// What the layers below call when a formula has a gradient.
#pragma once

#include <string>
#include <tuple>
#include <weft/grad/custom.hpp>
#include <weft/grad/explanation.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Result `index` of a statement, which is null if it was not recorded.
template <class Output, bool HasGradient>
auto result_from(const Output& output, tensor_storage values, const shared<history>& made,
                 int index) {
  using T = element_t<Output>;
  if constexpr (!HasGradient) {
    return tensor_for<T, sizes_of<Output>>(std::move(values), output.shape(), std::in_place);
  } else if (made.get() == nullptr) {
    return variable<T, Output::rank>(output.shape(), variable_state::unrecorded(std::move(values)));
  } else {
    return variable<T, Output::rank>(output.shape(),
                                     variable_state::of(std::move(values), edge{made, index}));
  }
}

/// A tuple with a variable for each output that has a gradient, and a tensor for each other.
template <class Tree, int... I>
auto record_outputs(const Tree& tree, const eval_options& options,
                    std::integer_sequence<int, I...> /*outputs*/) {
  tensor_storage results[] = {storage_for(output_at<I, false>(tree), options)...};
  shared<history> made;
  with_differentiable<occasion::later>(tree, [&](const auto& chosen) {
    made = run_and_record<occasion::later, true>(chosen, results, options);
  });
  return std::make_tuple(
      result_from<output_t<I, Tree>, carries_gradient<decltype(output_at<I, true>(tree))>>(
          output_at<I, false>(tree), std::move(results[I]), made, I)...);
}

}  // namespace WEFT_ISA

template <class Source>
struct recorder {
  template <class Isa = this_isa>
  static auto evaluate(const Source& source, const eval_options& options) {
    using T = element_t<Source>;
    const node_t<const Source&>& tree = source;
    if constexpr (complex_element<T>) {
      static_assert(!complex_element<T>,
                    "weft: complex numbers have no gradient; use detach(x) or custom_gradient");
      return after_error<T, sizes_of<Source>>();
    } else if constexpr (any_variable<Source>) {
      return variable<T, Source::rank>(source.shape(), source.op.state);
    } else {
      tensor_storage result = storage_for(tree, options);
      shared<history> made;
      with_differentiable<occasion::later>(tree, [&](const auto& chosen) {
        made = run_and_record<occasion::later, true>(chosen, &result, options);
      });
      return result_from<Source, true>(source, std::move(result), made, 0);
    }
  }

  template <class Tree, class Isa = this_isa>
  static auto evaluate_outputs(const Tree& tree, const eval_options& options) {
    return record_outputs(tree, options, output_indices<Source>());
  }

  template <class Tree, class Isa = this_isa>
  static std::string explain(const Tree& given, const eval_options& options) {
    std::string text;
    with_differentiable<occasion::later, node_t<const Tree&>>(
        given, [&](const auto& tree) { text = explain_statement(tree, options); });
    return text;
  }

  template <class X>
  static auto detached(const X& x) {
    return weft::detach(x);
  }

  template <class Forward, class Backward, class... X>
  static auto custom(Forward forward, Backward backward, const X&... xs) {
    return weft::custom_gradient(std::move(forward), std::move(backward), xs...);
  }
};

}  // namespace weft::detail
