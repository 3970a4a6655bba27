// Reading and writing files, and the `.npy` and GGUF formats.
#include <weft/compiled/instances.hpp>

#include <weft/io/file.inl.hpp>
#include <weft/io/gguf_header.inl.hpp>
#include <weft/io/npy_header.inl.hpp>
