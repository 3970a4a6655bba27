// Matrix products.
#include <weft/cpu/picker.hpp>

#include <weft/compiled/instances.hpp>

#include <weft/cpu/matmul.hpp>
