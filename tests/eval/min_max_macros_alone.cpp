// <windows.h> leaves `min` and `max` as macros. Other people's headers need not cope with them, so
// those come first.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <iterator>
#include <limits>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <numbers>
#include <ostream>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <xsimd/xsimd.hpp>

#include "support/catch.hpp"

#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))

#include <weft/weft.hpp>

TEST_CASE("macros named min and max survive weft, and weft survives them") {
  const weft::fixed<float, 2, 2> x{{1, 4}, {3, 2}};
  CHECK(max(1, 2) == 2);
  CHECK(min(1, 2) == 1);
  CHECK(weft::eval(weft::max<1>(x))(1) == 3);
  CHECK(weft::eval((weft::min)(x))() == 1);
}
