// Products of vectors and tensors. Like `matmul`, they give the promoted type, and integers wrap.
#pragma once

#include <utility>

#include <weft/arrays/axis_views.hpp>
#include <weft/expr/assemble.hpp>
#include <weft/expr/let.hpp>
#include <weft/expr/matmul.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/reshape.hpp>
#include <weft/ops/complex/parts.hpp>

namespace weft {
namespace detail {

/// Throws unless two sizes that a product sums over are equal.
template <class A, class B>
void check_depths(std::string_view operation, const A& a, int a_axis, const B& b, int b_axis) {
  if (a.extent(a_axis) == b.extent(b_axis)) return;
  fail<shape_error>(operation, {"cannot multiply ", a.shape(), " by ", b.shape(), ": ",
                                a.extent(a_axis), " != ", b.extent(b_axis)});
}

/// `x`, with axis `Axis` last.
template <int Axis, class X>
auto as_vectors(X&& x) {
  return weft::moveaxis<Axis, -1>(to_node(std::forward<X>(x)));
}

/// Reshapes, unless the rank stays.
template <class X, std::size_t Rank>
auto regrouped(X&& x, const shape_t<Rank>& shape) {
  if constexpr (rank_of<X> == Rank) {
    return to_node(std::forward<X>(x));
  } else {
    return reshaped<sizes_t<dynamic_shape(Rank)>>(to_node(std::forward<X>(x)), shape);
  }
}

/// Sums over the last `N` axes of `a` and the first `N` of `b`, which are known to agree.
template <int N, class A, class B>
auto contracted(std::string_view operation, A&& a, B&& b) {
  constexpr int rows = rank_of<A> - N;
  constexpr int cols = rank_of<B> - N;
  const auto left = a.shape();
  const auto right = b.shape();
  const index_t depth = count_of(right.data(), N);
  shape_t<rows + cols> shape;
  for (int axis = 0; axis < rows + cols; ++axis)
    shape.data()[axis] = axis < rows ? left.data()[axis] : right.data()[axis - rows + N];
  checked_count(operation, shape);
  shape_t<rows + 1> batch;
  for (int axis = 0; axis <= rows; ++axis)
    batch.data()[axis] = axis < rows ? left.data()[axis] : depth;
  if constexpr (cols == 0) {
    return multiply(regrouped(std::forward<A>(a), batch),
                    regrouped(std::forward<B>(b), shape_t<1>{depth}));
  } else {
    const shape_t<2> matrix{depth, count_of(right.data() + N, cols)};
    // Where `N` is 0, a rank of 2 does not yet make `b` this matrix.
    auto product = multiply(regrouped(std::forward<A>(a), batch),
                            reshaped<sizes<dyn, dyn>>(to_node(std::forward<B>(b)), matrix));
    return regrouped(std::move(product), shape);
  }
}

}  // namespace detail

/// Every element of `a` times every element of `b`, as a matrix.
template <expression A, expression B>
auto outer(A&& a, B&& b) {
  const detail::shape_t<2> shape{a.size(), b.size()};
  detail::checked_count("outer", shape);
  return weft::unsqueeze<1>(detail::regrouped(std::forward<A>(a), detail::shape_t<1>{shape[0]})) *
         detail::regrouped(std::forward<B>(b), detail::shape_t<1>{shape[1]});
}

/// Sums products over the last `N` axes of `a` and the first `N` of `b`. The other axes of `a` come
/// first in the result.
template <int N = 2, expression A, expression B>
auto tensordot(A&& a, B&& b) {
  constexpr int left = detail::rank_of<A>;
  constexpr int right = detail::rank_of<B>;
  constexpr bool has_axes = N >= 0 && N <= left && N <= right;
  constexpr bool fits = left + right - 2 * N <= max_rank && left - N < max_rank;
  static_assert(has_axes, "weft::tensordot: an operand has fewer axes than are summed over");
  static_assert(fits, "weft::tensordot: the rank is at most 8");
  if constexpr (has_axes && fits) {
    for (int axis = 0; axis < N; ++axis) detail::check_depths("tensordot", a, axis - N, b, axis);
    return detail::contracted<N>("tensordot", std::forward<A>(a), std::forward<B>(b));
  } else {
    return detail::after_error();
  }
}

/// NumPy's `dot`. It is `matmul` unless `b` is a batch, which here meets every row of `a`.
template <expression A, expression B>
auto dot(A&& a, B&& b) {
  constexpr int left = detail::rank_of<A>;
  constexpr int right = detail::rank_of<B>;
  if constexpr (left == 0 || right == 0) {
    return std::forward<A>(a) * std::forward<B>(b);
  } else {
    detail::check_depths("dot", a, -1, b, right == 1 ? 0 : -2);
    if constexpr (right <= 2) {
      return weft::matmul(std::forward<A>(a), std::forward<B>(b));
    } else {
      return weft::tensordot<1>(std::forward<A>(a),
                                weft::moveaxis<-2, 0>(detail::to_node(std::forward<B>(b))));
    }
  }
}

/// The dot products of the vectors along an axis of each operand, with `a` conjugated. The other
/// axes broadcast.
template <int Axis = -1, expression A, expression B>
auto vecdot(A&& a, B&& b) {
  constexpr bool has_axis =
      detail::is_axis(Axis, detail::rank_of<A>) && detail::is_axis(Axis, detail::rank_of<B>);
  static_assert(has_axis, "weft::vecdot: the axis is out of range");
  if constexpr (has_axis) {
    using T = detail::promote_t<detail::element_t<A>, detail::element_t<B>>;
    detail::check_depths("vecdot", a, Axis, b, Axis);
    auto left = detail::as_vectors<Axis>(std::forward<A>(a));
    auto right = detail::as_vectors<Axis>(std::forward<B>(b));
    constexpr int rank = detail::broadcast_shape_of<decltype(left), decltype(right)>.rank;
    detail::broadcast_shapes<rank>("vecdot", left.shape(), right.shape());
    if constexpr (detail::complex_element<detail::element_t<A>>) {
      return detail::as_type<T>(weft::sum<-1>(weft::conj(std::move(left)) * std::move(right)));
    } else {
      return detail::as_type<T>(weft::sum<-1>(std::move(left) * std::move(right)));
    }
  } else {
    return detail::after_error();
  }
}

/// The cross products of the vectors of 3 along an axis of each operand. The other axes broadcast.
template <int Axis = -1, expression A, expression B>
auto cross(A&& a, B&& b) {
  constexpr bool has_axis =
      detail::is_axis(Axis, detail::rank_of<A>) && detail::is_axis(Axis, detail::rank_of<B>);
  static_assert(has_axis, "weft::cross: the axis is out of range");
  if constexpr (has_axis) {
    if (a.extent(Axis) != 3 || b.extent(Axis) != 3) {
      detail::fail<shape_error>(
          "cross", {"axis ", Axis, " of ", a.shape(), " and of ", b.shape(), " must have size 3"});
    }
    auto left = detail::as_vectors<Axis>(std::forward<A>(a));
    auto right = detail::as_vectors<Axis>(std::forward<B>(b));
    constexpr int rank = detail::broadcast_shape_of<decltype(left), decltype(right)>.rank;
    detail::broadcast_shapes<rank>("cross", left.shape(), right.shape());
    return weft::moveaxis<-1, Axis>(
        weft::let(std::move(left), std::move(right), [](const auto& u, const auto& v) {
          // Turning the difference once spares a turn of each operand.
          return weft::roll<-1>(u * weft::roll<-1>(v, -1) - weft::roll<-1>(u, -1) * v, -1);
        }));
  } else {
    return detail::after_error();
  }
}

WEFT_OTHERWISE(tensordot, "give the number of axes as in tensordot<1>(a, b)");
WEFT_OTHERWISE(vecdot, "give the axis as in vecdot<0>(a, b)");
WEFT_OTHERWISE(cross, "give the axis as in cross<0>(a, b)");

}  // namespace weft
