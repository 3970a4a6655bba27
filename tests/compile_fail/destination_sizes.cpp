// expect: cannot broadcast to the destination
#include <weft/weft.hpp>

void f(weft::shaped<float, 1, 2>& a, const weft::shaped<float, 2, 2>& b) { a += b; }
