// expect: read-only
#include <weft/weft.hpp>

void f(weft::tensor<float, 1>& x) { broadcast_to(x, 2, 3) = 1; }
