// NumPy's `.npy` files.
#pragma once

#include <filesystem>
#include <vector>

#include <weft/eval/eval.hpp>
#include <weft/io/decode.hpp>
#include <weft/io/npy_header.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

template <class T, class Input>
void read_elements(Input& in, const npy_header& header, T* out, index_t count) {
  const index_t bytes = bytes_of(header.type);
  if (header.type == dtype_of<T> && header.type != dtype::boolean && !header.is_big_endian) {
    return in.read(out, count * bytes);
  }
  constexpr index_t chunk = 2048;
  std::byte raw[chunk * 8];
  for (index_t first = 0; first < count; first += chunk) {
    const index_t some = lesser(chunk, count - first);
    in.read(raw, some * bytes);
    if (header.is_big_endian) reverse_bytes(raw, some, bytes);
    decode(header.type, raw, out + first, some);
  }
}

template <class T, std::size_t Rank, class Input>
tensor<T, Rank> read_npy(Input& in) {
  const npy_header header = read_npy_header(in);
  if (header.shape.size() != Rank) {
    in.name.refuse({"it holds ", header.describe(), ", which does not have rank ", Rank});
  }
  if (!assignable(header.type, dtype_of<T>)) {
    in.name.refuse({"it holds ", header.describe(), ", and ", name_of(dtype_of<T>),
                    " cannot hold every such value; load it as it is, and cast"});
  }
  shape_t<Rank> shape{};
  for (std::size_t axis = 0; axis != Rank; ++axis) shape[axis] = header.shape[axis];
  tensor<T, Rank> result({in.name.operation}, shape);
  read_elements(in, header, result.data(), result.size());
  if constexpr (Rank > 1) {
    if (header.is_column_major) {
      shape_t<Rank> strides{1};
      for (std::size_t axis = 1; axis < Rank; ++axis)
        strides[axis] = strides[axis - 1] * shape[axis - 1];
      return weft::strided_view(result.data(), shape, strides);
    }
  }
  return result;
}

template <class Output, class X>
void write_npy(Output& out, const X& x) {
  using T = element_t<X>;
  if constexpr (std::is_same_v<T, bf16>) {
    write_npy(out, weft::cast<float>(weft::cast<bf16>(x)));
  } else if constexpr (!tensor_like<X>) {
    write_npy(out, eval(x));
  } else {
    if (!x.is_contiguous()) return write_npy(out, eval(x));
    const std::string header = write_npy_header(dtype_of<T>, x.stored_shape().data(), X::rank);
    out.write(header.data(), static_cast<index_t>(header.size()));
    out.write(x.data(), x.size() * size_of<T>);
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

/// Replaces the file atomically. NumPy has no `bf16`, so that is saved as `float`.
template <expression X>
void save_npy(const std::filesystem::path& path, const X& x) {
  detail::replacement_file out({"save_npy", path});
  detail::write_npy(out, x);
  out.commit();
}

}  // namespace WEFT_ISA
}  // namespace weft
