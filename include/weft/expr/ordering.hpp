// Operations that need a whole line of elements in order: sorting and running sums.
#pragma once

#include <utility>

#include <weft/expr/reductions.hpp>

namespace weft {
namespace detail {

namespace accel {
struct cumsum_kernel;
struct sort_kernel;
}  // namespace accel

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
  static constexpr int axis = Axis;
  static constexpr ordering kind = Kind;
};

template <int Axis>
struct cumsum_op {
  static constexpr node_facts facts{.kind = node_kind::producer,
                                    .name = "cumsum",
                                    .line_axis = Axis,
                                    .kernel = pattern::scan_epilogue};
  using on_gpu = accel::cumsum_kernel;
  static constexpr int axis = Axis;
};

template <class T, class Op, class X>
auto along_lines(X&& x) {
  const auto shape = x.shape();
  return make_node<T, sizes_of<X>>(shape, Op{}, std::forward<X>(x));
}

}  // namespace detail

/// Ascending and stable, with NaN last.
template <int Axis = -1, expression X>
auto sort(X&& x) {
  static_assert(detail::is_axis(Axis, detail::rank_of<X>), "weft::sort: the axis is out of range");
  using op = detail::sort_op<detail::resolve_axis(Axis, detail::rank_of<X>),
                             detail::ordering::sorted_values>;
  return detail::along_lines<detail::element_t<X>, op>(std::forward<X>(x));
}

/// The indices that `sort` would take.
template <int Axis = -1, expression X>
auto argsort(X&& x) {
  static_assert(detail::is_axis(Axis, detail::rank_of<X>),
                "weft::argsort: the axis is out of range");
  using op = detail::sort_op<detail::resolve_axis(Axis, detail::rank_of<X>),
                             detail::ordering::sorted_indices>;
  return detail::along_lines<index_t, op>(std::forward<X>(x));
}

/// Running sums, of the type that `sum` gives.
template <int Axis, expression X>
auto cumsum(X&& x) {
  static_assert(detail::is_axis(Axis, detail::rank_of<X>),
                "weft::cumsum: the axis is out of range");
  using op = detail::cumsum_op<detail::resolve_axis(Axis, detail::rank_of<X>)>;
  return detail::along_lines<detail::sum_t<detail::element_t<X>>, op>(std::forward<X>(x));
}

WEFT_OTHERWISE(sort, "give the axis as in sort<1>(x)");
WEFT_OTHERWISE(argsort, "give the axis as in argsort<1>(x)");
WEFT_OTHERWISE(cumsum, "give the axis as in cumsum<1>(x)");

}  // namespace weft
