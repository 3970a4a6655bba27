// Reading and writing files, and the `.npy` format.
#include <weft/compiled/instances.hpp>

#include <weft/io/file.inl.hpp>
#include <weft/io/npy_header.inl.hpp>
