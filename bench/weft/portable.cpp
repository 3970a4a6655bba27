// A product compiled with no -march flag. It is a module, so that it shares no code with the rest.
#include <weft/core.hpp>

#include "../work.hpp"

namespace bench {
namespace {

entries prepare(const job& j) {
  weft::set_num_threads(j.threads);
  const auto [batch, m, k, n] = j.shape<4>();
  return {repeat("weft, no -march", [a = weft::view(j.in(0), m, k), b = weft::view(j.in(1), k, n),
                                     y = weft::view(j.out(), m, n)] { y = matmul(a, b); })};
}

}  // namespace

BENCH_EXPORT const peer bench_peer{[] { return std::string(); }, prepare};

}  // namespace bench
