// The base of weights that are kept in a layout of weft's own.
#pragma once

#include <array>
#include <utility>

#include <weft/tensor/view.hpp>

namespace weft::detail {

/// They never change, so copies share their memory, which is `Stored` elements.
template <class T, std::size_t Rank, class Stored>
class laid_out_weights {
 public:
  using value_type = T;
  static constexpr std::size_t rank = Rank;

  laid_out_weights() = default;
  laid_out_weights(const laid_out_weights&) = default;
  laid_out_weights(laid_out_weights&&) noexcept = default;
  ~laid_out_weights() = default;

  laid_out_weights(const shape_t<Rank>& shape, const tensor<Stored, 1>& panels)
      : shape_(shape), panels_(panels) {}

  laid_out_weights& operator=(laid_out_weights other) noexcept {
    shape_ = other.shape_;
    panels_.rebind(std::move(other.panels_));
    return *this;
  }

  /// That of the tensor from which they were made.
  std::array<index_t, Rank> shape() const { return shape_; }
  index_t extent(index_t axis) const { return shape_[checked_axis("extent", axis, Rank)]; }
  index_t size() const { return count_of(shape_.data(), Rank); }
  /// The memory that they take.
  index_t bytes() const { return panels_.size() * size_of<Stored>; }

  friend const tensor_view<const Stored, 1>& panels_of(const laid_out_weights& w) {
    return w.panels_;
  }

 private:
  shape_t<Rank> shape_{};
  tensor_view<const Stored, 1> panels_;
};

}  // namespace weft::detail
