// `std::cout << x`, as NumPy's `print`.
#pragma once

#include <ostream>

#include <weft/eval/eval.hpp>
#include <weft/io/tensor_format.hpp>

namespace weft {

inline namespace WEFT_ISA {

/// Above 1000 elements, only three are shown at each end of an axis. The stream's precision
/// limits the digits after the point.
template <expression X>
std::ostream& operator<<(std::ostream& out, const X& x) {
  if constexpr (detail::on_device<X>) {
    return out << to_host(x);
  } else if constexpr (!tensor_like<X>) {
    return out << eval(detail::without_gradient(x));
  } else {
    return out << detail::format_tensor<detail::element_t<X>>(x.data(), x.stored_shape().data(),
                                                              x.strides().data(), X::rank,
                                                              detail::number_style(out));
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
