// The tile function of a map with several outputs.
#pragma once

#include <cstdint>

#include <weft/cpu/several_outputs.hpp>
#include <weft/cpu/whole_vectors.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

/// `Repeating` is that of its `static_broadcasts`.
template <class Program, std::uint32_t Repeating, class Outs>
struct outputs_tile {
  WEFT_FLATTEN WEFT_NOINLINE static void run(const tile& t) {
    const tile_operand* const outs = t.operands + Program::operands;
    const output_set active = outputs::active_in(t);
    if constexpr (whole_vectors<Program>::exists && Repeating == 0) {
      if (active == all && whole_vectors<Program>::suits(t)) {
        return whole_vectors<Program>::run(
            t, [](const auto& in, auto at) { return results<base_lanes>(in, at, all); },
            [outs](index_t row) { return outputs::rows_at(outs, row); },
            [](const auto& values, const rows& to, auto /*at*/) { values.store(to); });
      }
    }
    index_t first = t.first;
    const index_t cols = t.cols;
    const index_t grouped = cols - (cols - first) % group;
    if constexpr (Repeating != 0) {
      if (active == all && repeats_just<Program>(t, Repeating)) {
        inputs_for<Program> in(t);
        in.assume_repeating(Repeating);
        for (index_t row = 0; row < t.rows; ++row) {
          if (row > 0) in.next_row();
          run_groups(t, in, outputs::rows_at(outs, row), row, first, grouped, all);
        }
        if (grouped == cols) return;
        first = grouped;
      }
    }
    inputs_for<Program> in(t);
    for (index_t row = 0; row < t.rows; ++row) {
      if (row > 0) in.next_row();
      const rows to = outputs::rows_at(outs, row);
      run_groups(t, in, to, row, first, grouped, active);
      for (index_t col = grouped; col < cols; col += base_lanes) [[unlikely]] {
          const spot<base_lanes, true> at{0, col, static_cast<int>(lesser(cols - col, base_lanes))};
          results<base_lanes, true>(in, at, active).store(to);
        }
    }
  }

 private:
  using outputs = several_outputs<Program, Outs>;
  using rows = typename outputs::rows;
  template <int N, bool Partial = false>
  using results = typename outputs::template results<N, Partial>;
  static constexpr int group = group_lanes<Program>;
  static constexpr output_set all = outputs::all;

  /// Stores the whole groups of one row, from `first` to `last`.
  WEFT_LAYER static void run_groups(const tile& t, const inputs_for<Program>& in, const rows& to,
                                    index_t row, index_t first, index_t last, output_set active) {
    // Whole cache lines of any type end here.
    const index_t streamed = t.streams ? last - (last - first) % cache_line : 0;
    const std::uintptr_t* const upcoming = t.upcoming;
    const index_t above = row * t.cols;
    typename outputs::line_buffers lines;
    for (index_t col = first; col < last; col += group) {
      if (upcoming != nullptr) prefetch_all(upcoming, above + col);
      results<group>(in, spot<group, false>{0, col}, active)
          .store(to, col < streamed ? &lines : nullptr);
    }
  }

  /// Unless it is inlined early, GCC finds that it has no effect, and drops it.
  WEFT_INLINE static void prefetch_all(const std::uintptr_t* upcoming, index_t done) {
    for (; *upcoming != 0; ++upcoming) {
      const auto at = static_cast<index_t>(*upcoming) + done * size_of<float>;
      prefetch_lines<group * size_of<float>>(nullptr, at);
    }
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
