// The tile function of a map with several outputs. It computes them all before it stores any, so
// each may overwrite an operand of the others.
#pragma once

#include <cstdint>
#include <utility>

#include <weft/cpu/whole_vectors.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <int I, class Out, int N>
struct output_lanes {
  simd::vec<lane_t<Out>, N> lanes{lane_t<Out>{}};
};

/// `Repeating` is that of its `static_broadcasts`.
template <class Program, std::uint32_t Repeating, class Terms, class Indices, class... Out>
struct outputs_tile;

template <class Program, std::uint32_t Repeating, class... Term, class... T, int... I, class... Out>
struct outputs_tile<Program, Repeating, type_list<output_term<Term, T>...>,
                    std::integer_sequence<int, I...>, Out...> {
  WEFT_FLATTEN WEFT_NOINLINE static void run(const tile& t) {
    const tile_operand* const outs = t.operands + Program::operands;
    const output_set active = ((output_set{outs[I].data != nullptr} << I) | ...);
    if constexpr (whole_vectors<Program>::exists && Repeating == 0) {
      if (active == all && whole_vectors<Program>::suits(t)) {
        return whole_vectors<Program>::run(
            t, [](const auto& in, auto at) { return results<base_lanes>(in, at, all); },
            [outs](index_t row) { return rows_at(outs, row); },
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
          run_groups(t, in, rows_at(outs, row), row, first, grouped, all);
        }
        if (grouped == cols) return;
        first = grouped;
      }
    }
    inputs_for<Program> in(t);
    for (index_t row = 0; row < t.rows; ++row) {
      if (row > 0) in.next_row();
      const rows to = rows_at(outs, row);
      run_groups(t, in, to, row, first, grouped, active);
      for (index_t col = grouped; col < cols; col += base_lanes) [[unlikely]] {
          const spot<base_lanes, true> at{0, col, static_cast<int>(lesser(cols - col, base_lanes))};
          results<base_lanes, true>(in, at, active).store(to);
        }
    }
  }

 private:
  using rows = list<std::byte*, sizeof...(I)>;
  static constexpr int group = group_lanes<Program>;
  static constexpr output_set all = ((output_set{1} << I) | ...);

  /// Streaming several outputs by turns, in parts of cache lines, can take twice as long as storing
  /// them. So the parts wait here.
  struct line_buffers {
    alignas(cache_line) std::byte of[sizeof...(I)][cache_line];
  };

  WEFT_LAYER static rows rows_at(const tile_operand* outs, index_t row) {
    return {{(outs[I].data + row * outs[I].row_stride)...}};
  }

  /// Stores the whole groups of one row, from `first` to `last`.
  WEFT_LAYER static void run_groups(const tile& t, const inputs_for<Program>& in, const rows& to,
                                    index_t row, index_t first, index_t last, output_set active) {
    // Whole cache lines of any type end here.
    const index_t streamed = t.streams ? last - (last - first) % cache_line : 0;
    const std::uintptr_t* const upcoming = t.upcoming;
    const index_t above = row * t.cols;
    line_buffers lines;
    for (index_t col = first; col < last; col += group) {
      if (upcoming != nullptr) prefetch_all(upcoming, above + col);
      results<group>(in, spot<group, false>{0, col}, active)
          .store(to, col < streamed ? &lines : nullptr);
    }
  }

  WEFT_LAYER static void prefetch_all(const std::uintptr_t* upcoming, index_t done) {
    for (; *upcoming != 0; ++upcoming) {
      const auto at = static_cast<index_t>(*upcoming) + done * size_of<float>;
      prefetch_lines<group * size_of<float>>(nullptr, at);
    }
  }

  template <int N, bool Partial = false>
  struct results : output_lanes<I, Out, N>... {
    spot<N, Partial> at;
    output_set active;

    WEFT_LAYER results(const inputs_for<Program>& in, spot<N, Partial> where, output_set wanted)
        : at(where), active(wanted) {
      const auto& with_shared = inputs_at<Program>(in, at, active);
      (compute<I, Term, T, Out>(with_shared), ...);
    }

    /// Given `lines`, it bypasses the cache.
    WEFT_LAYER void store(const rows& to, line_buffers* lines = nullptr) const {
      (store_one<I, Out>(to[I], lines), ...);
    }

   private:
    template <int K, class Own, class From, class To, class Inputs>
    WEFT_LAYER void compute(const Inputs& in) {
      if ((active >> K & 1U) == 0) [[unlikely]]
        return;
      output_lanes<K, To, N>::lanes =
          detail::to_lanes<To>(detail::convert_value<To, From>(computation<Own>::run(in, at)));
    }

    template <int K, class To>
    WEFT_LAYER void store_one(std::byte* row, line_buffers* lines) const {
      if ((active >> K & 1U) == 0) [[unlikely]]
        return;
      To* const out = reinterpret_cast<To*>(row) + at.col;
      constexpr index_t bytes = N * size_of<To>;
      if (lines == nullptr) [[likely]] {
        at.store(out, output_lanes<K, To, N>::lanes);
      } else if constexpr (bytes >= cache_line) {
        simd::stream(out, output_lanes<K, To, N>::lanes);
      } else {
        const auto done = static_cast<index_t>(reinterpret_cast<std::uintptr_t>(out) % cache_line);
        simd::store(reinterpret_cast<To*>(lines->of[K] + done), output_lanes<K, To, N>::lanes);
        if (done + bytes == cache_line)
          simd::stream_line(lines->of[K], reinterpret_cast<std::byte*>(out) - done);
      }
    }
  };
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
