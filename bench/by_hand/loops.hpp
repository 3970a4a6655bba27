// Loops written by hand, each for one kind of work. They show what weft could reach, and count in
// no ratio. Each function adds the variants that it has for a job, and none if its sizes do not
// suit.
#pragma once

#include <string>

#include "../peers/support.hpp"
#include "vectors.hpp"

namespace bench::by_hand {

void add_chains(const job& j, entries& to);
void add_reductions(const job& j, entries& to);
void add_norms(const job& j, entries& to);
void add_products(const job& j, entries& to);
void add_weights(const job& j, entries& to);
void add_convolutions(const job& j, entries& to);
void add_attention(const job& j, entries& to);

/// An entry that calls `f(first, count)` on each thread's share of `n` things.
template <class F>
entry shared(const job& j, const std::string& variant, index n, index step, F f) {
  return repeat("by hand, " + variant, [threads = j.threads, n, step, f] {
    split(
        threads, n, step, [&](index first, index count) __attribute__((flatten, noinline)) {
          f(first, count);
        });
  });
}

}  // namespace bench::by_hand
