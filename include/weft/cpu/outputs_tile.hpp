// The tile function of a map with several outputs. It computes them all before it stores any, so
// each may overwrite an operand of the others.
#pragma once

#include <utility>

#include <weft/cpu/whole_vectors.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <int I, class Out, int N>
struct output_lanes {
  simd::vec<lane_t<Out>, N> lanes{lane_t<Out>{}};
};

template <class Program, class Terms, class Indices, class... Out>
struct outputs_tile;

template <class Program, class... Term, class... T, int... I, class... Out>
struct outputs_tile<Program, type_list<output_term<Term, T>...>, std::integer_sequence<int, I...>,
                    Out...> {
  WEFT_FLATTEN WEFT_NOINLINE static void run(const tile& t) {
    constexpr int group = group_lanes<Program>;
    const tile_operand* const outs = t.operands + Program::operands;
    const output_set active = ((output_set{outs[I].data != nullptr} << I) | ...);
    const auto rows_at = [outs](index_t row) {
      return rows{{(outs[I].data + row * outs[I].row_stride)...}};
    };
    if constexpr (whole_vectors<Program>::exists) {
      constexpr output_set all = ((output_set{1} << I) | ...);
      if (active == all && whole_vectors<Program>::suits(t)) {
        return whole_vectors<Program>::run(
            t, [](const auto& in, auto at) { return results<base_lanes>(in, at, all); }, rows_at,
            [](const auto& values, const rows& to, auto /*at*/) { values.store(to); });
      }
    }
    inputs_for<Program> in(t);
    const index_t first = t.first;
    const index_t cols = t.cols;
    const index_t grouped = cols - (cols - first) % group;
    // Whole cache lines of any type end here.
    const index_t streamed = t.streams ? cols - (cols - first) % cache_line : 0;
    line_buffers lines;
    const std::uintptr_t* const upcoming = t.upcoming;
    for (index_t row = 0; row < t.rows; ++row) {
      if (row > 0) in.next_row();
      const rows to = rows_at(row);
      for (index_t col = first; col < grouped; col += group) {
        if (upcoming != nullptr) prefetch_all<group>(upcoming, row * cols + col);
        results<group>(in, spot<group, false>{0, col}, active)
            .store(to, col < streamed ? &lines : nullptr);
      }
      for (index_t col = grouped; col < cols; col += base_lanes) [[unlikely]] {
          const spot<base_lanes, true> at{0, col, static_cast<int>(lesser(cols - col, base_lanes))};
          results<base_lanes, true>(in, at, active).store(to);
        }
    }
  }

 private:
  using rows = list<std::byte*, sizeof...(I)>;

  /// Streaming several outputs by turns, in parts of cache lines, can take twice as long as storing
  /// them. So the parts wait here.
  struct line_buffers {
    alignas(cache_line) std::byte of[sizeof...(I)][cache_line];
  };

  template <int N>
  WEFT_LAYER static void prefetch_all(const std::uintptr_t* upcoming, index_t done) {
    for (; *upcoming != 0; ++upcoming) {
      const auto at = static_cast<index_t>(*upcoming) + done * size_of<float>;
      prefetch_lines<N * size_of<float>>(nullptr, at);
    }
  }

  template <int N, bool Partial = false>
  struct results : output_lanes<I, Out, N>... {
    spot<N, Partial> at;
    output_set active;

    WEFT_LAYER results(const inputs_for<Program>& in, spot<N, Partial> where, output_set wanted)
        : at(where), active(wanted) {
      const auto& all = inputs_at<Program>(in, at, active);
      (compute<I, Term, T, Out>(all), ...);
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
