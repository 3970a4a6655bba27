// Bringing an adjoint's tensors to a few plain types, so that its statements share their code.
#pragma once

#include <type_traits>
#include <utility>

#include <weft/arrays/stored.hpp>
#include <weft/cpu/matmul.hpp>
#include <weft/eval/compound.hpp>

namespace weft::detail::adjoints {

/// The type in which an adjoint computes.
template <class Call>
using seed_t = element_t<decltype(std::declval<const Call&>().seed())>;

/// The elements of the contiguous `x` under another shape.
template <class T, std::size_t Rank, class X>
tensor_view<T, Rank> with_shape(X&& x, const shape_t<Rank>& shape) {
  return {x.data(), shape, row_major(shape), owner_of(x)};
}

inline namespace WEFT_ISA {

/// `x` as `T`s. It is copied only if it has another type.
template <class T, class X>
tensor_view<const T, X::rank> values_as(const X& x) {
  if constexpr (std::is_same_v<element_t<X>, T>) {
    return x;
  } else {
    return tensor<T, X::rank>(weft::cast<T>(x));
  }
}

/// `x` as `T`s in row-major order.
template <class T, class X>
tensor_view<const T, 1> row_of(const X& x) {
  return stored_row<T>("backward", x, x.shape());
}

template <class T, std::size_t Rank, class Part>
void add_to(const tensor_view<T, Rank>& gradient, const Part& part) {
  gradient += tensor_view<const element_t<Part>, Rank>(part);
}

/// Products of two batches of matrices.
template <class T, std::size_t Rank>
tensor<T, Rank> product_of(const tensor_view<const T, Rank>& a,
                           const tensor_view<const T, Rank>& b) {
  return weft::matmul(a, b);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::adjoints
