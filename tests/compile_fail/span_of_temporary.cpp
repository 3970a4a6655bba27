// expect: weft::as_span: the tensor is a temporary
#include <weft/interop/ranges.hpp>

auto dangling() { return weft::as_span(weft::tensor<float, 1>{1, 2}); }
