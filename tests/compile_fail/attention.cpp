// expect: weft::attention: q, k and v
#include <weft/weft.hpp>

auto y(weft::shaped<float, 1, 2, 3, 8> q, weft::shaped<float, 1, 2, 3, 4> k) {
  return attention(q, k, k);
}
