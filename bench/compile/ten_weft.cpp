// Ten expressions, two of them products. ten_eigen.cpp is the same program.
#include <weft/core.hpp>

using matrix = weft::tensor<float, 2>;
using vector = weft::tensor<float, 1>;

void ten(matrix* y, vector* r, const matrix& a, const matrix& b, const matrix& c, const vector& v) {
  y[0] = a * b + c;
  y[1] = exp(a) * b;
  y[2] = tanh(a + b) * 0.5F;
  y[3] = a + v;
  y[4] = a + transpose(b);
  r[0] = weft::sum<1>(square(a - b));
  r[1] = weft::max<0>(abs(a));
  y[5] = a / weft::sum<1>(a, weft::keepdims);
  y[6] = matmul(a, b);
  y[7] = relu(matmul(a, transpose(b)) + v);
}
