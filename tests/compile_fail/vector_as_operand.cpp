// expect: use view(v)
#include <weft/weft.hpp>

using matrix = weft::tensor<float, 2>;

matrix f(const matrix& x, const std::vector<float>& v) { return x + v; }
