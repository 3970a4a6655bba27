// expect: weft::matmul: the left operand's columns
#include <weft/weft.hpp>

void f(weft::tensor<float, 2>& y, const weft::shaped<float, 3, 4>& a) { y = matmul(a, a); }
