// Tensors as text.
#include <weft/compiled/instances.hpp>

#include <weft/io/tensor_format.hpp>
