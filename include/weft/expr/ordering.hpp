// Operations that need a whole line of elements in order: sorting, searching and running totals.
#pragma once

#include <utility>

#include <weft/expr/reductions.hpp>

namespace weft {

struct sort_options {
  /// Largest first, after any NaN. Equal elements still keep their order.
  bool descending = false;
};

namespace detail {

namespace accel {
struct scan_kernel;
struct search_kernel;
struct selection_kernel;
struct sort_kernel;
}  // namespace accel

namespace adjoints {
struct interpolation;
struct running_product;
struct running_sum;
struct selection;
struct sorting;
}  // namespace adjoints

enum class ordering { sorted_values, sorted_indices, top_indices };

template <int Axis, ordering Kind>
struct sort_op {
  static constexpr node_facts facts{.kind = node_kind::producer,
                                    .name = Kind == ordering::sorted_values    ? "sort"
                                            : Kind == ordering::sorted_indices ? "argsort"
                                                                               : "top_k",
                                    .line_axis = Kind == ordering::sorted_values ? Axis : no_axis,
                                    .kernel = pattern::sort_epilogue};
  using on_gpu = accel::sort_kernel;
  using adjoint = adjoints::sorting;
  static constexpr int axis = Axis;
  static constexpr ordering kind = Kind;

  bool descends;
};

/// The elements that sorting would put at the places that its second operand lists. Each place in
/// the second half of that list is the one in the first half, or the next. A line with a NaN gives
/// only NaN, and an empty one zeros.
template <int Axis>
struct selection_op {
  static constexpr node_facts facts{
      .kind = node_kind::producer, .name = "select", .kernel = pattern::sort_epilogue};
  using on_gpu = accel::selection_kernel;
  using adjoint = adjoints::selection;
  static constexpr int axis = Axis;
};

enum class finding { position, presence, interpolation };

/// Looks each element of its first operand up in the second, a sorted vector of the same type. An
/// interpolation has a third, with a value for each of those.
template <finding Kind>
struct search_op {
  static constexpr node_facts facts{.kind = node_kind::producer,
                                    .name = Kind == finding::position   ? "searchsorted"
                                            : Kind == finding::presence ? "isin"
                                                                        : "interp",
                                    .needs_memory = true,
                                    .kernel = pattern::sort_epilogue};
  using on_gpu = accel::search_kernel;
  using adjoint = adjoints::interpolation;
  static constexpr finding kind = Kind;

  /// An element goes after those that equal it.
  bool is_right;
};

/// The value at `x` of the line through two points, which may be one. Where an infinity spoils the
/// way from the first point, it goes from the second.
template <class V>
WEFT_INLINE V interpolated(const V& x, const V& x0, const V& x1, const V& y0, const V& y1) {
  // NOLINTBEGIN(misc-redundant-expression): not NaN
  const auto is_flat = (x == x0) | (x0 == x1) | (y0 == y1);
  const V slope = (y1 - y0) / simd::select(is_flat, V(1), x1 - x0);
  const V forward = slope * (x - x0) + y0;
  const V sloped = simd::select(forward == forward, forward, slope * (x - x1) + y1);
  return simd::select(x == x, simd::select(is_flat, y0, sloped), x);
  // NOLINTEND(misc-redundant-expression)
}

/// `Fold` is a sum or a product.
template <int Axis, class Fold>
struct scan_op {
  static constexpr bool multiplies = std::is_same_v<Fold, folds::prod>;
  static constexpr node_facts facts{.kind = node_kind::producer,
                                    .name = multiplies ? "cumprod" : "cumsum",
                                    .line_axis = Axis,
                                    .kernel = pattern::scan_epilogue};
  using on_gpu = accel::scan_kernel;
  using adjoint = std::conditional_t<multiplies, adjoints::running_product, adjoints::running_sum>;
  static constexpr bool takes_complex = true;
  static constexpr int axis = Axis;
};

template <class T, class Op, class X>
auto along_lines(Op op, X&& x) {
  const auto shape = x.shape();
  return make_node<T, sizes_of<X>>(shape, op, std::forward<X>(x));
}

}  // namespace detail

/// Stable, with NaN above every number.
template <int Axis = -1, expression X>
auto sort(X&& x, sort_options options = {}) {
  static_assert(detail::is_axis(Axis, detail::rank_of<X>), "weft::sort: the axis is out of range");
  using op = detail::sort_op<detail::resolve_axis(Axis, detail::rank_of<X>),
                             detail::ordering::sorted_values>;
  constexpr bool is_real = !detail::complex_element<detail::element_t<X>>;
  static_assert(is_real, "weft::sort: complex numbers have no order; use real(z) or abs(z)");
  if constexpr (is_real) {
    return detail::along_lines<detail::element_t<X>>(op{options.descending}, std::forward<X>(x));
  } else {
    return detail::after_error<detail::element_t<X>, detail::sizes_of<X>>();
  }
}

/// The indices that `sort` would take.
template <int Axis = -1, expression X>
auto argsort(X&& x, sort_options options = {}) {
  static_assert(detail::is_axis(Axis, detail::rank_of<X>),
                "weft::argsort: the axis is out of range");
  using op = detail::sort_op<detail::resolve_axis(Axis, detail::rank_of<X>),
                             detail::ordering::sorted_indices>;
  return detail::along_lines<index_t>(op{options.descending}, std::forward<X>(x));
}

/// Running sums, of the type that `sum` gives.
template <int Axis, expression X>
auto cumsum(X&& x) {
  static_assert(detail::is_axis(Axis, detail::rank_of<X>),
                "weft::cumsum: the axis is out of range");
  using op = detail::scan_op<detail::resolve_axis(Axis, detail::rank_of<X>), detail::folds::sum>;
  return detail::along_lines<detail::sum_t<detail::element_t<X>>>(op{}, std::forward<X>(x));
}

/// Running products, of the type that `prod` gives.
template <int Axis, expression X>
auto cumprod(X&& x) {
  static_assert(detail::is_axis(Axis, detail::rank_of<X>),
                "weft::cumprod: the axis is out of range");
  using op = detail::scan_op<detail::resolve_axis(Axis, detail::rank_of<X>), detail::folds::prod>;
  return detail::along_lines<detail::sum_t<detail::element_t<X>>>(op{}, std::forward<X>(x));
}

WEFT_OTHERWISE(sort, "give the axis as in sort<1>(x)");
WEFT_OTHERWISE(argsort, "give the axis as in argsort<1>(x)");
WEFT_OTHERWISE(cumsum, "give the axis as in cumsum<1>(x)");
WEFT_OTHERWISE(cumprod, "give the axis as in cumprod<1>(x)");

}  // namespace weft
