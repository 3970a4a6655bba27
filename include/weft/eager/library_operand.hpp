// Operands for LAPACK and FFTW, which know four element types and want them in memory.
#pragma once

#include <type_traits>

#include <weft/eager/with_gradients.hpp>
#include <weft/eval/eval.hpp>
#include <weft/tensor/makers.hpp>

namespace weft::detail {

/// 16-bit floats are computed in `float`. Integers alone are computed in `double`, as in NumPy.
template <class A, class B = A>
using library_element_t =
    std::conditional_t<inexact_element<promote_t<A, B>>, compute_t<promote_t<A, B>>, double>;

inline namespace WEFT_ISA {

/// The values of `x` in a new tensor of `T`.
template <class T, class X>
tensor<T, X::rank> copied_as(const X& x, const eval_options& options) {
  static_assert(!on_device<X>, "weft: this function runs on the CPU; use to_host");
  auto copy = unset<T>("eval", x.shape());
  if constexpr (check_no_gradient<X>()) weft::eval_into(copy, x, options);
  return copy;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
