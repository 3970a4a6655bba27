// Undoing a broadcast whose axes are known only at run time, as a gradient must.
#pragma once

#include <weft/eval/eval.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/reshape.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// The contiguous `x`, summed over each axis along which `shape` would be broadcast to it.
template <class X, std::size_t To>
tensor_view<const element_t<X>, To> summed_to(const X& x, const shape_t<To>& shape) {
  using T = element_t<X>;
  constexpr int rank = rank_of<X>;
  constexpr int added = rank - static_cast<int>(To);
  tensor_view<const T, 1> sums(x.data(), {x.size()}, {1}, owner_of(x));
  auto now = x.shape();
  for (int axis = 0; axis < rank; ++axis) {
    index_t& size = now.data()[axis];
    if (size == (axis < added ? 1 : shape.data()[axis - added])) continue;
    const shape_t<3> lines{count_of(now.data(), axis), size,
                           count_of(now.data() + axis + 1, rank - axis - 1)};
    const tensor<T, 2> fewer =
        weft::sum<1>(tensor_view<const T, 3>(sums.data(), lines, row_major(lines)));
    sums.rebind(weft::flatten(fewer));
    size = 1;
  }
  return {sums.data(), shape, row_major(shape), owner_of(sums)};
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
