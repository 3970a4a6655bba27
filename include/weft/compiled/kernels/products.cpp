// Matrix products.
#include <weft/cpu/stage.hpp>

#include <weft/compiled/instances.hpp>

#include <weft/cpu/matmul.hpp>
