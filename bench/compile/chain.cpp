// One elementwise chain of 10 operations, or of 100.
#include <weft/core.hpp>

#define TEN(x) (((((((((((x)*a) + b) * c) - a) * b) + c) * a) - b) * c) + a)

using vector = weft::tensor<float, 1>;

void chain(vector& y, const vector& x, const vector& a, const vector& b, const vector& c) {
#ifdef HUNDRED_NODES
  y = TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(x))))))))));
#else
  y = TEN(x);
#endif
}
