// expect: use std::tie
#include <weft/weft.hpp>

void f(weft::tensor<float, 1>& x, weft::tensor<float, 1>& y) {
  eval_into(std::tuple{x, y}, std::tuple{x + y, x - y});
}
