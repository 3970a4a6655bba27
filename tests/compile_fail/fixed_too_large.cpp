// expect: weft::fixed: holds at most 2 KiB
#include <weft/weft.hpp>

weft::fixed<float, 32, 32> x;
