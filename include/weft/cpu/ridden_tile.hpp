// The tile function that runs a map and its riders in one loop. The operands are then read once,
// and while the results are written.
#pragma once

#include <bit>

#include <weft/cpu/staggered_chain.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// Takes a link through `Group` lanes in groups of its own size, and so in the order of its own
/// tile function.
template <int Group, class Link>
WEFT_LAYER void take_groups(Link& link, index_t first) {
  WEFT_UNROLL
  for (int done = 0; done < Group; done += Link::group) link.take_group(0, first + done);
  if ((first + Group) % run_elements<Link::group> == 0) [[unlikely]]
    link.end_run();
}

template <class Link>
WEFT_LAYER void end_row(Link& link, index_t cols) {
  if (cols % run_elements<Link::group> != 0) link.end_run();
  link.end_groups(0);
  link.write(0, 1);
}

template <int Group, class... Links>
WEFT_LAYER void sweep_one_row(index_t cols, Links&&... links) {
  for (index_t col = 0; col < cols; col += Group) (take_groups<Group>(links, col), ...);
  (end_row(links, cols), ...);
}

/// A `sweeps_function` for tiles of one row of whole groups. The `row_map` is the last link, so it
/// may overwrite what the `joined_fold`s read.
template <class... Links>
WEFT_FLATTEN bool ridden_tile(const tile* const* tiles) {
  constexpr int group = std::bit_floor(unsigned{(Links::group | ...)});
  const index_t cols = tiles[0]->cols;
  if (cols % group != 0 || !(Links::suits(tiles) && ...)) return false;
  sweep_one_row<group>(cols, Links::open(tiles)...);
  return true;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
