// expect: cannot broadcast
// expect: maximum
#include <weft/weft.hpp>

void f(weft::tensor<float, 1>& y, const weft::shaped<float, 3>& a,
       const weft::shaped<float, 5>& b) {
  y = relu(maximum(exp(a), b) * 2);
}
