// The same elements, in row-major order, under another shape.
#pragma once

#include <utility>

#include <weft/expr/linear_view.hpp>

namespace weft {
namespace detail {

struct reshape_op {
  static constexpr node_facts facts{.kind = node_kind::reshape, .name = "reshape"};
};

/// Replaces a size of -1 in `shape` by the one that keeps the number of elements, and checks that.
inline void complete_shape(index_t* shape, int rank, const index_t* from, int from_rank) {
  const auto refuse = [&](const char* why) {
    fail<shape_error>("reshape",
                      {"cannot reshape ", {from, from_rank}, " to ", {shape, rank}, why});
  };
  per_axis known{};
  int missing = -1;
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] < -1) refuse(": a size is negative");
    if (shape[axis] == -1 && missing >= 0) refuse(": only one size may be -1");
    if (shape[axis] == -1) missing = axis;
    known[axis] = magnitude(shape[axis]);
  }
  if (is_too_large(known.begin(), rank)) refuse(": too many elements");
  const index_t count = count_of(from, from_rank);
  const index_t given = count_of(known.begin(), rank);
  if (missing >= 0 && given == 0) refuse(": -1 could be any size");
  if (missing >= 0 ? count % given != 0 : count != given)
    refuse(": the numbers of elements differ");
  if (missing >= 0) shape[missing] = count / given;
}

template <class Sizes, class X>
auto reshaped(X&& x, const shape_t<Sizes::rank>& shape) {
  using plain = std::remove_cvref_t<X>;
  if constexpr (viewable_in_place<X> && (is_pooled_tensor<plain> || is_fixed<plain>)) {
    return view_for<pointee_t<X>, Sizes, origin_of<plain>>(x.data(), shape, row_major(shape),
                                                           owner_of(x));
  } else {
    auto result = make_node<element_t<X>, Sizes>(shape, reshape_op{}, std::forward<X>(x));
    if constexpr (is_writable_node<std::remove_reference_t<X>> ||
                  (viewable_in_place<X> && requires { *x.data() = element_t<X>{}; })) {
      return writable(std::move(result));
    } else {
      return result;
    }
  }
}

/// The memory that a `writable` expression stands for.
template <class Op, class T, class Sizes, class... Operand>
auto memory_of(const node<Op, T, Sizes, Operand...>& x) {
  using result = view_for<T, Sizes, origin::borrowed>;
  if constexpr (Op::facts.kind == node_kind::leaf) {
    // Only a view of mutable elements becomes the leaf of a `writable`.
    return result(const_cast<T*>(x.op.data()), x.shape(), x.op.strides());
  } else {
    const auto inner = memory_of(child_at<0>(x.children));
    if constexpr (Op::facts.kind == node_kind::view) {
      return view_of_memory<Op, Sizes, false>(inner, x.shape(), x.op);
    } else {
      if (!inner.is_contiguous()) {
        fail<shape_error>("reshape", {"cannot assign through ", inner.shape(), " with strides ",
                                      inner.strides(), ": it is not contiguous"});
      }
      return result(inner.data(), x.shape(), row_major(x.shape()));
    }
  }
}

}  // namespace detail

/// One size may be -1. Of an owning tensor this is a view. Of anything else it is an expression,
/// which can be assigned to if `x` is a contiguous view.
template <expression X, class... Sizes>
requires detail::shape_arguments<Sizes...>
auto reshape(X&& x, const Sizes&... sizes) {
  constexpr std::size_t rank = detail::rank_given<Sizes...>;
  static_assert(rank <= max_rank, "weft::reshape: the rank is at most 8");
  if constexpr (rank <= max_rank) {
    auto shape = detail::to_shape(sizes...);
    detail::complete_shape(shape.data(), rank, x.stored_shape().data(), detail::rank_of<X>);
    return detail::reshaped<detail::sizes_t<detail::dynamic_shape(rank)>>(std::forward<X>(x),
                                                                          shape);
  } else {
    return detail::after_error<detail::element_t<X>>();
  }
}
WEFT_OTHER_SIZES(reshape, (expression X, ), (X && x, ),
                 [&x](auto shape) { return weft::reshape(std::forward<X>(x), shape); });

/// `reshape(x, -1)`, keeping a static size.
template <expression X>
auto flatten(X&& x) {
  const index_t count = x.size();
  return detail::reshaped<detail::sizes<detail::shape_of<X>.count()>>(std::forward<X>(x), {count});
}

}  // namespace weft
