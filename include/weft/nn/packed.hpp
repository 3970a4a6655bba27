// Weights laid out once for the many products that will read them.
#pragma once

#include <cstring>

#include <weft/eager/with_gradients.hpp>
#include <weft/eval/eval.hpp>
#include <weft/nn/cpu/filters.hpp>
#include <weft/nn/cpu/winograd_transforms.hpp>
#include <weft/nn/weights.hpp>
#include <weft/nn/window.hpp>

namespace weft {

struct pack_options {
  /// For 3 x 3 filters at a stride of 1: fewer multiplications, for more memory and more rounding.
  bool winograd = false;
};

namespace detail {
inline namespace WEFT_ISA {

/// The panels of transformed filters. They hold the compute type, since 16 bits would lose too
/// much.
template <class T>
WEFT_ENGINE tensor<T, 1> pack_winograd(const T* w, const shape_t<4>& shape,
                                       const shape_t<4>& strides) {
  using Real = compute_t<T>;
  const index_t side = winograd_side(shape);
  const index_t depth = (side + 2) * (side + 2) * shape[1];
  tensor<T, 1> panels({"pack"}, {packed_bytes<Real>(depth, shape[0]) / size_of<T>});
  auto* const to = reinterpret_cast<Real*>(panels.data());
  for (index_t first = 0; first < shape[0]; first += packed_panel_cols) {
    for (index_t in = 0; in < shape[1]; ++in) {
      for (index_t out = first; out < first + packed_panel_cols; ++out) {
        double columns[3][3]{};
        for (int i = 0; i < 9 && out < shape[0]; ++i)
          columns[i % 3][i / 3] =
              w[out * strides[0] + in * strides[1] + i / 3 * strides[2] + i % 3 * strides[3]];
        (side == 2 ? transform_filter<2, Real>
                   : transform_filter<4, Real>)(columns, to + packed_offset(in, out, depth),
                                                shape[1] * packed_panel_cols);
      }
    }
  }
  return panels;
}
WEFT_PREBUILT(pack_winograd<float>);

}  // namespace WEFT_ISA
}  // namespace detail

/// A copy, made by `pack`, of the `[out, in]` weights of `linear` and `embedding`, or of the OIHW
/// weights of `conv2d`.
template <class T, std::size_t Rank>
class packed : public detail::laid_out_weights<T, Rank, T> {
  static_assert(detail::floating_element<T>, "weft::pack: the weights must be floating");
  static_assert(Rank == 2 || Rank == 4, "weft::pack: the weights must have rank 2 or 4");

 public:
  packed() = default;

  template <class Isa = detail::this_isa>
  explicit packed(const tensor_view<const T, Rank>& weights, const pack_options& options = {})
      : detail::laid_out_weights<T, Rank, T>(weights.shape(), lay_out<Isa>(weights, options)),
        is_winograd_(options.winograd) {}

  bool is_winograd() const { return is_winograd_; }

 private:
  /// A matrix is laid out as filters of 1 x 1.
  template <class Isa>
  static tensor<T, 1> lay_out(const tensor_view<const T, Rank>& w, const pack_options& options) {
    detail::shape_t<4> shape{1, 1, 1, 1};
    detail::shape_t<4> strides{};
    for (std::size_t axis = 0; axis < Rank && axis < 4; ++axis) {
      shape[axis] = w.shape()[axis];
      strides[axis] = w.strides()[axis];
    }
    if (options.winograd && (shape[2] != 3 || shape[3] != 3))
      detail::fail<shape_error>("pack",
                                {"winograd is for filters of [out, in, 3, 3], not ", w.shape()});
    if constexpr (Rank == 4) {
      if (options.winograd && detail::winograd_side(shape) > 0)
        return detail::pack_winograd(w.data(), shape, strides);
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

  bool is_winograd_ = false;
};

inline namespace WEFT_ISA {

template <expression W>
packed<detail::element_t<W>, W::rank> pack(const W& weights, const pack_options& options = {}) {
  static_assert(!detail::on_device<W>, "weft::pack is for the CPU; use the device tensor as it is");
  if constexpr (!detail::check_no_gradient<W>()) {
    return {};
  } else if constexpr (tensor_like<W>) {
    return packed<detail::element_t<W>, W::rank>(weights, options);
  } else {
    return pack(eval(weights), options);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft
