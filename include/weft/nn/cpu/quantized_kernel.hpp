// The micro-kernel for 8-bit weights, and the rounding of both its operands.
#pragma once

#include <cstdint>

#include <weft/cpu/product/kernel_table.hpp>
#include <weft/nn/cpu/quantized_layout.hpp>
#include <weft/simd/dispatch/pairs.hpp>
#include <weft/simd/simd.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

using group_values = simd::vec<float, quantized_group>;

/// NaN if the group holds one.
WEFT_INLINE float largest_magnitude(const group_values& x) {
  return simd::fold_lanes(simd::abs(x), [](auto a, auto b) { return simd::maximum(a, b); });
}

/// Rounds a group of activations to 16 bits, and returns their scale.
WEFT_INLINE float round_activations(const float* from, std::int16_t* to) {
  constexpr float most = 32767;
  const group_values x = simd::load<quantized_group>(from);
  const float largest = largest_magnitude(x);
  // In this order nothing overflows.
  simd::store(to,
              simd::convert<std::int32_t>(simd::round(x / (largest == 0 ? 1 : largest) * most)));
  return largest / most;
}

/// Rounds a group of weights to 8 bits. The scale is rounded up first, so that it adds no error.
WEFT_INLINE bf16 round_weights(const float* from, std::int8_t* to) {
  constexpr float most = 127;
  const group_values x = simd::load<quantized_group>(from);
  const float exact = largest_magnitude(x) / most;
  bf16 scale = exact;
  if (scale < exact) ++scale.bits;
  const group_values steps = simd::round(x / (scale.bits == 0 ? 1 : static_cast<float>(scale)));
  simd::store(to, simd::convert<std::int32_t>(simd::at_most(simd::at_least(steps, -most), most)));
  return scale;
}

/// Asks for the 64 sums of each of a few rows with one panel. A group's products are summed exactly
/// in integers, and then scaled and added.
struct quantized_call {
  index_t groups;
  /// From one row of activations to the next, in groups. Each group has a scale.
  index_t row_groups;
  const std::int16_t* activations;
  const float* scales;
  const quantized_block* weights;
  float* sums;
  index_t sums_stride;
  /// Prefetches start at this address, and go on by `ahead_step` bytes for each block. One row
  /// ignores them, and prefetches the block after each that it reads.
  index_t ahead, ahead_step;
};

template <int Rows>
struct quantized_kernel {
  using arguments = quantized_call;

  template <class Target>
  WEFT_INLINE static void run(const arguments& given) {
    using floats = typename Target::template lanes<float>;
    const arguments call = given;
    typename floats::vec zeros;
    floats::zero(zeros);
    for (index_t r = 0; r < Rows; ++r) {
      for (index_t col = 0; col < packed_panel_cols; col += floats::width) {
        floats::store(call.sums + r * call.sums_stride + col, zeros);
      }
    }
    // One row waits for memory, and so reads two groups at once, far apart.
    constexpr int streams = Rows > 1 ? 1 : 2;
    const index_t share = call.groups / streams;
    for (index_t group = 0; group < share; ++group) run_groups<Target, streams>(call, group, share);
    for (index_t group = streams * share; group < call.groups; ++group) {
      run_groups<Target, 1>(call, group, 0);
    }
  }

 private:
  template <class Target, int Streams>
  WEFT_INLINE static void run_groups(const arguments& call, index_t group, index_t spacing) {
    constexpr index_t width = Target::template lanes<float>::width;
    // Fewer rows leave registers for more of the panel.
    constexpr int vectors = static_cast<int>(lesser(
        packed_panel_cols / width, gemm::tile_vectors_for(Target::registers) * (Rows > 2    ? 1
                                                                                : Rows == 2 ? 2
                                                                                            : 4)));
    constexpr index_t tiles = packed_panel_cols / (vectors * width);
    for (index_t tile = 0; tile < tiles; ++tile) {
      run_tile<Target, vectors, Streams>(
          call, group, spacing, tile * vectors * width,
          call.ahead + (group * tiles + tile) * call.ahead_step / tiles,
          ceil_div(call.ahead_step, tiles * quantized_group / 2));
    }
  }

  template <class Target, int Vectors, int Streams>
  WEFT_INLINE static void run_tile(const arguments& call, index_t group, index_t spacing,
                                   index_t col, index_t ahead, index_t ahead_step) {
    using pairs = dispatch::pair_lanes<Target>;
    constexpr index_t width = Target::template lanes<float>::width;
    const index_t row_stride = call.row_groups * quantized_group;

    typename pairs::vec totals[Streams][Rows][Vectors];
    WEFT_UNROLL
    for (int i = 0; i < Streams * Rows; ++i) {
      WEFT_UNROLL
      for (int v = 0; v < Vectors; ++v) pairs::zero(totals[i / Rows][i % Rows][v]);
    }
    for (index_t p = 0; p < quantized_group / 2; ++p, ahead += ahead_step) {
      WEFT_UNROLL
      for (index_t line = 0; Rows > 1 && line <= 2 * Vectors * width / cache_line; ++line) {
        dispatch::prefetch(ahead + line * cache_line);
      }
      WEFT_UNROLL
      for (int s = 0; s < Streams; ++s) {
        const index_t own = group + s * spacing;
        WEFT_UNROLL
        for (index_t at = 0; Rows == 1 && at < 2 * Vectors * width; at += cache_line) {
          dispatch::prefetch(dispatch::address_of(call.weights[own].pairs[p][col]) +
                             size_of<quantized_block> + at);
        }
        typename pairs::vec weights[Vectors];
        WEFT_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          pairs::load(weights[v], call.weights[own].pairs[p][col + v * width]);
        }
        WEFT_UNROLL
        for (int r = 0; r < Rows; ++r) {
          typename pairs::vec both;
          pairs::splat(both, call.activations + r * row_stride + own * quantized_group + 2 * p);
          WEFT_UNROLL
          for (int v = 0; v < Vectors; ++v) pairs::add_products(totals[s][r][v], both, weights[v]);
        }
      }
    }
    WEFT_UNROLL
    for (int s = 0; s < Streams; ++s)
      add_scaled<Target, Vectors>(call, totals[s], group + s * spacing, col);
  }

  template <class Target, int Vectors, class Totals>
  WEFT_INLINE static void add_scaled(const arguments& call, const Totals& totals, index_t group,
                                     index_t col) {
    using floats = typename Target::template lanes<float>;
    WEFT_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      typename floats::vec weight_scales;
      floats::load(weight_scales, call.weights[group].scales + col + v * floats::width);
      WEFT_UNROLL
      for (int r = 0; r < Rows; ++r) {
        float* const at = call.sums + r * call.sums_stride + col + v * floats::width;
        typename floats::vec total, scaled, row_scale, sum;
        dispatch::pair_lanes<Target>::to_float(total, totals[r][v]);
        floats::zero(scaled);
        floats::multiply_add(scaled, total, weight_scales);
        floats::splat(row_scale, call.scales + r * call.row_groups + group);
        floats::load(sum, at);
        floats::multiply_add(sum, scaled, row_scale);
        floats::store(at, sum);
      }
    }
  }
};

/// The kernels for 1, 2, 4 and 6 rows.
struct quantized_kernels {
  void (*by_half_rows[gemm::tile_rows / 2 + 1])(const quantized_call&);
};

/// A template, so that a file with no 8-bit weights compiles none of their kernels.
template <class>
struct choose_quantized_kernels {
  template <class Target>
  static constexpr quantized_kernels on{
      {&Target::template enter<quantized_kernel<1>>, &Target::template enter<quantized_kernel<2>>,
       &Target::template enter<quantized_kernel<4>>, &Target::template enter<quantized_kernel<6>>}};
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
