// The header of a `.npy` file, in format versions 1, 2 and 3.
#pragma once

#include <string>

#include <weft/io/file.hpp>
#include <weft/io/stored_array.hpp>

namespace weft::detail {

/// Leaves `in` at the first element, and makes sure that all the elements are there, if weft can
/// read them.
WEFT_ENGINE stored_array read_npy_header(input& in);

/// A version 1 header, padded so that the elements start on a 64-byte boundary.
WEFT_ENGINE std::string write_npy_header(dtype type, const index_t* shape, int rank);

}  // namespace weft::detail

#if !defined(WEFT_COMPILED)
#include <weft/io/npy_header.inl.hpp>
#endif
