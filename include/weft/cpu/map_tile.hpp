// The tile function that stores a program's values.
#pragma once

#include <cstdint>

#include <weft/cpu/compute.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// The length of a row from which stores that straddle no cache line repay a longer way in.
inline constexpr index_t aligning_pays = 512;

template <class T>
WEFT_INLINE index_t elements_to_line(const T* p) {
  return static_cast<index_t>((0 - reinterpret_cast<std::uintptr_t>(p)) % cache_line / sizeof(T));
}

template <class Program, class Out>
WEFT_FLATTEN WEFT_NOINLINE void map_tile(const tile& t) {
  constexpr int group = group_lanes<Program>;
  const inputs_for<Program> in(t);
  const window result = t.out;
  const index_t rows = t.rows;
  const index_t cols = t.cols;
  const bool may_stream = t.streams;
  const std::byte* upcoming = t.upcoming;
  for (index_t row = 0; row < rows; ++row) {
    Out* out = reinterpret_cast<Out*>(result.data + row * result.row_stride);
    // Partial vectors lead up to the first cache line of a long row, and then finish the row.
    index_t partial_end = cols >= aligning_pays ? elements_to_line(out) : 0;
    for (index_t col = 0;; partial_end = cols) {
      while (col < partial_end) {
        const spot<base_lanes, true> at{row, col,
                                        static_cast<int>(lesser(partial_end - col, base_lanes))};
        at.store(out + col, compute_as<Program, Out>(in, at));
        col += at.count;
      }
      if (col == cols) break;
      const bool streams = may_stream && elements_to_line(out + col) == 0;
      for (; col + group <= cols; col += group) {
        prefetch_share<group>(upcoming);
        const auto lanes = compute_as<Program, Out>(in, spot<group, false>{row, col});
        if (streams) [[unlikely]] {
          simd::stream(out + col, lanes);
        } else {
          simd::store(out + col, lanes);
        }
      }
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
