// expect: weft: an expression has at most 512 nodes
#include <weft/weft.hpp>

template <int Levels>
auto doubled(const weft::tensor<float, 1>& x) {
  if constexpr (Levels == 0) {
    return x;
  } else {
    return doubled<Levels - 1>(x) + doubled<Levels - 1>(x);
  }
}

void f(weft::tensor<float, 1>& x) { eval_into(x, doubled<9>(x)); }
