// expect: there are too many elements
#include <weft/weft.hpp>

weft::shaped<float, 1LL << 31, 1LL << 31> x;
