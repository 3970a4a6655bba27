// expect: deleted
// expect: eval_into(v, w)
#include <weft/weft.hpp>

void f(weft::tensor_view<float, 1>& v, const weft::tensor_view<float, 1>& w) { v = w; }
