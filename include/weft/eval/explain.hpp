// A plan as text. It comes from the same execution that `eval` starts, with the writing left out.
#pragma once

#include <string>

#include <weft/eval/eval.hpp>

namespace weft {

namespace detail {
inline namespace WEFT_ISA {

template <dtype Out, class Tree>
std::string explain_tree(const destination& dest, const Tree& tree, const eval_options& options) {
  check_broadcasts_to("explain", tree.stored_shape().data(), rank_of<Tree>, dest.shape, dest.rank);
  const auto arguments = arguments_of(tree);
  return explain_execution(code_for<planned_for<Tree>, Out>::value, arguments.begin(), dest,
                           options);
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
  return detail::explain_tree<type>({&unused, shape.data(), nullptr, detail::rank_of<E>, type},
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

}  // namespace WEFT_ISA
}  // namespace weft
