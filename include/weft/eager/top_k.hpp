#pragma once

#include <utility>

#include <weft/cpu/sort.hpp>
#include <weft/cpu/take.hpp>
#include <weft/eager/with_gradients.hpp>
#include <weft/eval/eval.hpp>

namespace weft {

/// The values are a `variable` if the operand has a gradient.
template <class T, std::size_t Rank, class Values = tensor<T, Rank>>
struct top_k_result {
  Values values;
  tensor<index_t, Rank> indices;
};

inline namespace WEFT_ISA {

/// The `k` largest along an axis, largest first, and ties by lower index. NaN is the largest of
/// all. It runs at once.
template <int Axis = -1, expression X>
top_k_result<detail::element_t<X>, X::rank, detail::result_from_t<X, X::rank>> top_k(
    const X& x, index_t k, const eval_options& options = {}) {
  constexpr int axis = detail::resolve_axis(Axis, X::rank);
  static_assert(detail::is_axis(Axis, X::rank), "weft::top_k: the axis is out of range");
  if constexpr (!detail::is_axis(Axis, X::rank)) {
    return {};
  } else {
    if (k < 0 || k > x.extent(axis)) {
      detail::fail<shape_error>("top_k",
                                {"cannot take ", k, " along axis ", Axis, " of ", x.shape()});
    }
    if constexpr (tensor_like<X>) {
      auto shape = x.shape();
      shape[axis] = k;
      using sizes = detail::sizes_t<detail::dynamic_shape(X::rank)>;
      using op = detail::sort_op<axis, detail::ordering::top_indices>;
      auto indices = eval(detail::make_node<index_t, sizes>(shape, op{true}, x), options);
      return {eval(take_along<axis>(x, indices), options), std::move(indices)};
    } else if constexpr (detail::carries_gradient<X>) {
      const auto stored = eval(x, options);
      auto indices = top_k<Axis>(stored.value(), k, options).indices;
      return {eval(take_along<axis>(stored, indices), options), std::move(indices)};
    } else {
      return top_k<Axis>(eval(x, options), k, options);
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
