// Selecting by a mask, or by counts. The values decide the result's size, so these run at once.
#pragma once

#include <algorithm>
#include <array>

#include <weft/arrays/stored.hpp>
#include <weft/cpu/compress.hpp>
#include <weft/cpu/take.hpp>
#include <weft/expr/reshape.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

template <class T>
tensor<T, 1> kept_by(const counted_mask<>& mask, const T* values) {
  tensor<T, 1> result = unset<T, 1>("masked_select", {mask.count()});
  mask.keep(values, result.data());
  return result;
}

template <std::size_t Rank>
std::array<tensor<index_t, 1>, Rank> indices_of(const counted_mask<>& mask,
                                                const shape_t<Rank>& shape) {
  std::array<tensor<index_t, 1>, Rank> indices;
  std::array<index_t*, Rank> lists{};
  for (std::size_t axis = 0; axis != Rank; ++axis) {
    indices[axis] = unset<index_t, 1>("nonzero", {mask.count()});
    lists[axis] = indices[axis].data();
  }
  mask.list_indices(shape, lists);
  return indices;
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

/// The elements of `x` where `mask` holds, in row-major order. The two broadcast.
template <expression X, expression Mask>
detail::result_from_t<X, 1> masked_select(const X& x, const Mask& mask) {
  constexpr auto known = detail::broadcast_shape_of<X, Mask>;
  constexpr bool is_mask = std::is_same_v<detail::element_t<Mask>, bool>;
  static_assert(known.valid, "weft::masked_select: the static sizes cannot broadcast");
  static_assert(is_mask, "weft::masked_select: the mask must be bool; for indices, use take");
  if constexpr (known.valid && is_mask && detail::check_on_host<X, Mask>()) {
    const auto shape =
        detail::broadcast_shapes<known.rank>("masked_select", x.shape(), mask.shape());
    const auto truths = detail::stored_row<bool>("masked_select", mask, shape);
    if constexpr (detail::carries_gradient<X>) {
      return weft::take(weft::flatten(weft::broadcast_to(x, shape)),
                        detail::indices_of({truths.data(), truths.size()}, truths.shape())[0]);
    } else {
      const auto values = detail::stored_row<detail::element_t<X>>("masked_select", x, shape);
      return detail::kept_by({truths.data(), truths.size()}, values.data());
    }
  } else {
    return {};
  }
}

/// For each axis, the indices of the elements that are not zero, in row-major order.
template <expression X>
std::array<tensor<index_t, 1>, X::rank> nonzero(const X& x) {
  static_assert(X::rank > 0, "weft::nonzero: the operand needs an axis");
  if constexpr (X::rank > 0 && detail::check_on_host<X>()) {
    const auto truths = detail::stored_row<bool>("nonzero", x, x.shape());
    return detail::indices_of({truths.data(), truths.size()}, x.shape());
  } else {
    return {};
  }
}

/// The slices along an axis for which the vector `mask` holds.
template <int Axis = 0, expression X, expression Mask>
detail::result_from_t<X, X::rank> compress(const X& x, const Mask& mask) {
  constexpr bool has_axis = detail::is_axis(Axis, X::rank);
  constexpr bool is_mask = std::is_same_v<detail::element_t<Mask>, bool> && Mask::rank == 1;
  static_assert(has_axis, "weft::compress: the axis is out of range");
  static_assert(is_mask, "weft::compress: the mask comes second, and is a vector of bool");
  if constexpr (has_axis && is_mask && detail::check_on_host<X, Mask>()) {
    if (mask.size() != x.extent(Axis)) {
      detail::fail<shape_error>(
          "compress", {"a mask of ", mask.shape(), " does not fit axis ", Axis, " of ", x.shape()});
    }
    if constexpr (X::rank == 1) {
      return weft::masked_select(x, mask);
    } else {
      return weft::take<Axis>(x, weft::nonzero(mask)[0]);
    }
  } else {
    return {};
  }
}

/// Each slice along an axis, as often as the vector `counts` says. One count serves them all.
template <int Axis, expression X, expression Counts>
detail::result_from_t<X, X::rank> repeat(const X& x, const Counts& counts) {
  constexpr bool has_axis = detail::is_axis(Axis, X::rank);
  constexpr bool is_list = detail::integer_element<detail::element_t<Counts>> && Counts::rank <= 1;
  static_assert(has_axis, "weft::repeat: the axis is out of range");
  static_assert(is_list, "weft::repeat: the counts are a vector of integers");
  if constexpr (has_axis && is_list && detail::check_on_host<X, Counts>()) {
    const detail::shape_t<1> slices{x.extent(Axis)};
    const auto each = detail::stored_row<detail::element_t<Counts>>("repeat", counts, slices);
    index_t total = 0;
    for (index_t i = 0; i < slices[0]; ++i) {
      const index_t count = detail::to_index(each.data()[i]);
      if (count < 0 || count > detail::max_elements - total)
        detail::fail<shape_error>("repeat", {"cannot make ", count, " copies of slice ", i});
      total += count;
    }
    // Each slice writes its index a fixed number of times at least, and the next overwrites the
    // excess. That spares short runs a branch.
    constexpr int lanes = 8;
    tensor<index_t, 1> indices = detail::unset<index_t, 1>("repeat", {total + lanes});
    index_t* next = indices.data();
    for (index_t i = 0; i < slices[0]; ++i) {
      const auto count = static_cast<index_t>(each.data()[i]);
      simd::store(next, simd::splat<lanes>(i));
      for (index_t k = lanes; k < count; k += lanes) simd::store(next + k, simd::splat<lanes>(i));
      next += count;
    }
    return weft::take<Axis>(x, weft::slice(indices, range(0, total)));
  } else {
    return {};
  }
}

/// With no axis, `x` is flattened first.
template <expression X, expression Counts>
detail::result_from_t<X, 1> repeat(const X& x, const Counts& counts) {
  return repeat<0>(weft::flatten(x), counts);
}

}  // namespace WEFT_ISA

WEFT_OTHERWISE(compress, "give the axis as in compress<1>(x, mask)");

}  // namespace weft
