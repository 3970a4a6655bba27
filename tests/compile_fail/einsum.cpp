// expect: weft::einsum: a term needs one letter for each axis
#include <weft/weft.hpp>

auto f(const weft::tensor<float, 2>& x) { return weft::einsum<"ijk,kl->il">(x, x); }
