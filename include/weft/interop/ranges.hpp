// Tensors and views as `std::span`, and as views in the sense of `std::ranges`.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <cstddef>
#include <span>
#include <type_traits>

#include <weft/interop/lend.hpp>

namespace weft {

/// The elements of a tensor or view in row-major order. Unlike a weft view, which writes elements
/// when it is assigned to, this can be stored in a range adaptor.
template <class T, std::size_t Rank>
class element_range {
 public:
  using iterator = typename tensor_view<T, Rank>::iterator;

  element_range() = default;
  explicit element_range(const tensor_view<T, Rank>& source)
      : begin_(source.begin()), end_(source.end()), owner_(owner_of(source)) {}

  iterator begin() const { return begin_; }
  iterator end() const { return end_; }

 private:
  iterator begin_;
  iterator end_;
  detail::storage owner_;
};

/// For `elements(slice(x, 0)) | std::views::reverse`. It keeps storage alive, as a view does.
template <tensor_like X>
auto elements(X&& x) {
  static_assert(std::is_lvalue_reference_v<X> || !detail::is_fixed<std::remove_cvref_t<X>>,
                "weft::elements: the fixed is a temporary, and the range would outlive it");
  return element_range<detail::pointee_t<X>, detail::rank_of<X>>(x);
}

/// Borrows the elements of `x`, which must be contiguous. A static size carries over.
template <tensor_like X>
auto as_span(X&& x) {
  static_assert(!detail::is_temporary_tensor<X>,
                "weft::as_span: the tensor is a temporary, and the span would outlive it");
  if (!x.is_contiguous()) {
    detail::fail<shape_error>("as_span",
                              {x.shape(), " with strides ", x.strides(), " is not contiguous"});
  }
  constexpr index_t count = detail::shape_of<X>.count();
  constexpr auto extent = count == dyn ? std::dynamic_extent : static_cast<std::size_t>(count);
  return std::span<detail::pointee_t<X>, extent>(x.data(), static_cast<std::size_t>(x.size()));
}

}  // namespace weft

template <class T, std::size_t Rank>
inline constexpr bool std::ranges::enable_view<weft::element_range<T, Rank>> = true;

#pragma pop_macro("max")
#pragma pop_macro("min")
