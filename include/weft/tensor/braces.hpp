// Values written in nested braces: `{{0, 1}, {2, 3}}`.
#pragma once

#include <initializer_list>

#include <weft/tensor/shape.hpp>

namespace weft::detail {

template <class T, std::size_t Rank>
struct nested_braces {
  using type = std::initializer_list<typename nested_braces<T, Rank - 1>::type>;
};

template <class T>
struct nested_braces<T, 0> {
  using type = T;
};

template <class T, std::size_t Rank>
using braces = typename nested_braces<T, Rank>::type;

/// The sizes along the first row of each axis.
template <class T, std::size_t Rank>
constexpr shape_t<Rank> shape_of_braces(const braces<T, Rank>& values) {
  shape_t<Rank> shape{};
  if constexpr (Rank > 0) {
    shape[0] = static_cast<index_t>(values.size());
    if (shape[0] == 0) return shape;
    const auto rest = shape_of_braces<T, Rank - 1>(*values.begin());
    for (std::size_t axis = 1; axis < Rank; ++axis) shape[axis] = rest[axis - 1];
  }
  return shape;
}

/// Writes the values in row-major order, and returns the end of what it wrote.
template <class T, std::size_t Rank>
constexpr T* copy_braces(const braces<T, Rank>& values, const index_t* shape, T* out) {
  if constexpr (Rank == 0) {
    *out++ = values;
  } else {
    if (static_cast<index_t>(values.size()) != shape[0]) {
      fail<shape_error>(
          "tensor", {"braces hold ", values.size(), " values where ", shape[0], " are expected"});
    }
    for (const auto& row : values) out = copy_braces<T, Rank - 1>(row, shape + 1, out);
  }
  return out;
}

}  // namespace weft::detail
