// The kernels for quantized weights. A few rows unpack the codes in registers, and more rows share
// some unpacked groups. Both sum a group's products exactly in integers, and then scale and add
// them in the same way, so a row's result does not depend on the others.
#pragma once

#include <cstdint>
#include <utility>

#include <weft/base/tuning.hpp>
#include <weft/nn/cpu/code_reader.hpp>
#include <weft/nn/cpu/quantized_rounding.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

inline constexpr int group_pairs = quantized_group / 2;
/// Memory serves several streams faster than one, so one row takes so many panels together.
inline constexpr index_t most_row_panels = 4;

/// Adds the integer totals of a group, or of half of it, to a vector of sums.
template <class Target>
WEFT_INLINE void add_scaled(float* sums, const typename dispatch::pair_lanes<Target>::vec& totals,
                            const float* scales, const float* offsets, bool has_offsets,
                            const rounded_group& x) {
  using floats = typename Target::template lanes<float>;
  typename floats::vec sum, of_weights, of_row, scaled;
  floats::load(of_weights, scales);
  dispatch::pair_lanes<Target>::scale(scaled, totals, of_weights);
  floats::splat(of_row, &x.scale);
  floats::load(sum, sums);
  floats::multiply_add(sum, scaled, of_row);
  if (has_offsets) {
    floats::load(of_weights, offsets);
    floats::splat(of_row, &x.sum);
    floats::multiply_add(sum, of_weights, of_row);
  }
  floats::store(sums, sum);
}

/// The groups from `first` to `last` of a panel.
struct coded_groups {
  quantized_format format;
  const std::byte* panel;
  index_t first, last;
};

/// Asks to add the products of a few rows with neighbouring panels to their sums.
struct coded_call {
  coded_groups weights;
  index_t panels, panel_bytes;
  /// Group `g` of row `r` is `x[g * x_stride + r]`.
  const rounded_group* x;
  index_t x_stride;
  /// By panel, and then by row.
  float* sums;
};

template <int Bits, int Rows>
struct coded_kernel {
  using arguments = coded_call;

  template <class Target>
  WEFT_INLINE static void run(const arguments& given) {
    const arguments call = given;
    const coded_groups& w = call.weights;
    const index_t group_bytes = w.format.block_bytes() / w.format.block_groups();
    // While it takes one panel's group, it prefetches a quarter of a group from each of four
    // streams. These are their places.
    index_t quarters[most_row_panels * streams];
    for (index_t i = 0; i < call.panels * streams; ++i) {
      quarters[i] = i % call.panels * call.panel_bytes + i / call.panels * group_bytes / streams;
    }
    const index_t lookahead = tuning.quantized_lookahead_bytes * Rows / call.panels;
    for (index_t g = w.first; g < w.last; ++g) {
      index_t ahead = g * group_bytes + lookahead;
      if (ahead >= call.panel_bytes) ahead += (call.panels - 1) * call.panel_bytes;
      for (index_t i = 0; i < call.panels; ++i) {
        index_t places[streams];
        WEFT_UNROLL
        for (int s = 0; s < streams; ++s) {
          places[s] = dispatch::address_of(w.panel) + ahead + quarters[i * streams + s];
          dispatch::prefetch(places[s]);
        }
        run_group(code_reader<Target, Bits>(w.format, w.panel + i * call.panel_bytes, g), w.format,
                  call.x + g * call.x_stride, call.sums + i * Rows * packed_panel_cols, places);
      }
    }
  }

 private:
  static constexpr int streams = size_of<code_words> / cache_line;
  static constexpr index_t line_cols = packed_panel_cols / streams;
  /// Only the format of 6 bits has two scales in a group.
  static constexpr int parts = Bits == 6 ? 2 : 1;

  template <class Target>
  WEFT_INLINE static void run_group(const code_reader<Target, Bits>& reader,
                                    quantized_format format, const rounded_group* x, float* sums,
                                    const index_t* places) {
    using pairs = dispatch::pair_lanes<Target>;
    constexpr index_t width = Target::template lanes<float>::width;
    constexpr int vectors = lesser(Rows == 1 ? 8 : 4, packed_panel_cols / width);
    group_scales scales;
    reader.read_scales(scales);
    for (index_t col = 0; col < packed_panel_cols; col += vectors * width) {
      WEFT_UNROLL
      for (int part = 0; part < parts; ++part) {
        typename pairs::vec totals[vectors][Rows];
        WEFT_UNROLL
        for (int r = 0; r < Rows; ++r) {
          const int steps =
              parts == 1 ? x[r].half_sums[0] + x[r].half_sums[1] : x[r].half_sums[part];
          WEFT_UNROLL
          for (auto& total : totals) pairs::fill(total[r], -format.zero() * steps);
        }
        WEFT_UNROLL
        for (int word = part * Bits / parts; word < (part + 1) * Bits / parts; ++word) {
          WEFT_UNROLL
          for (index_t at = 0; at < vectors * width; at += line_cols)
            dispatch::prefetch(places[(col + at) / line_cols] + (word + 1) * cache_line);
          add_word(reader, x, word, col, totals);
        }
        WEFT_UNROLL
        for (int i = 0; i < vectors * Rows; ++i) {
          const int r = i % Rows;
          const index_t at = col + i / Rows * width;
          add_scaled<Target>(sums + r * packed_panel_cols + at, totals[i / Rows][r],
                             (part == 0 ? scales.first : scales.second) + at, scales.second + at,
                             Bits < 6 && format.has_offsets, x[r]);
        }
      }
    }
  }

  /// Takes the codes that start in one word.
  template <class Target, class Vec, std::size_t Vectors>
  WEFT_INLINE static void add_word(const code_reader<Target, Bits>& reader, const rounded_group* x,
                                   int word, index_t col, Vec (&totals)[Vectors][Rows]) {
    using pairs = dispatch::pair_lanes<Target>;
    constexpr int vectors = Vectors;
    constexpr int most_pairs = (16 + Bits - 1) / Bits;
    WEFT_UNROLL
    for (int k = 0; k < vectors * most_pairs; ++k) {
      // Registers hold one row's activations for a whole word, but several rows' for one pair.
      const int v = Rows == 1 ? k / most_pairs : k % vectors;
      const int p = (word * 16 + Bits - 1) / Bits + (Rows == 1 ? k % most_pairs : k / vectors);
      if (p * Bits >= (word + 1) * 16) continue;
      Vec both, codes;
      reader.read_pair(codes, p, col + v * Target::template lanes<float>::width);
      WEFT_UNROLL
      for (int r = 0; r < Rows; ++r) {
        pairs::splat(both, x[r].steps + 2 * p);
        pairs::add_products(totals[v][r], both, codes);
      }
    }
  }
};

/// One group of a panel, with `code - zero` for each weight.
struct unpacked_group {
  group_scales scales;
  /// By pair of inputs, then by output.
  std::int16_t pairs[quantized_group * packed_panel_cols];
};

struct unpack_call {
  coded_groups weights;
  unpacked_group* to;
};

template <int Bits>
struct unpack_kernel {
  using arguments = unpack_call;

  template <class Target>
  WEFT_INLINE static void run(const arguments& call) {
    using pairs = dispatch::pair_lanes<Target>;
    const coded_groups w = call.weights;
    for (index_t g = w.first; g < w.last; ++g) {
      const code_reader<Target, Bits> reader(w.format, w.panel, g);
      unpacked_group& to = call.to[g - w.first];
      reader.read_scales(to.scales);
      for (index_t col = 0; col < packed_panel_cols; col += Target::template lanes<float>::width) {
        WEFT_UNROLL
        for (int p = 0; p < group_pairs; ++p) {
          typename pairs::vec weights;
          reader.read_pair(weights, p, col);
          pairs::subtract(weights, w.format.zero());
          pairs::store(to.pairs + 2 * (p * packed_panel_cols + col), weights);
        }
      }
    }
  }
};

/// Asks to add the products of a few rows with unpacked groups to their sums, 64 for each row.
struct rows_call {
  quantized_format format;
  const unpacked_group* weights;
  index_t groups;
  /// Group `g` of row `r` is `x[g * x_stride + r]`.
  const rounded_group* x;
  index_t x_stride;
  float* sums;
  /// It prefetches `ahead_step` bytes for each group, from this address on.
  index_t ahead, ahead_step;
};

template <int Rows>
struct rows_kernel {
  using arguments = rows_call;

  template <class Target>
  WEFT_INLINE static void run(const arguments& given) {
    constexpr index_t width = Target::template lanes<float>::width;
    // Fewer rows leave registers for more of the panel.
    constexpr int vectors = static_cast<int>(lesser(
        packed_panel_cols / width, gemm::tile_vectors_for(Target::registers) * (Rows > 2 ? 1 : 2)));
    constexpr index_t tiles = packed_panel_cols / (vectors * width);
    const arguments call = given;
    const index_t lines = ceil_div(call.ahead_step, tiles * cache_line);
    index_t ahead = call.ahead;
    for (index_t g = 0; g < call.groups; ++g) {
      const unpacked_group& w = call.weights[g];
      for (index_t col = 0; col < packed_panel_cols; col += vectors * width) {
        for (index_t i = 0; i < lines; ++i) dispatch::prefetch(ahead + i * cache_line);
        ahead += call.ahead_step / tiles;
        run_tile<Target, vectors>(call.format, w.pairs + 2 * col, w.scales.first + col,
                                  w.scales.second + col, call.x + g * call.x_stride,
                                  call.sums + col);
      }
    }
  }

 private:
  template <class Target, int Vectors>
  WEFT_INLINE static void run_tile(quantized_format format, const std::int16_t* weights,
                                   const float* first, const float* second, const rounded_group* x,
                                   float* sums) {
    typename dispatch::pair_lanes<Target>::vec totals[Rows][Vectors];
    clear<Target>(totals);
    add_half<Target>(totals, weights, x, 0);
    const float* scales = first;
    if (format.scales_per_group() == 2) {
      add_totals<Target, false>(totals, sums, std::exchange(scales, second), second, x);
      clear<Target>(totals);
    }
    add_half<Target>(totals, weights, x, 1);
    if (format.has_offsets) return add_totals<Target, true>(totals, sums, scales, second, x);
    add_totals<Target, false>(totals, sums, scales, second, x);
  }

  template <class Target, class Vec, std::size_t Vectors>
  WEFT_INLINE static void clear(Vec (&totals)[Rows][Vectors]) {
    WEFT_UNROLL
    for (std::size_t i = 0; i < Rows * Vectors; ++i)
      dispatch::pair_lanes<Target>::fill(totals[i / Vectors][i % Vectors], 0);
  }

  template <class Target, class Vec, std::size_t Vectors>
  WEFT_INLINE static void add_half(Vec (&totals)[Rows][Vectors], const std::int16_t* first,
                                   const rounded_group* x, int half) {
    using pairs = dispatch::pair_lanes<Target>;
    constexpr index_t width = Target::template lanes<float>::width;
    WEFT_UNROLL
    for (index_t i = 0; i < group_pairs / 2; ++i) {
      const index_t p = half * group_pairs / 2 + i;
      Vec weights[Vectors];
      WEFT_UNROLL
      for (index_t v = 0; v < index_t{Vectors}; ++v)
        pairs::load(weights[v], first + 2 * (p * packed_panel_cols + v * width));
      WEFT_UNROLL
      for (int r = 0; r < Rows; ++r) {
        Vec both;
        pairs::splat(both, x[r].steps + 2 * p);
        WEFT_UNROLL
        for (std::size_t v = 0; v < Vectors; ++v)
          pairs::add_products(totals[r][v], both, weights[v]);
      }
    }
  }

  template <class Target, bool HasOffsets, class Vec, std::size_t Vectors>
  WEFT_INLINE static void add_totals(const Vec (&totals)[Rows][Vectors], float* sums,
                                     const float* scales, const float* offsets,
                                     const rounded_group* x) {
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      WEFT_UNROLL
      for (index_t v = 0; v < index_t{Vectors}; ++v) {
        const index_t at = v * Target::template lanes<float>::width;
        add_scaled<Target>(sums + r * packed_panel_cols + at, totals[r][v], scales + at,
                           offsets + at, HasOffsets, x[r]);
      }
    }
  }
};

struct quantized_kernels {
  struct for_codes {
    void (*one_row)(const coded_call&);
    void (*few_rows)(const coded_call&);
    void (*unpack)(const unpack_call&);
  };

  /// How many `few_rows` takes: 2 or 4.
  index_t few;
  for_codes by_bits[4];
  /// For 2, 4 and 6 rows.
  void (*rows[gemm::tile_rows / 2])(const rows_call&);

  const for_codes& of(quantized_format format) const { return by_bits[lesser(format.bits - 4, 3)]; }
};

/// A template, so that a file with no quantized weights compiles none of their kernels.
template <class>
struct choose_quantized_kernels {
  template <class Target>
  static constexpr int few = Target::registers / 8;

  template <class Target, int Bits>
  static constexpr quantized_kernels::for_codes codes{
      &Target::template enter<coded_kernel<Bits, 1>>,
      &Target::template enter<coded_kernel<Bits, few<Target>>>,
      &Target::template enter<unpack_kernel<Bits>>};

  template <class Target>
  static constexpr quantized_kernels on{
      few<Target>,
      {codes<Target, 4>, codes<Target, 5>, codes<Target, 6>, codes<Target, 8>},
      {&Target::template enter<rows_kernel<2>>, &Target::template enter<rows_kernel<4>>,
       &Target::template enter<rows_kernel<6>>}};
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
