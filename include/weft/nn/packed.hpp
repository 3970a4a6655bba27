// Weights laid out once for the many products that will read them.
#pragma once

#include <cstring>

#include <weft/eval/eval.hpp>
#include <weft/nn/cpu/filters.hpp>
#include <weft/nn/weights.hpp>

namespace weft {

/// A copy, made by `pack`, of the `[out, in]` weights of `linear` and `embedding`, or of the OIHW
/// weights of `conv2d`.
template <class T, std::size_t Rank>
class packed : public detail::laid_out_weights<T, Rank, T> {
  static_assert(detail::floating_element<T>, "weft::pack: the weights must be floating");
  static_assert(Rank == 2 || Rank == 4, "weft::pack: the weights must have rank 2 or 4");

 public:
  packed() = default;

  template <class Isa = detail::this_isa>
  explicit packed(const tensor_view<const T, Rank>& weights)
      : detail::laid_out_weights<T, Rank, T>(weights.shape(), lay_out<Isa>(weights)) {}

 private:
  /// A matrix is laid out as filters of 1 x 1.
  template <class Isa>
  static tensor<T, 1> lay_out(const tensor_view<const T, Rank>& w) {
    detail::shape_t<4> shape{1, 1, 1, 1};
    detail::shape_t<4> strides{};
    for (std::size_t axis = 0; axis < Rank && axis < 4; ++axis) {
      shape[axis] = w.shape()[axis];
      strides[axis] = w.strides()[axis];
    }
    const index_t count = detail::ceil_div(shape[0], detail::packed_panel_cols);
    const index_t each = shape[1] * shape[2] * shape[3] * detail::packed_panel_cols;
    tensor<T, 1> panels({"pack"}, {count * each});
    if (panels.size() == 0) return panels;
    std::memset(static_cast<void*>(panels.end() - each), 0,
                static_cast<std::size_t>(each) * sizeof(T));
    for (index_t panel = 0; panel < count; ++panel) {
      detail::pack_filter_panel<detail::size_of<T>>(reinterpret_cast<const std::byte*>(w.data()),
                                                    shape.data(), strides.data(), panel,
                                                    reinterpret_cast<std::byte*>(panels.data()));
    }
    return panels;
  }
};

inline namespace WEFT_ISA {

template <expression W>
packed<detail::element_t<W>, W::rank> pack(const W& weights) {
  static_assert(!detail::on_device<W>, "weft::pack is for the CPU; use the device tensor as it is");
  if constexpr (tensor_like<W>) {
    return packed<detail::element_t<W>, W::rank>(weights);
  } else {
    return pack(eval(weights));
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
