// `x` times the transpose of `[out, in]` weights, plus a bias.
#pragma once

#include <utility>

#include <weft/cpu/matmul.hpp>
#include <weft/nn/checks.hpp>
#include <weft/nn/packed.hpp>
#include <weft/nn/quantized.hpp>

namespace weft {
namespace detail {

/// Multiplies a batch of matrices by the panels of a `packed` or a `quantized`.
struct laid_out_matmul_op {
  static constexpr node_facts facts{.kind = node_kind::producer,
                                    .name = "linear",
                                    .needs_memory = true,
                                    .is_product = true,
                                    .kernel = pattern::matmul_epilogue,
                                    .widens = widening::never};
};

template <class T, class A, class B>
struct cpu_implementation<this_isa, laid_out_matmul_op, T, A, B> {
  static producer& make(workspace& space, const bound_stage& s, const producer_request& request) {
    const auto panels = [](const bound_operand& x, const product_layout& layout,
                           const product_layout::matrices& /*strides*/) {
      return product_operand<T>::template of_packed<B>(address_of(x, x.offset), layout.k);
    };
    return make_product<T>(space, s, request, &stored_as<T, A>, panels, nullptr);
  }
};

template <class A>
struct cpu_implementation<this_isa, laid_out_matmul_op, float, A, std::int8_t> {
  static producer& make(workspace& space, const bound_stage& s, const producer_request& request) {
    return make_quantized_product<A>(space, s, request);
  }
};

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

/// With a `packed` or a `quantized`.
template <expression X, class T, class Stored>
auto linear(X&& x, const detail::laid_out_weights<T, 2, Stored>& weights) {
  using Result = detail::promote_t<detail::element_t<X>, T>;
  constexpr int rank = detail::rank_of<X>;
  constexpr bool keeps_digits = std::is_same_v<T, Stored> || std::is_same_v<Result, float>;
  static_assert(rank > 0, "weft::linear: x needs an axis");
  static_assert(keeps_digits, "weft::linear: 8-bit weights do not take double; use cast<float>(x)");
  if constexpr (rank == 0 || !keeps_digits) {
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
      return detail::make_node<Result, detail::sizes_t<known>>(
          shape, detail::laid_out_matmul_op{}, std::forward<X>(x), panels_of(weights));
    }
  }
}

/// The bias broadcasts to the product, usually from `[out]`.
template <expression X, class W, expression Bias>
auto linear(X&& x, W&& weights, Bias&& bias) {
  auto product = linear(std::forward<X>(x), std::forward<W>(weights));
  using Product = decltype(product);
  constexpr bool fits = detail::may_fit<Bias, Product>;
  static_assert(fits, "weft::linear: the bias cannot broadcast to the product");
  if constexpr (fits) {
    detail::check_fits("linear", bias, product);
    return std::move(product) + std::forward<Bias>(bias);
  } else {
    return product;
  }
}

}  // namespace weft
