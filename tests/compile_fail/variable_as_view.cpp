// expect: pass v.value() as a view
#include <weft/weft.hpp>

#include <weft/grad.hpp>

void show(const weft::tensor_view<const float, 2>& x);
void f(const weft::variable<float, 2>& x) { show(x); }
