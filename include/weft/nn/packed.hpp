// Weights laid out once for the many products that will read them.
#pragma once

#include <weft/cpu/matmul.hpp>
#include <weft/cpu/product/packed_weights.hpp>
#include <weft/eval/eval.hpp>

namespace weft {

/// A copy of the `[out, in]` weights of `linear`, made by `pack`. It never changes, so copies of it
/// share their memory.
template <class T, std::size_t Rank>
class packed {
  static_assert(detail::floating_element<T>, "weft::pack: the weights must be floating");
  static_assert(Rank == 2, "weft::pack: the weights must have rank 2");

 public:
  using value_type = T;
  static constexpr std::size_t rank = Rank;

  packed() = default;
  packed(const packed&) = default;
  packed(packed&&) noexcept = default;
  ~packed() = default;

  explicit packed(const tensor_view<const T, Rank>& weights)
      : shape_(weights.shape()), panels_(lay_out(weights)) {}

  packed& operator=(packed other) noexcept {
    shape_ = other.shape_;
    panels_.rebind(std::move(other.panels_));
    return *this;
  }

  std::array<index_t, Rank> shape() const { return shape_; }
  index_t extent(index_t axis) const { return shape_[detail::checked_axis("extent", axis, Rank)]; }
  index_t size() const { return detail::count_of(shape_.data(), Rank); }

  friend const tensor_view<const T, 1>& panels_of(const packed& w) { return w.panels_; }

 private:
  static tensor<T, 1> lay_out(const tensor_view<const T, Rank>& w) {
    const index_t bytes = detail::packed_bytes<T>(w.extent(1), w.extent(0));
    tensor<T, 1> panels({"pack"}, {bytes / detail::size_of<T>});
    detail::pack_weights(w.data(), w.stride(1), w.stride(0), w.extent(1), w.extent(0),
                         panels.data());
    return panels;
  }

  std::array<index_t, Rank> shape_{};
  tensor_view<const T, 1> panels_;
};

inline namespace WEFT_ISA {

template <expression W>
packed<detail::element_t<W>, W::rank> pack(const W& weights) {
  if constexpr (tensor_like<W>) {
    return packed<detail::element_t<W>, W::rank>(weights);
  } else {
    return pack(eval(weights));
  }
}

}  // namespace WEFT_ISA

namespace detail {

/// Multiplies a batch of matrices by the panels of a `packed`.
struct packed_matmul_op {
  static constexpr node_facts facts{.kind = node_kind::producer,
                                    .name = "linear",
                                    .needs_memory = true,
                                    .kernel = pattern::matmul_epilogue};
};

template <class T, class A, class B>
struct cpu_implementation<this_isa, packed_matmul_op, T, A, B> {
  static producer& make(workspace& space, const stage& s, const producer_request& request) {
    using maker = matmul_producer<T>;
    const auto panels = [](const operand& x, const product_layout& layout,
                           const product_layout::matrices& /*strides*/) {
      return product_operand<T>::template of_packed<B>(x.address(x.offset), layout.k, layout.n);
    };
    return space.make<maker>(s, request, &maker::template stored_as<A>, panels);
  }
};

}  // namespace detail
}  // namespace weft
