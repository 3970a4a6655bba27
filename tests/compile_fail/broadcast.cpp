// expect: cannot broadcast
// expect: operator+
#include <weft/weft.hpp>

auto f(const weft::shaped<float, 3, 4>& a, const weft::shaped<float, 5, 4>& b) { return a + b; }
