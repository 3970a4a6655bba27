// Computes and stores a few vectors of a map with several outputs. It computes them all before it
// stores any, so each may overwrite an operand of the others.
#pragma once

#include <cstdint>
#include <utility>

#include <weft/cpu/compute.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <int I, class Out, int N>
struct output_lanes {
  simd::vec<lane_t<Out>, N> lanes{lane_t<Out>{}};
};

/// `Outs` lists the types of the destinations.
template <class Program, class Outs, class = typename Program::term,
          class = std::make_integer_sequence<int, length(Outs{})>>
struct several_outputs;

template <class Program, class... Out, class... Term, class... T, int... I>
struct several_outputs<Program, type_list<Out...>, type_list<output_term<Term, T>...>,
                       std::integer_sequence<int, I...>> {
  /// They follow the operands of a tile.
  using targets = list<tile_operand, sizeof...(I)>;
  using rows = list<std::byte*, sizeof...(I)>;
  static constexpr output_set all = ((output_set{1} << I) | ...);

  template <int N>
  static constexpr bool fill_lines = ((N * size_of<Out> >= cache_line) && ...);

  /// Streaming several outputs by turns, in parts of cache lines, can take twice as long as storing
  /// them. So the parts wait here.
  struct line_buffers {
    alignas(cache_line) std::byte of[sizeof...(I)][cache_line];
  };

  WEFT_LAYER static output_set active_in(const tile& t) {
    return ((output_set{t.operands[Program::operands + I].data != nullptr} << I) | ...);
  }

  WEFT_LAYER static targets targets_of(const tile& t) {
    return {{t.operands[Program::operands + I]...}};
  }

  WEFT_LAYER static rows rows_at(const tile_operand* outs, index_t row) {
    return {{(outs[I].data + row * outs[I].row_stride)...}};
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
