// Element access, shared by tensors and views.
#pragma once

#include <concepts>
#include <initializer_list>

#include <weft/tensor/shape.hpp>

namespace weft::detail {

/// `Derived` supplies `data()` and `strides()`, whose constness decides that of the elements.
template <class Derived, class T, class Sizes>
class indexable : public shaped_base<T, Sizes> {
  using base = shaped_base<T, Sizes>;

 public:
  using base::base;
  using base::rank;

  /// Checked unless `NDEBUG` is defined.
  template <whole_number... I>
  constexpr auto& operator()(I... indices) {
    return self().data()[offset<check_by_default>(indices...)];
  }
  template <whole_number... I>
  constexpr auto& operator()(I... indices) const {
    return self().data()[offset<check_by_default>(indices...)];
  }

  WEFT_REFUSE("weft: an index is an integer; see slice, take and where")
  auto operator()(  // weft: an index is an integer; see slice, take and where
      anything, anything = {}, anything = {}, anything = {}) const;

  template <whole_number... I>
  constexpr auto& at(I... indices) {
    return self().data()[offset<true>(indices...)];
  }
  template <whole_number... I>
  constexpr auto& at(I... indices) const {
    return self().data()[offset<true>(indices...)];
  }

  constexpr T item() const {
    this->check_one_element();
    return *self().data();
  }

  /// In elements. A negative axis counts from the end.
  template <whole_number I>
  constexpr index_t stride(I axis) const {
    return self().strides()[checked_axis("stride", to_index(axis), rank)];
  }

  /// Whether the elements lie one after another in row-major order.
  constexpr bool is_contiguous() const {
    return is_row_major(this->stored_shape().data(), self().strides().data(), rank);
  }

 private:
#ifdef NDEBUG
  static constexpr bool check_by_default = false;
#else
  static constexpr bool check_by_default = true;
#endif

  constexpr Derived& self() { return static_cast<Derived&>(*this); }
  constexpr const Derived& self() const { return static_cast<const Derived&>(*this); }

  template <bool Checked, class... I>
  constexpr index_t offset(I... indices) const {
    static_assert(sizeof...(I) == rank, "weft: give one index per axis; for less, use slice");
    const shape_t<sizeof...(I)> index{static_cast<index_t>(indices)...};
    const shape_t<rank> strides = self().strides();
    index_t result = 0;
    WEFT_UNROLL
    for (std::size_t axis = 0; axis != rank; ++axis) {
      if (Checked && (index[axis] < 0 || index[axis] >= this->stored_shape()[axis])) {
        fail<index_error>("at", {"index ", index, " is out of range for ", this->shape()});
      }
      result += index[axis] * strides[axis];
    }
    return result;
  }
};

}  // namespace weft::detail
