// expect: weft::concat: the ranks, or the static sizes
#include <weft/weft.hpp>

auto f(const weft::shaped<float, 3, 4>& a, const weft::shaped<float, 5, 4>& b) {
  return concat<1>(a, b);
}
