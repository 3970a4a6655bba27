// The tile function that stores a program's values.
#pragma once

#include <cstdint>

#include <weft/cpu/compute.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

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
    const bool streams = may_stream && reinterpret_cast<std::uintptr_t>(out) % cache_line == 0;
    index_t col = 0;
    for (; col + group <= cols; col += group) {
      prefetch_share<group>(upcoming);
      const auto lanes = compute_as<Program, Out>(in, spot<group, false>{row, col});
      if (streams) [[unlikely]] {
        simd::stream(out + col, lanes);
      } else {
        simd::store(out + col, lanes);
      }
    }
    for (; col < cols; col += base_lanes) {
      const spot<base_lanes, true> at{row, col, static_cast<int>(lesser(cols - col, base_lanes))};
      at.store(out + col, compute_as<Program, Out>(in, at));
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
