// NumPy's `.npy` files.
#pragma once

#include <filesystem>
#include <vector>

#include <weft/eval/eval.hpp>
#include <weft/io/npy_header.hpp>
#include <weft/io/untyped.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

template <class T, std::size_t Rank>
tensor<T, Rank> read_npy(input& in) {
  const stored_array header = read_npy_header(in);
  tensor<T, Rank> result = read_array<T, Rank>(in, header);
  if constexpr (Rank > 1) {
    if (header.is_column_major) {
      const shape_t<Rank> shape = result.shape();
      shape_t<Rank> strides{1};
      for (std::size_t axis = 1; axis < Rank; ++axis)
        strides[axis] = strides[axis - 1] * shape[axis - 1];
      return weft::strided_view(result.data(), shape, strides);
    }
  }
  return result;
}

template <class Output>
void write_npy(Output& out, dtype type, const index_t* shape, int rank, const void* elements) {
  const std::string header = write_npy_header(type, shape, rank);
  out.write(header.data(), static_cast<index_t>(header.size()));
  out.write(elements, count_of(shape, rank) * bytes_of(type));
}

template <class Output, class X>
void write_npy(Output& out, const X& x) {
  using T = element_t<X>;
  static_assert(!on_device<X>, "weft: a device tensor is saved through to_host");
  if constexpr (std::is_same_v<T, bf16>) {
    write_npy(out, weft::cast<float>(weft::cast<bf16>(x)));
  } else if constexpr (!tensor_like<X>) {
    write_npy(out, eval(without_gradient(x)));
  } else {
    if (!x.is_contiguous()) return write_npy(out, eval(x));
    write_npy(out, dtype_of<T>, x.stored_shape().data(), X::rank, x.data());
  }
}

}  // namespace WEFT_ISA
}  // namespace detail

/// The shape of the array in a file, from its header alone.
inline std::vector<index_t> npy_shape(const std::filesystem::path& path) {
  detail::input_file in({"npy_shape", path});
  return detail::read_npy_header(in).shape;
}

inline namespace WEFT_ISA {

/// Converts between floating types, and widens integers or makes them floating. Any other
/// conversion, another rank or a damaged file is an `io_error`.
template <element T, std::size_t Rank>
tensor<T, Rank> load_npy(const std::filesystem::path& path) {
  detail::input_file in({"load_npy", path});
  return detail::read_npy<T, Rank>(in);
}

/// With the rank and the element type that the file has.
template <int = 0>
any_tensor load_npy(const std::filesystem::path& path) {
  detail::input_file in({"load_npy", path});
  const detail::stored_array header = detail::read_npy_header(in);
  return any_tensor(detail::in_row_major<detail::this_isa>(detail::read_untyped(in, header)));
}

/// Replaces the file atomically. NumPy has no `bf16`, so that is saved as `float`.
template <expression X>
void save_npy(const std::filesystem::path& path, const X& x) {
  detail::replacement_file out({"save_npy", path});
  detail::write_npy(out, x);
  out.commit();
}

template <std::same_as<any_tensor> X>
void save_npy(const std::filesystem::path& path, const X& x) {
  const detail::untyped_view dense =
      detail::without_bf16(detail::in_row_major<detail::this_isa>(untyped_view_of(x)));
  detail::replacement_file out({"save_npy", path});
  detail::write_npy(out, dense.type, dense.shape.begin(), dense.rank, dense.data);
  out.commit();
}

}  // namespace WEFT_ISA
template <class First, class... T>
void load_npy(detail::anything) = delete;  // weft: give type and rank, as in load_npy<float, 2>
WEFT_OTHERWISE(save_npy, "the path comes first: save_npy(path, x)");

}  // namespace weft
