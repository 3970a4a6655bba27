#include <weft/core.hpp>

int main() {
  const weft::tensor<float, 1> x{1, 2, 3};
  const weft::tensor<float, 1> y = x * x + 1;
  return y(2) == 10 ? 0 : 1;
}
