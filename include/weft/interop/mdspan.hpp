// `mdspan`, both ways: the standard library's, or else the reference implementation's. Each side
// borrows the other's memory.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <version>

#if defined(__cpp_lib_mdspan)
#include <mdspan>
#elif __has_include(<experimental/mdspan>)
#include <experimental/mdspan>
#else
#error "<weft/interop/mdspan.hpp> needs C++23's <mdspan>, or <experimental/mdspan> from Kokkos"
#endif

#include <weft/core.hpp>
#include <weft/interop/lend.hpp>

namespace weft {
namespace detail {

#if defined(__cpp_lib_mdspan)
namespace md = std;
#else
namespace md = std::experimental;
#endif

template <class Sizes>
struct extents_for;
template <index_t... Sizes>
struct extents_for<sizes<Sizes...>> {
  using type = md::extents<index_t, (Sizes == dyn ? md::dynamic_extent
                                                  : static_cast<std::size_t>(Sizes))...>;
};

/// `layout_stride` takes only positive strides, even where no index can use them.
template <std::size_t Rank>
shape_t<Rank> positive_strides(const shape_t<Rank>& shape, const shape_t<Rank>& strides) {
  if (count_of(shape.data(), Rank) == 0) return row_major(shape);
  shape_t<Rank> result = strides;
  for (std::size_t axis = 0; axis != Rank; ++axis) {
    if (strides[axis] > 0) continue;
    if (shape[axis] > 1) {
      fail<shape_error>("as_mdspan", {"mdspan takes only positive strides, not ", strides});
    }
    result[axis] = 1;
  }
  return result;
}

}  // namespace detail

/// A view of an `mdspan` with any strided layout. Static extents carry over.
template <class T, class Index, std::size_t... Extents, class Layout>
auto from_mdspan(const detail::md::mdspan<T, detail::md::extents<Index, Extents...>, Layout>& m) {
  static_assert(std::remove_cvref_t<decltype(m)>::is_always_strided(),
                "weft::from_mdspan: the layout is not strided");
  constexpr std::size_t rank = sizeof...(Extents);
  using sizes = detail::sizes<(
      Extents == detail::md::dynamic_extent ? dyn : static_cast<index_t>(Extents))...>;
  detail::shape_t<rank> shape{};
  detail::shape_t<rank> strides{};
  if constexpr (rank > 0) {
    for (std::size_t axis = 0; axis != rank; ++axis) {
      shape[axis] = detail::to_index(m.extent(axis));
      strides[axis] = detail::to_index(m.stride(axis));
    }
  }
  // A layout of the user's own need not put the first element first.
  T* const first = m.data_handle() + (m.empty() ? 0 : m.mapping()((void(Extents), Index{0})...));
  return detail::view_for<T, sizes, detail::origin::borrowed>(first, shape, strides);
}

/// An `mdspan` of `x`, with `layout_right` for a tensor and `layout_stride` for a view. Static
/// sizes carry over. A view that is flipped or broadcast throws `shape_error`.
template <tensor_like X>
auto as_mdspan(X&& x) {
  static_assert(!detail::is_temporary_tensor<X>,
                "weft::as_mdspan: the tensor is a temporary, and the mdspan would outlive it");
  namespace md = detail::md;
  using T = detail::pointee_t<X>;
  using extents = typename detail::extents_for<detail::sizes_of<X>>::type;
  if constexpr (detail::rank_of<X> == 0) {
    return md::mdspan<T, extents>(x.data(), extents());
  } else if constexpr (detail::holds_elements<X>) {
    return md::mdspan<T, extents>(x.data(), extents(x.shape()));
  } else {
    const md::layout_stride::mapping<extents> mapping(
        extents(x.shape()), detail::positive_strides(x.shape(), x.strides()));
    return md::mdspan<T, extents, md::layout_stride>(x.data(), mapping);
  }
}

}  // namespace weft

#pragma pop_macro("max")
#pragma pop_macro("min")
