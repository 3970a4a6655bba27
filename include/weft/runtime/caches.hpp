// The sizes of this machine's data caches, from which kernels derive their block sizes.
#pragma once

#include <weft/base/config.hpp>
#include <weft/base/index.hpp>

namespace weft::detail {

/// In bytes, with `l1 <= l2 <= l3`. Levels 1 and 2 are one core's; level 3 is shared, and equals
/// level 2 on a machine that has none.
struct cache_sizes {
  index_t l1 = 0;
  index_t l2 = 0;
  index_t l3 = 0;
};

/// Replaces what a system left out, or reported absurdly, with the sizes of a modest core.
constexpr cache_sizes made_plausible(cache_sizes found) {
  constexpr index_t kib = 1024;
  const bool knows_l2 = found.l2 >= 128 * kib && found.l2 <= 64 * kib * kib;
  cache_sizes sizes;
  sizes.l1 = found.l1 >= 16 * kib && found.l1 <= 512 * kib ? found.l1 : 32 * kib;
  sizes.l2 = greater(knows_l2 ? found.l2 : 512 * kib, sizes.l1);
  sizes.l3 = greater(knows_l2 || found.l3 > 0 ? found.l3 : 8 * kib * kib, sizes.l2);
  return sizes;
}

WEFT_ENGINE const cache_sizes& caches();

}  // namespace weft::detail

#if !defined(WEFT_COMPILED)
#include <weft/runtime/caches.inl.hpp>
#endif
