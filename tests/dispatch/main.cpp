// Baseline code. Its argument is the instruction set that kernels.cpp must turn out to use.
#include <utility>

#include "kernels.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  int failures = 0;
  const auto check = [&](bool holds, const std::string& what) {
    if (!holds) std::printf("FAILED: %s\n", what.c_str());
    failures += holds ? 0 : 1;
  };

  constexpr weft::index_t size = 67;
  vector a = weft::empty<float>(size);
  for (weft::index_t i = 0; i < size; ++i) a(i) = static_cast<float>(i);

  // Both sides evaluate the same type of expression, so a shared instance would show.
  const vector& b = a;
  const vector here = b * b + b;
  const std::string isa_here = isa_in(explain(b * b + b));
  check(isa_here == "sse2", "baseline code ran " + isa_here);
  {
    std::string isa;
    const vector there = combine(a, b, isa);
    check(isa == argv[1], "wide code ran " + isa + ", not " + argv[1]);
    for (weft::index_t i = 0; i < size; ++i) {
      check(there(i) == static_cast<float>(i * i + i) && here(i) == there(i), "a * b + a");
    }
  }

  weft::set_num_threads(67);
  const float* const block = a.data();
  check(consume(std::move(a)) == 67, "both sides share weft's settings");
  check(weft::empty<float>(size).data() == block, "what wide code frees returns to the one pool");

  check(scale_in_late_library(6) == 3 && scale_in_wide_code(6) == 3, "an inline function");
  check(static_table_sum() == 7, "a static object in wide code");
  return failures == 0 ? 0 : 1;
}
