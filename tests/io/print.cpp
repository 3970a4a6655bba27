// Printing. against_numpy.py compares many more tensors with NumPy's own text.
#include <sstream>
#include <string>

#include "support/testing.hpp"

using namespace weft;

namespace {

template <class X>
std::string printed(const X& x) {
  std::ostringstream out;
  out << x;
  return out.str();
}

}  // namespace

TEST_CASE("print: tensors, views and expressions") {
  const tensor<float, 2> x{{0.5, -1}, {2, 30}};
  CHECK(printed(x) == "[[ 0.5 -1. ]\n [ 2.  30. ]]");
  CHECK(printed(flip<0>(slice(x, all, 1))) == "[30. -1.]");
  CHECK(printed(x > 1) == "[[False False]\n [ True  True]]");
  CHECK(printed(slice(x, 1, 0)) == "2.0");
  CHECK(printed(fixed<std::int8_t, 2>{65, -3}) == "[65 -3]");
  CHECK(printed(tensor<bf16, 1>{1.5, -2}) == "[ 1.5 -2. ]");
  CHECK(printed(arange<int>(1001)) == "[   0    1    2 ...  998  999 1000]");
}
