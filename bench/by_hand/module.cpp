// Offers the hand-written loops to the harness.
#include "loops.hpp"

namespace bench {
namespace {

entries prepare(const job& j) {
  using namespace by_hand;
  entries all;
  for (const auto add : {add_chains, add_reductions, add_norms, add_products, add_weights,
                         add_convolutions, add_attention})
    add(j, all);
  return all;
}

}  // namespace

BENCH_EXPORT const peer bench_peer{[] { return std::string(); }, prepare};

}  // namespace bench
