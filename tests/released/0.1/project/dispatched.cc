#include <weft/core.hpp>
#include <weft/simd/dispatch/select.hpp>

using matrix = weft::tensor<float, 2>;

WEFT_DISPATCHED(void, twice, (matrix & y, const matrix& x), (y, x)) { y = x * 2; }
