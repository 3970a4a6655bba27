// `x` times the transpose of `[out, in]` weights, plus a bias.
#pragma once

#include <utility>

#include <weft/expr/matmul.hpp>
#include <weft/nn/packed.hpp>

namespace weft {
namespace detail {

template <class X>
void check_linear(const X& x, const shape_t<2>& weights) {
  if (x.extent(-1) != weights[1]) {
    fail<shape_error>("linear", {"cannot apply weights ", weights, " to ", x.shape(), ": ",
                                 weights[1], " != ", x.extent(-1)});
  }
}

}  // namespace detail

template <expression X, expression W>
auto linear(X&& x, W&& weights) {
  constexpr int rank = detail::rank_of<X>;
  constexpr bool has_ranks = rank > 0 && detail::rank_of<W> == 2;
  static_assert(has_ranks, "weft::linear: x needs an axis, and the weights are [out, in]");
  if constexpr (has_ranks) {
    static_assert(detail::may_equal(detail::shape_of<X>[rank - 1], detail::shape_of<W>[1]),
                  "weft::linear: the last sizes of x and of the weights differ");
    detail::check_linear(x, weights.shape());
    return detail::multiply(std::forward<X>(x),
                            weft::transpose(detail::to_node(std::forward<W>(weights))));
  } else {
    return detail::after_error();
  }
}

template <expression X, class T>
auto linear(X&& x, const packed<T, 2>& weights) {
  constexpr int rank = detail::rank_of<X>;
  static_assert(rank > 0, "weft::linear: x needs an axis");
  if constexpr (rank == 0) {
    return detail::after_error();
  } else {
    detail::check_linear(x, weights.shape());
    if constexpr (rank == 1) {
      return weft::squeeze<0>(
          linear(weft::unsqueeze<0>(detail::to_node(std::forward<X>(x))), weights));
    } else {
      constexpr auto known = detail::product_shape(detail::shape_of<X>, detail::dynamic_shape(2));
      auto shape = x.shape();
      shape.back() = weights.extent(0);
      detail::checked_count("linear", shape);
      return detail::make_node<detail::promote_t<detail::element_t<X>, T>, detail::sizes_t<known>>(
          shape, detail::packed_matmul_op{}, std::forward<X>(x), panels_of(weights));
    }
  }
}

/// The bias broadcasts to the product, usually from `[out]`.
template <expression X, class W, expression Bias>
auto linear(X&& x, W&& weights, Bias&& bias) {
  auto product = linear(std::forward<X>(x), std::forward<W>(weights));
  using Product = decltype(product);
  constexpr bool fits = detail::may_broadcast_to(detail::shape_of<Bias>, detail::shape_of<Product>);
  static_assert(fits, "weft::linear: the bias cannot broadcast to the product");
  if constexpr (fits) {
    detail::check_broadcasts_to("linear", bias.stored_shape().data(), detail::rank_of<Bias>,
                                product.stored_shape().data(), detail::rank_of<Product>);
    return std::move(product) + std::forward<Bias>(bias);
  } else {
    return product;
  }
}

}  // namespace weft
