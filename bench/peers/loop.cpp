// A plain loop, left to the compiler at -O3.
#include "support.hpp"

namespace bench {
namespace {

void chain(index n, const float* a, const float* b, const float* c, const float* d, const float* e,
           float* __restrict y) {
  for (index i = 0; i < n; ++i) y[i] = a[i] * b[i] + c[i] * d[i] - e[i];
}

entries prepare(const job& j) {
  if (j.kind != op::arithmetic) return {};
  return {repeat("loop", [j, count = j.count()] {
    split_elements(j.threads, count, [&](index i, index n) {
      chain(n, j.in(0) + i, j.in(1) + i, j.in(2) + i, j.in(3) + i, j.in(4) + i, j.out() + i);
    });
  })};
}

}  // namespace

BENCH_EXPORT const peer bench_peer{[] { return std::string("at -O3"); }, prepare};

}  // namespace bench
