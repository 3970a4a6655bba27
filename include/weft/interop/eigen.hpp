// Eigen's matrices and vectors, both ways. Each side borrows the other's memory.
#pragma once

// <windows.h> leaves these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <type_traits>

#include <Eigen/Core>

#include <weft/core.hpp>
#include <weft/interop/lend.hpp>

namespace weft {
namespace detail {

constexpr int eigen_size(index_t size) {
  return size == dyn || size > 1 << 30 ? Eigen::Dynamic : static_cast<int>(size);
}

/// Eigen insists that one column is column-major.
template <class T, int Rows, int Cols>
using eigen_matrix =
    Eigen::Matrix<T, Rows, Cols, Cols == 1 && Rows != 1 ? Eigen::ColMajor : Eigen::RowMajor>;

}  // namespace detail

/// A view of a `Matrix`, `Array`, `Map`, `Ref`, block or transpose, in either storage order. It has
/// rank 1 if Eigen knows at compile time that `m` is a vector, and else rank 2.
template <class M>
requires requires(M& m) { m.derived(); }
auto from_eigen(M&& m) {
  using type = std::remove_cvref_t<decltype(m.derived())>;
  constexpr bool has_memory = (type::Flags & Eigen::DirectAccessBit) != 0;
  static_assert(has_memory,
                "weft::from_eigen: this Eigen expression has no memory; evaluate it first");
  static_assert(
      std::is_lvalue_reference_v<M> || !std::is_base_of_v<Eigen::PlainObjectBase<type>, type>,
      "weft::from_eigen: the matrix is a temporary, and the view would outlive it");
  auto& source = m.derived();
  if constexpr (!has_memory) {
    return tensor_view<typename type::Scalar, 2>();
  } else if constexpr (type::IsVectorAtCompileTime) {
    return detail::borrow("from_eigen", source.data(), detail::shape_t<1>{source.size()},
                          detail::shape_t<1>{source.innerStride()});
  } else {
    return detail::borrow("from_eigen", source.data(),
                          detail::shape_t<2>{source.rows(), source.cols()},
                          detail::shape_t<2>{source.rowStride(), source.colStride()});
  }
}

/// An `Eigen::Map` of `x`: a column vector for rank 1, and a matrix for rank 2. Static sizes carry
/// over. A view's map has run-time strides, and a tensor's has none, so that Eigen vectorises it.
template <tensor_like X>
auto as_eigen(X&& x) {
  using T = detail::element_t<X>;
  constexpr int rank = detail::rank_of<X>;
  static_assert(rank == 1 || rank == 2, "weft::as_eigen: the rank is 1 or 2");
  static_assert(!detail::half_element<T>, "weft::as_eigen: cast 16-bit floats to float first");
  static_assert(!detail::is_temporary_tensor<X>,
                "weft::as_eigen: the tensor is a temporary, and the map would outlive it");
  constexpr int static_rows = detail::eigen_size(detail::shape_of<X>[0]);
  constexpr int static_cols = rank == 1 ? 1 : detail::eigen_size(detail::shape_of<X>[1]);
  using matrix = detail::eigen_matrix<T, static_rows, static_cols>;
  using mapped = std::conditional_t<std::is_const_v<detail::pointee_t<X>>, const matrix, matrix>;

  const index_t rows = x.extent(0);
  const index_t cols = rank == 1 ? 1 : x.extent(-1);
  if constexpr (detail::holds_elements<X>) {
    return Eigen::Map<mapped>(x.data(), rows, cols);
  } else {
    using strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
    const index_t down = x.stride(0);
    const index_t across = x.stride(-1);
    return Eigen::Map<mapped, Eigen::Unaligned, strides>(
        x.data(), rows, cols, matrix::IsRowMajor ? strides(down, across) : strides(across, down));
  }
}

}  // namespace weft

#pragma pop_macro("max")
#pragma pop_macro("min")
