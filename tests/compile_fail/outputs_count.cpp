// expect: one destination for each formula
#include <weft/weft.hpp>

void f(weft::tensor<float, 1>& x) { eval_into(std::tie(x), std::tuple{x + 1, x + 2}); }
