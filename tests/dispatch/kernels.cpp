// Built by weft_add_dispatch in one test, and with a plain -march flag in the other.
#include "kernels.hpp"

#include <utility>

#include <weft/simd/dispatch/select.hpp>

WEFT_DISPATCHED(vector, combine, (const vector& a, const vector& b, std::string& isa),
                (a, b, isa)) {
  isa = isa_in(explain(a * b + a));
  return a * b + a;
}

WEFT_DISPATCHED(int, consume, (vector x), (std::move(x))) {
  const vector last_owner = std::move(x);
  return weft::num_threads();
}

WEFT_DISPATCHED(float, scale_in_wide_code, (float x), (x)) {
#if defined(__AVX2__)
  return shared_inline().scale(x);
#else
  return x / 2;
#endif
}

namespace {

// Its initialiser uses vector registers, and calls a dispatched function.
const vector table{scale_in_wide_code(2), scale_in_wide_code(4) * 3};

}  // namespace

WEFT_DISPATCHED(float, static_table_sum, (), ()) { return table.at(0) + table.at(1); }
